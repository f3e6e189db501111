//! Runs JVMs side by side, on generated programs and on real ones.
//!
//! A [`generators::Generator`] makes [`Case`]s, an [`engines::Engine`] runs them on one [`Jvm`],
//! and the [`oracle`] judges each pair of [`Outcome`]s. A [`campaign::Campaign`] drives the three,
//! and saves what it confirms as a [`finding::Finding`]. The harness sees a JVM only from outside,
//! as a command line.

#![forbid(unsafe_code)]

pub mod campaign;
mod case;
mod crash;
mod editing;
pub mod engines;
mod error;
pub mod finding;
pub mod generators;
pub mod javac;
mod jvm;
mod link_order;
pub mod memory;
pub mod oracle;
mod outcome;
mod pages;
mod process;
pub mod reduction;
mod stored;
mod support;
mod symptom;
mod transform;
mod wire;
mod words;

pub use case::{Case, Class, JavaSource};
pub use crash::CrashFile;
pub use error::{Error, Result};
pub use jvm::{Invocation, Jvm, Pair};
pub use outcome::{End, Outcome};
pub use support::Support;
pub use symptom::Known;
pub use transform::Transform;
pub use words::quoted;
