//! The memory beans. The whole heap is one pool, which two collectors manage.

use std::sync::OnceLock;
use std::time::Duration;

use crate::classes::known::{KnownClass, known_classes};
use crate::classes::{self, Loader};
use crate::heap::{self, Global, Handle};
use crate::jni::{Ref, entry_points};
use crate::runtime::{Result, Value, arrays, exceptions, strings};
use crate::threads::Thread;

known_classes! {
    USAGE = "java/lang/management/MemoryUsage" {}
    POOL_BEAN = "java/lang/management/MemoryPoolMXBean" {}
    MANAGER_BEAN = "java/lang/management/MemoryManagerMXBean" {}
    POOL = "sun/management/MemoryPoolImpl" {}
    PLAIN_COLLECTOR = "sun/management/GarbageCollectorImpl" {}
}

/// Programs cast to this one's interface, but its module may have been left out.
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
/// What a `MemoryUsage` or a threshold says of a size that has no meaning.
const UNDEFINED: i64 = -1;

struct Beans {
    pool: Global,
    young: Global,
    full: Global,
}

static BEANS: OnceLock<Beans> = OnceLock::new();

fn beans(thread: &mut Thread) -> Result<&'static Beans> {
    if let Some(beans) = BEANS.get() {
        return Ok(beans);
    }
    let (class, name) = (POOL.load(thread)?, strings::new(thread, "Heap")?);
    let arguments = [name.into(), true.into(), UNDEFINED.into(), UNDEFINED.into()];
    let pool = exceptions::construct(thread, class, "(Ljava/lang/String;ZJJ)V", &arguments)?;
    let (young, full) = (collector(thread, "Young")?, collector(thread, "Full")?);
    Ok(BEANS.get_or_init(|| Beans { pool: Global::new(thread, pool), young, full }))
}

fn collector(thread: &mut Thread, name: &str) -> Result<Global> {
    let extended = classes::find(thread, Loader::boot(), EXTENDED_COLLECTOR)?;
    let class = extended.map_or_else(|| PLAIN_COLLECTOR.load(thread), Ok)?;
    let name = strings::new(thread, name)?;
    let bean = exceptions::construct(thread, class, "(Ljava/lang/String;)V", &[name.into()])?;
    Ok(Global::new(thread, bean))
}

/// How often a collector has run, and for how long.
pub(super) fn work_of(thread: &Thread, collector: Ref) -> (u64, Duration) {
    let usage = heap::usage();
    if BEANS.get().map(|beans| beans.young.get(thread)) == collector.peek(thread) {
        (usage.young_collections, usage.young_time)
    } else {
        (usage.full_collections, usage.full_time)
    }
}

fn list(thread: &mut Thread, class: &KnownClass, beans: &[&Global]) -> Result<Handle> {
    arrays::collect(thread, class, beans, |thread, bean| Ok(bean.handle(thread)))
}

fn usage_object(thread: &mut Thread, used: usize, committed: usize, max: i64) -> Result<Handle> {
    let (class, sizes) =
        (USAGE.load(thread)?, [UNDEFINED, used as i64, committed.max(used) as i64, max]);
    exceptions::construct(thread, class, "(JJJJ)V", &sizes.map(Value::from))
}

fn heap_usage(thread: &mut Thread, used: fn(&heap::Usage) -> usize) -> Result<Handle> {
    let usage = heap::usage();
    usage_object(
        thread,
        used(&usage).min(usage.max),
        usage.committed.min(usage.max),
        usage.max as i64,
    )
}

entry_points! {
    fn pools(thread: &mut Thread, _manager: Ref) -> Result<Handle> {
        let beans = beans(thread)?;
        list(thread, &POOL_BEAN, &[&beans.pool])
    }

    fn managers(thread: &mut Thread, _pool: Ref) -> Result<Handle> {
        let beans = beans(thread)?;
        list(thread, &MANAGER_BEAN, &[&beans.young, &beans.full])
    }

    /// The sum over the pools in the heap, or over those outside it, of which there are none.
    fn usage(thread: &mut Thread, of_heap: u8) -> Result<Handle> {
        match of_heap {
            0 => usage_object(thread, 0, 0, UNDEFINED),
            _ => heap_usage(thread, |usage| usage.used),
        }
    }

    fn pool_usage(thread: &mut Thread, _pool: Ref) -> Result<Handle> {
        heap_usage(thread, |usage| usage.used)
    }

    fn peak_usage(thread: &mut Thread, _pool: Ref) -> Result<Handle> {
        heap_usage(thread, |usage| usage.peak)
    }

    fn usage_after_collection(thread: &mut Thread, _pool: Ref) -> Result<Handle> {
        heap_usage(thread, |usage| usage.left_by_collection)
    }
}
