//! The dataflow analysis of Java bytecode: verification, frames and reference maps.
