//! The counters that `jps`, `jstat` and VisualVM read, under HotSpot's names.
//!
//! The list has the same entries of the same sizes each time, since a reader finds them once and then watches their bytes.

use std::time::Duration;

use fathom_vm::tool::monitoring::{self, Counters, Occupancy};

/// The room for the cause of a collection.
const CAUSE_BYTES: usize = 32;
const TICKS_PER_SECOND: u64 = 1_000_000_000;

/// HotSpot's codes.
#[derive(Clone, Copy)]
pub enum Unit {
    None = 1,
    Bytes = 2,
    Ticks = 3,
    Events = 4,
    Hertz = 6,
}

pub enum Counter {
    Number(Unit, u64),
    /// With the zeros that end it.
    Text(Vec<u8>),
}

impl Counter {
    pub fn text(text: &str) -> Self {
        Self::Text([text, "\0"].concat().into())
    }

    fn cause(text: &str) -> Self {
        let mut bytes = Vec::from(text);
        bytes.resize(CAUSE_BYTES, 0);
        Self::Text(bytes)
    }

    fn bytes(size: usize) -> Self {
        Self::Number(Unit::Bytes, size as u64)
    }

    fn time(time: Duration) -> Self {
        Self::Number(Unit::Ticks, time.as_nanos() as u64)
    }

    fn events(count: u64) -> Self {
        Self::Number(Unit::Events, count)
    }
}

pub fn now() -> Vec<(String, Counter)> {
    let Counters {
        heap,
        last_cause,
        metadata,
        metadata_threshold,
        classes_loaded,
        classes_unloaded,
        threads_started,
    } = monitoring::counters();
    let fixed_names = [
        ("sun.os.hrt.frequency", Counter::Number(Unit::Hertz, TICKS_PER_SECOND)),
        ("sun.os.hrt.ticks", Counter::time(monitoring::uptime())),
        ("sun.gc.cause", Counter::cause("No GC")),
        ("sun.gc.lastCause", Counter::cause(last_cause.unwrap_or("No GC"))),
        ("sun.gc.policy.collectors", Counter::Number(Unit::None, 2)),
        ("sun.gc.policy.generations", Counter::Number(Unit::None, 2)),
        ("java.cls.loadedClasses", Counter::events(classes_loaded as u64)),
        ("java.cls.unloadedClasses", Counter::events(classes_unloaded as u64)),
        ("java.cls.sharedLoadedClasses", Counter::events(0)),
        ("java.cls.sharedUnloadedClasses", Counter::events(0)),
        ("java.threads.started", Counter::events(threads_started)),
    ];
    let mut all = Vec::from(fixed_names.map(|(name, counter)| (name.to_owned(), counter)));
    let spare = Occupancy { used: 0, ..heap.survivors };
    let young_capacity = heap.eden.capacity + 2 * heap.survivors.capacity;
    let young = Occupancy { used: heap.eden.used + heap.survivors.used, capacity: young_capacity };
    for (name, Occupancy { used, capacity }) in [
        ("generation.0", young),
        ("generation.0.space.0", heap.eden),
        ("generation.0.space.1", heap.survivors),
        ("generation.0.space.2", spare),
        ("generation.1", heap.old),
        ("generation.1.space.0", heap.old),
        ("metaspace", Occupancy { used: metadata, capacity: metadata.max(metadata_threshold) }),
        ("compressedclassspace", Occupancy::default()),
    ] {
        let max = if name.starts_with("generation") { heap.max } else { capacity };
        let sizes =
            [("used", used), ("capacity", capacity), ("minCapacity", 0), ("maxCapacity", max)];
        all.extend(
            sizes.map(|(part, size)| (format!("sun.gc.{name}.{part}"), Counter::bytes(size))),
        );
    }
    let collectors = [
        (heap.young_collections, heap.young_time),
        (heap.full_collections, heap.full_time),
        // The pauses of a concurrent collector.
        (0, Duration::ZERO),
    ];
    for (number, (runs, time)) in collectors.into_iter().enumerate() {
        all.push((format!("sun.gc.collector.{number}.invocations"), Counter::events(runs)));
        all.push((format!("sun.gc.collector.{number}.time"), Counter::time(time)));
    }
    all
}
