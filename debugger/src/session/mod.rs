//! A debugging session: the program is either running or at a [`Stop`].
//!
//! `state` holds the [`Session`], `lifecycle` runs it, and the other modules add one feature each.

mod breakpoint_table;
mod breakpoints;
mod call_sites;
mod class_files;
mod class_names;
mod control;
mod invoke;
mod jdk;
mod lifecycle;
mod line_copies;
mod locations;
mod locks;
mod main_thread;
mod new_classes;
mod origin;
mod origin_lookup;
mod outline;
mod place;
mod postponed;
mod redefine;
mod requests;
mod spot;
mod stack;
mod state;
mod stop;
mod symbol_cache;
mod symbols;
mod thread_dump;
mod travel;

pub(crate) use breakpoint_table::Scope;
pub use breakpoints::{BreakpointId, Placement};
pub(crate) use call_sites::CallSite;
pub(crate) use class_names::{ClassName, Fit, USUAL_IMPORTS, simple_name};
pub use invoke::Call;
pub(crate) use invoke::Invocation;
pub(crate) use jdk::{is_jdk, jdk_classes, library_classes, outside_jdk};
pub(crate) use locations::names_method;
pub(crate) use origin::in_package_of;
pub use place::Place;
pub use redefine::{ClassChange, Redefinition};
pub use requests::{Action, Step};
pub use spot::Spot;
pub use stack::{Frame, Local};
pub use state::Session;
pub use stop::{Halt, Outcome, Stop};
pub(crate) use thread_dump::{DumpedThread, ThreadDump};
pub use travel::Travel;
