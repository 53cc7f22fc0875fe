//! Typed JDWP packets and their codec.
