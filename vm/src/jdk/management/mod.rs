//! `java.lang.management`: the table of functions that the JDK's `libmanagement` calls.
//!
//! No installed header describes the table, so its layout is inferred from the slots that the library calls. Optional
//! features that are not implemented are reported as unsupported, and their functions throw.

mod agent;
mod attributes;
mod collections;
mod deadlocks;
pub(crate) mod flags;
mod heap_dump;
mod memory;
mod notifications;
mod snapshot;
mod threads;

use std::sync::LazyLock;

pub(crate) use agent::start_agent_if_asked;

use crate::jni::entry_points;
use crate::jni::exported_as_is;
use crate::threads::Result;
use crate::threads::{Exception, Thread, Thrown};

const PLACES: usize = 41;

fn refuse(thread: &mut Thread, what: impl std::fmt::Display) -> Thrown {
    thread.throw(Exception::UnsupportedOperation, format_args!("Fathom does not implement {what}"))
}

entry_points! {
    fn absent(thread: &mut Thread) -> Result<usize> {
        let caller = thread.frames().find_map(|frame| frame.body());
        Err(refuse(thread, caller.map(|body| format!("'{body:?}'")).unwrap_or_default()))
    }
}

static TABLE: LazyLock<[usize; PLACES]> = LazyLock::new(|| {
    let functions = [
        (2, attributes::version as *const ()),
        (3, attributes::optional_support as *const ()),
        (4, threads::fill_infos as *const ()),
        (5, memory::pools as *const ()),
        (6, memory::managers as *const ()),
        (7, memory::pool_usage as *const ()),
        (8, memory::peak_usage as *const ()),
        (9, threads::allocated as *const ()),
        (10, threads::fill_allocated as *const ()),
        (11, memory::usage as *const ()),
        (12, attributes::number as *const ()),
        (13, attributes::switch as *const ()),
        (14, attributes::set_switch as *const ()),
        (16, deadlocks::on_monitors as *const ()),
        (18, flags::names as *const ()),
        (19, flags::describe as *const ()),
        (21, attributes::reset as *const ()),
        (22, notifications::set_sensor as *const ()),
        (23, notifications::set_threshold as *const ()),
        (24, memory::usage_after_collection as *const ()),
        (25, collections::extra_attributes as *const ()),
        (26, collections::last as *const ()),
        (27, threads::cpu_time as *const ()),
        (28, threads::fill_cpu_times as *const ()),
        (29, heap_dump::dump as *const ()),
        (30, deadlocks::find as *const ()),
        (33, threads::dump as *const ()),
        (34, notifications::enable as *const ()),
    ];
    let mut table = [absent as *const () as usize; PLACES];
    for (place, function) in functions {
        table[crate::image::release::management_place(place)] = function as usize;
    }
    table[crate::image::release::total_allocation_place()] =
        threads::allocated_by_all as *const () as usize;
    table
});

exported_as_is! {
    fn JVM_GetManagement(_version: i32) -> *const usize {
        TABLE.as_ptr()
    }
}
