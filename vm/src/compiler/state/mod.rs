//! The abstract state that the front end carries along each path: what is in each slot of the frames,
//! which objects are virtual, and which values are available.
//!
//! Values live in registers, and are stored to the frames only when something could look: before a call,
//! and when deoptimising. After a call they are loaded again, so the collector never has to find a
//! reference in a register.

mod budget;
mod facts;
mod frame_state;
pub mod merge;
mod slot;
#[cfg(test)]
mod tests;
mod value_table;
mod virtual_objects;

pub use budget::Budget;
pub use facts::{Constant, Facts};
pub use frame_state::FrameState;
pub use slot::{ObjectId, Slot};
pub use value_table::{Aliases, Expression, Operand, ValueTable};
pub use virtual_objects::VirtualObjects;
