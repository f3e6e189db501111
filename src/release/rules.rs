//! Where the HotSpot of one release checks class files differently from that of another.

/// The default is JDK 17's. The releases between 17, 21 and 25 have not been compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Before version 49 too, a class's name cannot end in a slash.
    pub refuses_final_slash: bool,
    /// A `NameAndType` may give `<init>` a result, unless a `Methodref` uses it.
    pub takes_any_name_and_type: bool,
    /// What follows the count of a `StackMapTable` without frames is not looked at.
    pub skips_empty_stack_maps: bool,
    /// Code that ends in `jsr` can be linked.
    pub links_final_jsr: bool,
    /// `invokespecial` of an indirect supertype is refused if that is an interface, whatever the constant's tag says.
    pub special_calls_ignore_tags: bool,
}

impl Rules {
    /// The rules of a feature release of the JDK.
    pub const fn of(release: u32) -> Rules {
        Rules {
            refuses_final_slash: release >= 21,
            takes_any_name_and_type: release >= 21,
            skips_empty_stack_maps: release >= 25,
            links_final_jsr: release >= 21,
            special_calls_ignore_tags: release >= 25,
        }
    }
}
