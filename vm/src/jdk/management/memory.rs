//! The memory beans. The whole heap is one pool, which two collectors manage. The other pool is the C
//! heap, where classes and their code are.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::heap::history::Collector;
use crate::heap::{Global, Handle, Value};
use crate::jni::{Ref, entry_points};
use crate::model::known::{KnownClass, known_classes};
use crate::model::{Class, Loader};
use crate::platform::memory;
use crate::replay;
use crate::replay::Event;
use crate::runtime::{arrays, exceptions, strings};
use crate::threads::{Result, Thread};
use crate::{heap, loading};

known_classes! {
    USAGE = "java/lang/management/MemoryUsage" {}
    POOL_BEAN = "java/lang/management/MemoryPoolMXBean" {}
    MANAGER_BEAN = "java/lang/management/MemoryManagerMXBean" {}
    POOL = "sun/management/MemoryPoolImpl" {}
    MANAGER = "sun/management/MemoryManagerImpl" {}
    PLAIN_COLLECTOR = "sun/management/GarbageCollectorImpl" {}
}

/// The extended collector bean. Programs cast to its interface, but its module may be absent from the image.
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
/// What a `MemoryUsage` or a threshold says of a size that has no meaning.
const UNDEFINED: i64 = -1;

struct Beans {
    heap: Global,
    young: Global,
    full: Global,
    native: Global,
    allocator: Global,
}

static BEANS: OnceLock<Beans> = OnceLock::new();
/// The most that the C heap has been seen to hold.
static NATIVE_PEAK: AtomicUsize = AtomicUsize::new(0);

fn beans(thread: &mut Thread) -> Result<&'static Beans> {
    if let Some(beans) = BEANS.get() {
        return Ok(beans);
    }
    let beans = Beans {
        heap: pool(thread, "Heap", true)?,
        young: collector(thread, "Young")?,
        full: collector(thread, "Full")?,
        native: pool(thread, "Native", false)?,
        allocator: MANAGER
            .loaded(thread)
            .and_then(|class| manager(thread, class, "C allocator"))?,
    };
    Ok(BEANS.get_or_init(|| beans))
}

fn pool(thread: &mut Thread, name: &str, is_heap: bool) -> Result<Global> {
    let class = POOL.loaded(thread)?;
    let name = strings::new(thread, name)?;
    let threshold = if is_heap { 0 } else { UNDEFINED };
    let arguments = [name.into(), is_heap.into(), threshold.into(), threshold.into()];
    let bean = exceptions::construct(thread, class, "(Ljava/lang/String;ZJJ)V", &arguments)?;
    Ok(Global::new(thread, bean))
}

fn collector(thread: &mut Thread, name: &str) -> Result<Global> {
    let extended = loading::find(thread, Loader::boot(), EXTENDED_COLLECTOR)?;
    let class = extended.map_or_else(|| PLAIN_COLLECTOR.loaded(thread), Ok)?;
    manager(thread, class, name)
}

fn manager(thread: &mut Thread, class: &'static Class, name: &str) -> Result<Global> {
    let name = strings::new(thread, name)?;
    let bean = exceptions::construct(thread, class, "(Ljava/lang/String;)V", &[name.into()])?;
    Ok(Global::new(thread, bean))
}

fn is_bean(thread: &Thread, object: Ref, which: fn(&Beans) -> &Global) -> bool {
    BEANS.get().is_some_and(|beans| Some(which(beans).get(thread)) == object.peek(thread))
}

pub(super) fn collector_of(thread: &Thread, bean: Ref) -> Collector {
    if is_bean(thread, bean, |beans| &beans.young) { Collector::Young } else { Collector::Full }
}

pub(super) fn bean_of(thread: &mut Thread, collector: Collector) -> Result<Handle> {
    let beans = beans(thread)?;
    Ok(if collector == Collector::Young { &beans.young } else { &beans.full }.handle(thread))
}

/// How often a collector has run, and for how long.
pub(super) fn work_of(thread: &Thread, bean: Ref) -> (u64, Duration) {
    let usage = heap::usage();
    match collector_of(thread, bean) {
        Collector::Young => (usage.young_collections, usage.young_time),
        Collector::Full => (usage.full_collections, usage.full_time),
    }
}

