//! Class-file parsing and checking.
