//! The listing of the JDK's `javap`, to the byte.

mod annotations;
mod attributes;
mod class;
mod code;
mod constants;
mod decimal;
mod dump;
mod labels;
mod module;
mod page;
mod signature;

use std::rc::Rc;

use cupping_classfile::attribute::{BootstrapMethod, BootstrapMethods};
use cupping_classfile::wire::Reader;
use cupping_classfile::{ClassFile, ConstantPool, FormatError, Result, Wire, flags};

pub use cupping_release::Dialect;
pub(crate) use dump::dump_keeping;
pub use dump::{Keep, dump, dump_with};
use labels::Labels;
use page::Page;

/// What a listing shows. The default is that of `javap` without options.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListingOptions {
    pub dialect: Dialect,
    pub access: Access,
    /// `-c`
    pub code: bool,
    /// `-l`
    pub lines: bool,
    /// `-s`
    pub descriptors: bool,
    /// `-constants`
    pub constants: bool,
    /// `-v`
    pub verbose: bool,
    /// Leaves out the constant pool and all that depends on its numbering. `ldc_w` is shown as `ldc`,
    /// and offsets are those that the code would then have.
    pub without_pool: bool,
}

/// The most private members that are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    Public,
    Protected,
    #[default]
    Package,
    Private,
}

/// Where a class came from, for the heading that `-v` and `-sysinfo` print.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// A path or a URL.
    pub location: String,
    /// A date such as `Jan 2, 2024`.
    pub modified: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub text: String,
    /// The name that the class gives itself, in internal form.
    pub class_name: Option<String>,
    /// Faults in parts of the class. Each such part is shown as `???`, or as bytes.
    pub faults: Vec<FormatError>,
    /// Whether the text has a line that reports an error, after which `javap` fails.
    pub complains: bool,
}

/// How long one listing may get. References can make a small class file list as a huge text.
pub const MAX_LISTING_SIZE: usize = 256 << 20;

/// Lists a class. Fails if the file's structure cannot be walked, or the text would be too long.
pub fn list(bytes: &[u8], options: ListingOptions, provenance: Option<&Provenance>) -> Result<Listing> {
    list_with(bytes, options, provenance, None)
}

/// `dump` is what to keep, if the listing is a dump.
fn list_with(
    bytes: &[u8],
    options: ListingOptions,
    provenance: Option<&Provenance>,
    dump: Option<Keep>,
) -> Result<Listing> {
    let (class, _) = ClassFile::parse_prefix(bytes)?;
    let keep = dump.unwrap_or(Keep::ALL);
    let bootstrap_methods = match keep.offsets {
        true => None,
        false => class.attributes.decode::<BootstrapMethods>(&class.pool, "BootstrapMethods").unwrap_or_default(),
    };
    let mut lister = Lister {
        class: &class,
        pool: &class.pool,
        options: ListingOptions { descriptors: options.descriptors || options.verbose, ..options },
        page: Page::with_capacity(bytes.len() * if options.verbose || options.code { 8 } else { 1 }),
        values: constants::Values::new(&class.pool, dump, options.dialect),
        is_dump: dump.is_some(),
        keep,
        bootstrap_methods: bootstrap_methods.unwrap_or_default().into(),
        labels: None,
        complains: false,
        offsets: Vec::new(),
        faults: Vec::new(),
    };
    lister.class(provenance);
    if lister.page.is_full() {
        return Err(FormatError::new(format!("the listing would take more than {MAX_LISTING_SIZE} bytes")));
    }
    let class_name = class.name().ok().map(|name| page::decoded(name).into_owned());
    Ok(Listing { text: lister.page.finish(), class_name, faults: lister.faults, complains: lister.complains })
}

struct Lister<'a> {
    class: &'a ClassFile<'a>,
    pool: &'a ConstantPool<'a>,
    options: ListingOptions,
    is_dump: bool,
    keep: Keep,
    /// Filled only if they are shown where they are used.
    bootstrap_methods: Rc<[BootstrapMethod]>,
    page: Page,
    values: constants::Values,
    /// The offset to show for each offset of the current code, if they differ.
    offsets: Vec<usize>,
    /// Those of the current code, if they stand in for offsets.
    labels: Option<Labels>,
    faults: Vec<FormatError>,
    complains: bool,
}

impl Lister<'_> {
    /// Notes a fault and goes on, so that the rest of a damaged class can be seen.
    fn noted<T>(&mut self, result: Result<T>) -> Option<T> {
        const MAX_FAULTS: usize = 100;
        result.map_err(|fault| self.faults.extend((self.faults.len() < MAX_FAULTS).then_some(fault))).ok()
    }

    /// Decodes an attribute's body. javap ignores bytes that are left over, which a dump must not lose.
    fn body<'b, T: Wire<'b>>(&self, body: &'b [u8]) -> Result<T> {
        if self.is_dump { T::decode(body) } else { Reader::new(body).read() }
    }

    fn shows(&self, access: u16) -> bool {
        let is_package = access & (flags::PUBLIC | flags::PROTECTED | flags::PRIVATE) == 0;
        match self.options.access {
            Access::Public => !is_package && access & (flags::PROTECTED | flags::PRIVATE) == 0,
            Access::Protected => !is_package && access & flags::PRIVATE == 0,
            Access::Package => access & flags::PRIVATE == 0,
            Access::Private => true,
        }
    }
}
