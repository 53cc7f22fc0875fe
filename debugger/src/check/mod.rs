//! A seeded, random debugger that checks a VM's account of its stacks after every move.
//!
//! It knows only JDWP. `plan` chooses the moves, and `checker` makes them through `driver`. `rules`
//! and `shadow_stack` say what must hold after each, and `shrink` and `replay` turn a violation into
//! a short script. Nothing that it invokes changes the program's state.

mod checker;
mod code;
mod driver;
mod handover;
mod invokes;
mod junit;
mod moves;
mod plan;
mod printable;
mod printer;
mod pure_calls;
mod replay;
mod report;
mod requests;
mod round_trip;
mod rules;
mod run;
mod shadow_stack;
mod shrink;
mod start;
mod untraced;

pub use junit::junit_document;
pub use plan::Check;
pub use printer::{Format, Printer};
pub use report::{Report, Stops};
pub use rules::{Rule, Violation};
pub use shrink::shrink;
pub use start::Start;
