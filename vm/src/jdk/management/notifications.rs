//! Notifications of collections, and of the heap's thresholds.
//!
//! A thread sends them, since listeners are Java code. It starts when the first is asked for.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use super::{collections, memory};
use crate::heap::history::{Change, Collection, Collector};
use crate::heap::{Global, Handle, history};
use crate::jdk::daemon;
use crate::jni::{Ref, entry_points};
use crate::model::known::known_classes;
use crate::replay;
use crate::replay::Clock;
use crate::runtime::{exceptions, strings};
use crate::threads::{Exception, Result, Thread};

known_classes! {
    SENSOR = "sun/management/Sensor" {
        TRIGGER = "trigger" "(ILjava/lang/management/MemoryUsage;)V",
        CLEAR = "clear" "()V",
        IS_ON = "on",
    }
    COLLECTOR = "com/sun/management/internal/GarbageCollectorExtImpl" {
        NOTIFY = "createGCNotification"
            "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
    }
}

/// The codes of the usage threshold's upper and lower bound. The collection usage threshold has the next two.
const USAGE_CODES: [i32; 2] = [901, 902];

struct Threshold {
    /// In bytes. Zero is off.
    level: AtomicUsize,
    sensor: Mutex<Option<Global>>,
    /// Whether it fires after each collection that ends above the level, or only after the first.
    repeats: bool,
}

static USAGE: Threshold = Threshold::new(false);
static AFTER_COLLECTION: Threshold = Threshold::new(true);
static HAS_LISTENERS: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

impl Threshold {
    const fn new(repeats: bool) -> Self {
        Self { level: AtomicUsize::new(0), sensor: Mutex::new(None), repeats }
    }

    fn with_code(code: i32) -> &'static Self {
        if USAGE_CODES.contains(&code) { &USAGE } else { &AFTER_COLLECTION }
    }

    fn check(&self, thread: &mut Thread, used: usize, committed: usize) -> Result<()> {
        let sensor: Option<Handle> =
            self.sensor.lock().as_ref().map(|sensor| sensor.handle(thread));
        let Some(sensor) = sensor else { return Ok(()) };
        let level = self.level.load(Relaxed);
        let is_above = level != 0 && used >= level;
        let was_above = sensor.get(thread).get::<u8>(&IS_ON) != 0;
        if is_above && (self.repeats || !was_above) {
            let usage = memory::heap_usage(thread, used, committed)?;
            TRIGGER.call(thread, &[sensor.into(), 1.into(), usage.into()])?;
        } else if was_above && !is_above {
            CLEAR.call(thread, &[sensor.into()])?;
        }
        Ok(())
    }
}

fn start(thread: &mut Thread) -> Result<()> {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    history::follow();
    if IS_STARTED.swap(true, Relaxed) {
        return Ok(());
    }
    daemon::start(thread, "Notification Thread", serve)
        .inspect_err(|_| IS_STARTED.store(false, Relaxed))
}

fn serve(thread: &mut Thread) -> ! {
    loop {
        thread.scope(|thread| {
            if report_next(thread).is_ok() {
                return;
            }
            let is_heap_full = thread.has_pending(Exception::OutOfMemory);
            let exception = thread.take_exception();
            if is_heap_full {
                // The attempt has caused collections, and reporting those would cause more.
                history::forget_unread();
            } else if let Some(exception) = exception {
                let cause = exceptions::describe(exception.get(thread));
                crate::error_line!("fathom: a memory notification was lost: {cause}");
            }
        });
    }
}

fn report_next(thread: &mut Thread) -> Result<()> {
    match history::next(thread)? {
        Change::Growth { used, committed } => USAGE.check(thread, used, committed),
        Change::Collection(collection) => report_collection(thread, collection),
    }
}

fn report_collection(thread: &mut Thread, collection: Collection) -> Result<()> {
    let Collection { used_after: used, committed, .. } = collection;
    USAGE.check(thread, used, committed)?;
    let level = USAGE.level.load(Relaxed);
    if used < level {
        history::set_alarm(level);
    }
    AFTER_COLLECTION.check(thread, used, committed)?;
    if !HAS_LISTENERS[collection.collector as usize].load(Relaxed) {
        return Ok(());
    }
    // Monitoring libraries know these words.
    let (name, action) = match collection.collector {
        Collector::Young => ("Young", "end of minor GC"),
        Collector::Full => ("Full", "end of major GC"),
    };
    let cause = collection.cause.text();
    let bean = memory::bean_of(thread, collection.collector)?;
    let mut arguments = vec![bean.into(), replay::read_clock(thread, Clock::EpochMillis).into()];
    for text in [name, action, cause] {
        arguments.push(strings::new(thread, text)?.into());
    }
    arguments.push(collections::new_info(thread, bean, &collection)?.into());
    NOTIFY.call(thread, &arguments).map(drop)
}

entry_points! {
    fn enable(thread: &mut Thread, bean: Ref, is_wanted: u8) -> Result<()> {
        HAS_LISTENERS[memory::collector_of(thread, bean) as usize].store(is_wanted != 0, Relaxed);
        start(thread)
    }

    /// Only the heap's pool has thresholds.
    fn set_sensor(thread: &mut Thread, _pool: Ref, code: i32, sensor: Ref) -> Result<()> {
        let sensor = sensor.object(thread)?;
        *Threshold::with_code(code).sensor.lock() = Some(Global::new(thread, sensor));
        start(thread)
    }

    /// Gives the previous level. The JDK sets both bounds to the same.
    fn set_threshold(_thread: &mut Thread, _pool: Ref, code: i32, level: usize) -> usize {
        let previous = Threshold::with_code(code).level.swap(level, Relaxed);
        if USAGE_CODES.contains(&code) {
            history::set_alarm(level);
        }
        previous
    }
}
