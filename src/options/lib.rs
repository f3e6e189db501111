//! The command line of the java launcher, and HotSpot's flags.
