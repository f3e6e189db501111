//! The dataflow analysis of Java bytecode.
//!
//! One transfer function says what each instruction does to a frame. It is generic over how much
//! is known about references, so the same code gives the [`FlowGraph`] that a VM derives its
//! reference maps from, computes stack map frames, and verifies.

#![forbid(unsafe_code)]

mod blocks;
mod classes;
mod compute;
mod constraints;
mod error;
mod flow_graph;
mod frame;
mod hierarchy;
mod solver;
mod stack_map;
mod subroutine;
mod transfer;
mod typed;
mod verify;

pub use blocks::{Block, BlockId};
pub use compute::{Wanted, compute_frames, compute_selected};
pub use error::{VerifyError, VerifyErrorKind};
pub use flow_graph::{FlowGraph, MAX_CLONED_BLOCKS};
pub use frame::{Frame, Kind, KindFrame};
pub use hierarchy::{ClassFileHierarchy, Hierarchy, Unloadable};
pub use verify::verify_class;
