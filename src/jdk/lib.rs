//! What the JDK expects of a JVM: JNI, the JVM functions, start-up and the launcher.
