//! Holds the source code to the structure that `docs/architecture.md` describes.

mod circles;
mod imports;
mod layers;
mod source;
mod unsafe_share;
