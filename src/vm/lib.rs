//! The core of the cupping JVM: classes, threads and the interpreter.
