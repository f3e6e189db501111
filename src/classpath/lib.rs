//! Finds a JDK, and reads class bytes from its image, from jars and from folders.