pub(super) fn reset_peak(thread: &Thread, pool: Ref) {
    if is_native(thread, pool) { NATIVE_PEAK.store(0, Relaxed) } else { heap::reset_peak() }
}

fn is_native(thread: &Thread, pool: Ref) -> bool {
    is_bean(thread, pool, |beans| &beans.native)
}

fn list(thread: &mut Thread, class: &KnownClass, beans: &[&Global]) -> Result<Handle> {
    arrays::collect(thread, class, beans, |thread, bean| Ok(bean.handle(thread)))
}

fn usage_object(thread: &mut Thread, sizes: [i64; 4]) -> Result<Handle> {
    let sizes = replay::input(thread, Event::Statistics, || sizes);
    let class = USAGE.loaded(thread)?;
    exceptions::construct(thread, class, "(JJJJ)V", &sizes.map(Value::from))
}

pub(super) fn heap_usage(thread: &mut Thread, used: usize, committed: usize) -> Result<Handle> {
    let heap::Usage { initial, max, .. } = heap::usage();
    usage_object(thread, [initial, used, committed.max(used), max].map(|size| size.min(max) as i64))
}

fn present_heap_usage(thread: &mut Thread, used: fn(&heap::Usage) -> usize) -> Result<Handle> {
    let usage = heap::usage();
    heap_usage(thread, used(&usage), usage.committed)
}

#[derive(PartialEq, Eq)]
enum Figure {
    Present,
    Peak,
}

fn native_usage(thread: &mut Thread, figure: Figure) -> Result<Handle> {
    let (present, committed) = memory::c_heap();
    let peak = NATIVE_PEAK.fetch_max(present, Relaxed).max(present);
    let used = if figure == Figure::Peak { peak } else { present };
    usage_object(thread, [0, used as i64, committed.max(used) as i64, UNDEFINED])
}

/// A `MemoryUsage` for each pool, given the heap's sizes.
pub(super) fn usage_by_pool(thread: &mut Thread, used: usize, committed: usize) -> Result<Handle> {
    let usages = [heap_usage(thread, used, committed)?, native_usage(thread, Figure::Present)?];
    arrays::collect(thread, &USAGE, usages, |_, usage| Ok(usage))
}

entry_points! {
    /// The pools of a memory manager, or all pools if it is null.
    fn pools(thread: &mut Thread, manager: Ref) -> Result<Handle> {
        let Beans { heap, native, .. } = beans(thread)?;
        match manager.peek(thread) {
            None => list(thread, &POOL_BEAN, &[heap, native]),
            _ if is_bean(thread, manager, |beans| &beans.allocator) => {
                list(thread, &POOL_BEAN, &[native])
            }
            _ => list(thread, &POOL_BEAN, &[heap]),
        }
    }

    /// The managers of a pool, or all managers if it is null.
    fn managers(thread: &mut Thread, pool: Ref) -> Result<Handle> {
        let Beans { young, full, allocator, .. } = beans(thread)?;
        match pool.peek(thread) {
            None => list(thread, &MANAGER_BEAN, &[young, full, allocator]),
            _ if is_native(thread, pool) => list(thread, &MANAGER_BEAN, &[allocator]),
            _ => list(thread, &MANAGER_BEAN, &[young, full]),
        }
    }

    fn usage(thread: &mut Thread, of_heap: u8) -> Result<Handle> {
        match of_heap {
            0 => native_usage(thread, Figure::Present),
            _ => present_heap_usage(thread, |usage| usage.used),
        }
    }

    fn pool_usage(thread: &mut Thread, pool: Ref) -> Result<Handle> {
        match is_native(thread, pool) {
            true => native_usage(thread, Figure::Present),
            false => present_heap_usage(thread, |usage| usage.used),
        }
    }

    fn peak_usage(thread: &mut Thread, pool: Ref) -> Result<Handle> {
        match is_native(thread, pool) {
            true => native_usage(thread, Figure::Peak),
            false => present_heap_usage(thread, |usage| usage.peak),
        }
    }

    fn usage_after_collection(thread: &mut Thread, pool: Ref) -> Result<Option<Handle>> {
        match is_native(thread, pool) {
            true => Ok(None),
            false => present_heap_usage(thread, |usage| usage.left_by_collection).map(Some),
        }
    }
}
