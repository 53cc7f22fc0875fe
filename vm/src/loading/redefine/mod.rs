//! Giving loaded classes new versions: all of them, or none.
//!
//! A new version is checked by itself, and installed with the world stopped. Then its new static fields are
//! initialised. If the last two steps fail, the former version is made current again.
//!
//! No member moves or goes away, and no slot of a virtual table changes its meaning. So whatever has been derived from
//! a former version stays safe to use: ids, offsets, method handles and running frames.

mod check;
mod equivalence;
mod error;
mod install;
mod lambdas;
pub(crate) mod new_statics;
mod relink;
mod serializable;
mod slice;
pub(crate) mod uncommitted;

pub(crate) use check::Redefinition;
pub(crate) use equivalence::is_equivalent;
pub use error::{Obstacle, RedefineError};
pub(crate) use install::{Installed, install, switch_to};
