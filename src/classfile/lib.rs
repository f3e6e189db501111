//! The Java class file format: model, reader, writer and format checks.
