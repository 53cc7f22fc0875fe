//! The numbers and switches that the management beans ask for by code.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{collections, flags, memory, refuse};
use crate::heap::unloading;
use crate::image::release;
use crate::jni::Out;
use crate::jni::{Ref, entry_points};
use crate::logging::Verbose;
use crate::platform::clock;
use crate::threads::statistics::{ARE_WAITS_TIMED, POPULATION};
use crate::threads::{Result, fields};
use crate::{model, threads};

// The optional features that are there.
const WAITING_TIMES: u32 = 1 << 2;
const OWN_CPU_TIME: u32 = 1 << 3;
const OTHERS_CPU_TIME: u32 = 1 << 4;
const MONITOR_USAGE: u32 = 1 << 5;
const SYNCHRONISER_USAGE: u32 = 1 << 6;
const ALLOCATED_BYTES: u32 = 1 << 7;

// Numbers.
const CLASSES_EVER_LOADED: i32 = 1;
const CLASSES_UNLOADED: i32 = 2;
const THREADS_STARTED: i32 = 3;
const THREADS_LIVE: i32 = 4;
const THREADS_PEAK: i32 = 5;
const THREADS_DAEMON: i32 = 6;
const START_TIME: i32 = 7;
const COLLECTION_TIME: i32 = 9;
const COLLECTION_COUNT: i32 = 10;
const UPTIME: i32 = 11;
const FLAG_COUNT: i32 = 104;
const PROCESS_ID: i32 = 201;
const COLLECTION_EXTRAS: i32 = 401;

// Switches.
const VERBOSE_GC: i32 = 21;
const VERBOSE_CLASS: i32 = 22;
const CONTENTION: i32 = 23;
const CPU_TIME: i32 = 24;
const ALLOCATION: i32 = 25;

// What can be reset.
const PEAK_THREADS: i32 = 801;
const CONTENTION_TIME: i32 = 803;
const PEAK_USAGE: i32 = 805;

static IS_CPU_TIME_ON: AtomicBool = AtomicBool::new(true);
static IS_ALLOCATION_ON: AtomicBool = AtomicBool::new(true);

fn is_on(code: i32) -> bool {
    match code {
        VERBOSE_GC => Verbose::Gc.is_on(),
        VERBOSE_CLASS => Verbose::Class.is_on(),
        CPU_TIME => IS_CPU_TIME_ON.load(Relaxed),
        CONTENTION => ARE_WAITS_TIMED.load(Relaxed),
        ALLOCATION => IS_ALLOCATION_ON.load(Relaxed),
        _ => false,
    }
}

entry_points! {
    fn version(_thread: &mut Thread) -> i32 {
        release::management_version()
    }

    fn optional_support(_thread: &mut Thread, features: Out<u32>) -> i32 {
        let times = WAITING_TIMES | OWN_CPU_TIME | OTHERS_CPU_TIME;
        features.set(times | MONITOR_USAGE | SYNCHRONISER_USAGE | ALLOCATED_BYTES);
        0
    }

    fn number(thread: &mut Thread, bean: Ref, code: i32) -> Result<i64> {
        let live = || threads::visible_objects(thread).into_iter();
        Ok(match code {
            CLASSES_EVER_LOADED => {
                let loaded =
                    model::all_classes().iter().filter(|class| !class.is_array()).count();
                (loaded + unloading::unloaded_count()) as i64
            }
            CLASSES_UNLOADED => unloading::unloaded_count() as i64,
            THREADS_STARTED => POPULATION.started.load(Relaxed) as i64,
            THREADS_LIVE => live().count() as i64,
            THREADS_PEAK => POPULATION.peak.load(Relaxed) as i64,
            THREADS_DAEMON => {
                live().filter(|each| fields::THREAD_DAEMON.get::<u8>(*each) != 0).count() as i64
            }
            START_TIME => clock::vm_start().1,
            UPTIME => clock::uptime().as_millis() as i64,
            COLLECTION_COUNT => memory::work_of(thread, bean).0 as i64,
            COLLECTION_TIME => memory::work_of(thread, bean).1.as_millis() as i64,
            COLLECTION_EXTRAS => collections::EXTRA_ATTRIBUTES.into(),
            FLAG_COUNT => flags::count() as i64,
            PROCESS_ID => std::process::id().into(),
            _ => return Err(refuse(thread, format_args!("HotSpot's management attribute {code}"))),
        })
    }

    fn switch(_thread: &mut Thread, code: i32) -> bool {
        is_on(code)
    }

    /// Gives the previous setting.
    fn set_switch(thread: &mut Thread, code: i32, wanted: u8) -> Result<bool> {
        let previous = is_on(code);
        let wanted = wanted != 0;
        match code {
            VERBOSE_GC => Verbose::Gc.set(wanted),
            VERBOSE_CLASS => Verbose::Class.set(wanted),
            CONTENTION => ARE_WAITS_TIMED.store(wanted, Relaxed),
            CPU_TIME => IS_CPU_TIME_ON.store(wanted, Relaxed),
            ALLOCATION => IS_ALLOCATION_ON.store(wanted, Relaxed),
            _ => return Err(refuse(thread, format_args!("HotSpot's management switch {code}"))),
        }
        Ok(previous)
    }

    /// The subject is a pool for its peak. The JDK resets times only for all threads at once.
    fn reset(thread: &mut Thread, subject: Ref, code: i32) -> Result<bool> {
        match code {
            PEAK_THREADS => POPULATION.reset_peak(),
            PEAK_USAGE => memory::reset_peak(thread, subject),
            CONTENTION_TIME => threads::all().iter().for_each(|each| {
                each.statistics.blocked.reset_time();
                each.statistics.waited.reset_time();
            }),
            _ => return Err(refuse(thread, format_args!("HotSpot's management statistic {code}"))),
        }
        Ok(true)
    }
}
