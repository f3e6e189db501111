//! The dataflow analysis of Java bytecode.
//!
//! One transfer function says what each instruction does to a frame. It is generic over how much
//! is known about references, so the same code gives the [`FlowGraph`] that a VM derives its
//! reference maps from, computes stack map frames, and verifies. The rules by which a class's
//! references are resolved are in [`linking`].

#![forbid(unsafe_code)]

mod blocks;
mod class_files;
mod classes;
mod compute;
mod constraints;
mod error;
mod flow_graph;
mod frame;
mod handlers;
mod hierarchy;
pub mod linking;
mod links;
mod outline;
mod solver;
mod stack_map;
mod subroutine;
mod transfer;
mod typed;
mod verify;

pub use blocks::{Block, BlockId};
pub use class_files::ClassFileHierarchy;
pub use compute::{Wanted, compute_frames, compute_selected};
pub use error::{VerifyError, VerifyErrorKind};
pub use flow_graph::{FlowGraph, MAX_CLONED_BLOCKS};
pub use frame::{Frame, Kind, KindFrame};
pub use hierarchy::{Hierarchy, Unloadable};
pub use links::Modules;
pub use verify::verify_class;
