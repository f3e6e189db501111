//! Runs JVMs side by side on generated and real programs.
