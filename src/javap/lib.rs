//! Class files as text: the javap listing and editable assembly.
