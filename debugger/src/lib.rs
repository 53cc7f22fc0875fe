//! An asynchronous JDWP client for any JVM.
