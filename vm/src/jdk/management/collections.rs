//! `GcInfo`: what one collection did. The C heap's part in it is as of the moment of asking.

use std::ffi::c_char;

use super::memory;
use crate::heap::history::Collection;
use crate::heap::{Handle, Value, history};
use crate::jni::Out;
use crate::jni::{Ref, entry_points};
use crate::model::known;
use crate::model::known::known_classes;
use crate::platform::clock;
use crate::replay;
use crate::replay::Event;
use crate::runtime::{arrays, boxing, exceptions};
use crate::threads::Env;
use crate::threads::{Result, Thread};

known_classes! {
    INFO = "com/sun/management/GcInfo" {}
    COLLECTOR = "com/sun/management/internal/GarbageCollectorExtImpl" {
        BUILDER = "getGcInfoBuilder" "()Lcom/sun/management/internal/GcInfoBuilder;",
    }
}

const NEW_INFO: &str = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
                        [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;\
                        [Ljava/lang/Object;)V";

/// The JDK insists on at least one attribute of the collector's own. Ours is the number of threads.
pub(super) const EXTRA_ATTRIBUTES: i32 = 1;
const COLLECTING_THREADS: i32 = 1;

#[repr(C)]
pub struct Attribute {
    name: *const c_char,
    descriptor: u8,
    description: *const c_char,
}

/// The caller supplies the arrays.
#[repr(C)]
pub struct Report {
    /// Zero if the collector has not run.
    number: i64,
    started: i64,
    ended: i64,
    before: Ref,
    after: Ref,
    extras_room: i32,
    extras: Option<&'static mut i64>,
    extras_count: i32,
}

/// The collection's number, and its start and end in milliseconds of uptime.
fn numbers(collection: &Collection) -> [i64; 3] {
    let [started, ended] = [collection.started, collection.ended]
        .map(|moment| moment.saturating_sub(clock::vm_start().0).as_millis() as i64);
    [collection.number as i64, started, ended]
}

fn usages(thread: &mut Thread, collection: &Collection) -> Result<[Handle; 2]> {
    let before = memory::usage_by_pool(thread, collection.used_before, collection.committed)?;
    Ok([before, memory::usage_by_pool(thread, collection.used_after, collection.committed)?])
}

pub(super) fn new_info(
    thread: &mut Thread,
    bean: Handle,
    collection: &Collection,
) -> Result<Handle> {
    let extras = arrays::collect(thread, &known::OBJECT, [COLLECTING_THREADS], |thread, extra| {
        boxing::to_object(thread, extra.into())
    })?;
    let mut arguments = vec![BUILDER.call(thread, &[bean.into()])?];
    arguments
        .extend(replay::input(thread, Event::Statistics, || numbers(collection)).map(Value::from));
    arguments.extend(usages(thread, collection)?.map(Value::from));
    arguments.push(extras.into());
    let class = INFO.loaded(thread)?;
    exceptions::construct(thread, class, NEW_INFO, &arguments)
}

entry_points! {
    fn extra_attributes(_thread: &mut Thread, _collector: Ref, first: Out<Attribute>) -> i32 {
        first.set(Attribute {
            name: c"GcThreadCount".as_ptr(),
            descriptor: b'I',
            description: c"The number of threads that collect".as_ptr(),
        });
        EXTRA_ATTRIBUTES
    }

    /// Fills the arrays of usages, and tells whether the collector has run.
    fn fill_last(thread: &mut Thread, bean: Ref, before: Ref, after: Ref, out: Out<[i64; 3]>) -> Result<bool> {
        let Some(collection) = history::last(thread, memory::collector_of(thread, bean)) else {
            return Ok(false);
        };
        let usages = usages(thread, &collection)?;
        for (usage, array) in usages.into_iter().zip([before, after]) {
            let to = array.object(thread)?.get(thread);
            let from = usage.get(thread);
            from.copy_elements(0, to, 0, from.length().min(to.length()));
        }
        out.set(numbers(&collection));
        Ok(true)
    }
}

pub(super) extern "C" fn last(env: Env, bean: Ref, report: &mut Report) {
    let mut numbers = [0; 3];
    let has_run =
        Out::with(&mut numbers, |out| fill_last(env, bean, report.before, report.after, out)) != 0;
    [report.number, report.started, report.ended] = numbers;
    if has_run {
        if let Some(first) = report.extras.as_deref_mut().filter(|_| report.extras_room > 0) {
            *first = COLLECTING_THREADS.into();
        }
        report.extras_count = EXTRA_ATTRIBUTES;
    }
}
