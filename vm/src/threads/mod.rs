//! Threads: their states, stopping them, blocking, monitors, and their start and end.
//!
//! A thread is in one of four [`State`]s. In Java and VM it may touch the heap and must poll; Native
//! and Blocked are safe, so others go ahead without it, and it checks for requests on its way back.
//! None of the VM's own locks is held across a poll or a change of state, except `HOLDER` in `safepoint`.

mod async_exceptions;
mod attachment;
pub(crate) mod blocking;
pub(crate) mod continuation;
pub(crate) mod deadlocks;
mod env;
mod exceptions;
pub(crate) mod fields;
mod halt;
pub(crate) mod lifecycle;
mod lock_records;
pub(crate) mod mailbox;
pub(crate) mod monitor;
pub(crate) mod native_state;
mod owners;
pub(crate) mod panics;
mod parker;
pub(crate) mod recycling;
mod registry;
mod safepoint;
mod state;
pub(crate) mod statistics;
mod status;
mod thread;
pub(crate) mod unmounting;
pub(crate) mod upcalls;

pub(crate) use async_exceptions::AsyncException;
pub(crate) use attachment::{Attached, Attachment};
pub use blocking::Blocker;
pub(crate) use blocking::{WaitList, interrupt, park, sleep, unpark};
pub(crate) use env::Env;
pub(crate) use exceptions::{Exception, PendingException};
pub use exceptions::{Result, Thrown};
pub(crate) use halt::{fatal, fatal_in, halt, halt_after, hold_all_for_good, runs_exit_handlers};
pub(crate) use lifecycle::Daemon;
pub(crate) use lock_records::{LockRecord, LockRecords};
pub use monitor::MonitorChange;
pub(crate) use registry::{all, find, platform_threads, visible_objects};
pub(crate) use safepoint::{
    Operation, Slots, Stopped, Unmounted, World, hold, is_holding, stop_the_world,
    stop_the_world_when_resumed,
};
pub(crate) use state::Request;
pub use state::State;
pub use status::Status;
pub(crate) use status::is_virtual;
pub(crate) use thread::{Context, Role, offsets};
pub use thread::{JavaThread, Thread, ThreadId};
