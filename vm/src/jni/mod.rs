//! The Java Native Interface, in both directions.
//!
//! Java reaches C through [`call_native`], or a hot method's native wrapper, and C reaches the VM only through
//! [`entry`]. C code runs in the state Native, so collections and debuggers never wait for it, and it sees
//! objects only as the addresses of root slots.

mod arguments;
mod arrays;
pub(crate) mod attach;
mod binding;
pub(crate) mod buffers;
mod calls;
mod check;
mod classes;
mod copies;
mod critical;
pub(crate) mod entry;
mod entry_macros;
mod exceptions;
mod fields;
mod ids;
pub(crate) mod invocation;
pub(crate) mod libraries;
pub(crate) mod mixed_stack;
mod native_call;
mod objects;
pub(crate) mod recorded;
mod references;
mod results;
pub(crate) mod stack_sample;
mod strings;
mod table;
mod types;

pub(crate) use arguments::{Items, Out, Ref, Text};
pub(crate) use entry::enter_unscoped;
pub(crate) use entry_macros::{
    entry_point, entry_points, exported, exported_as_is, unscoped_entry_points,
};
pub(crate) use invocation::{is_supported_version, java_vm};
pub(crate) use native_call::{Transition, call_c, call_native, check_top, on_smashed_stack};
pub(crate) use results::Returned;
pub(crate) use table::{function_table, replace_function_table};

pub(crate) use crate::threads::Env;
