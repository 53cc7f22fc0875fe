//! Fathom's JDWP server.
