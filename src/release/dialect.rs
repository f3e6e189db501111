//! How the `javap` of one JDK differs from that of another.

/// The default is JDK 17's, which snapshots use whatever the JDK.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// Floating-point constants have the fewest digits that single them out.
    pub shortest_digits: bool,
    /// A flag that the class's version does not define is an error, and is left out.
    pub checks_flags: bool,
    /// `-c` indents as `-v` does, and `-l` shows nothing without it.
    pub nests_code: bool,
    /// The class and its superclass are never quoted, and thrown generic types have dots.
    pub plain_names: bool,
    /// It has no name for module and package constants, no operands for subroutines, and no `StackMap`.
    pub omits_rarities: bool,
}

impl Dialect {
    /// The dialect of a feature release of the JDK.
    pub const fn of(release: u32) -> Dialect {
        // The releases between 17, 21 and 25 have not been compared.
        let rewritten = release >= 25;
        Dialect {
            shortest_digits: release >= 21,
            checks_flags: rewritten,
            nests_code: rewritten,
            plain_names: rewritten,
            omits_rarities: rewritten,
        }
    }
}
