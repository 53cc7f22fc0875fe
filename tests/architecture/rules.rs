//! Holds the source code to the structure that `docs/architecture.md` describes.

mod layers;
mod source;
