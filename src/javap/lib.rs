//! Class files as text: the listing of `javap`, and assembly that can be edited and assembled again.

#![forbid(unsafe_code)]

mod assembly;
mod flag_names;
mod listing;
pub mod snapshot;

pub use assembly::{AssemblyError, assemble, disassemble, disassemble_minimal, try_disassemble};
pub use listing::{
    Access, Dialect, Keep, Listing, ListingOptions, MAX_LISTING_SIZE, Provenance, dump, dump_with, list,
};
