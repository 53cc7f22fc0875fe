//! `ThreadInfo`, and the processor time and allocation of threads. Threads are named by `Thread.getId`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fathom_classfile::Kind;
use rustc_hash::FxHashMap;

use crate::heap::{Handle, Obj, Reach};
use crate::instrument::visible_frames;
use crate::jdk::entry::{stack_locations, stack_trace};
use crate::jni::{Ref, entry_points};
use crate::model::known;
use crate::model::known::known_classes;
use crate::replay;
use crate::replay::Event;
use crate::runtime::{arrays, exceptions};
use crate::stack::Location;
use crate::threads::statistics::{ARE_WAITS_TIMED, Waits};
use crate::threads::{
    Exception, JavaThread, Operation, Result, State, Status, Stopped, Thread, deadlocks, monitor,
};
use crate::{heap, threads};

known_classes! {
    THREAD_INFO = "java/lang/management/ThreadInfo" {}
}

const NEW_INFO: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
                        [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
const SUSPENDED: i32 = 0x10_0000;
const IN_NATIVE: i32 = 0x40_0000;
/// Stands for a time that is not measured, and for the depth of a monitor that JNI has entered.
const UNKNOWN: i32 = -1;

#[derive(Clone, Copy)]
struct Detail {
    /// Negative for all frames.
    max_depth: i32,
    has_monitors: bool,
    has_synchronisers: bool,
}

/// A thread at one moment.
struct Snapshot {
    object: Handle,
    state: i32,
    lock: Option<Handle>,
    lock_owner: Option<Handle>,
    /// How often, and for how many milliseconds.
    blocked: [i64; 2],
    waited: [i64; 2],
    frames: Vec<Location>,
    /// Each with the depth of the frame that entered it.
    monitors: Vec<(Handle, i32)>,
}

impl Snapshot {
    fn of(current: &Thread, stopped: Stopped, detail: Detail) -> Option<Self> {
        let flag = |is_set: bool, flag: i32| if is_set { flag } else { 0 };
        // A carrier waits for the virtual thread that is mounted on it.
        let mounted =
            stopped.mounted().and_then(|virtual_thread| virtual_thread.java_object(current));
        let status = mounted.map_or(stopped.status(), |_| Status::Carrying);
        let awaited = mounted.map(|virtual_thread| (virtual_thread, Some(virtual_thread)));
        let (lock, lock_owner) = awaited.or_else(|| deadlocks::awaited(current, &stopped)).unzip();
        let frames = stack_locations(current, stopped, detail.max_depth as u32 as usize);
        let mut monitors =
            if detail.has_monitors { held_monitors(current, stopped) } else { Vec::new() };
        monitors.retain(|&(_, depth)| depth < frames.len() as i32);
        Some(Self {
            object: current.handle(stopped.object()?),
            state: status as i32
                | flag(stopped.suspend_count() > 0, SUSPENDED)
                | flag(stopped.state() == State::Native, IN_NATIVE),
            lock: current.handle_of(lock),
            lock_owner: current.handle_of(lock_owner.flatten()),
            blocked: summary(&stopped.statistics.blocked),
            waited: summary(&stopped.statistics.waited),
            frames,
            monitors,
        })
    }

    /// `synchronisers` lists every held `java.util.concurrent` lock, each preceded by its owner.
    fn into_info(mut self, thread: &mut Thread, synchronisers: &[[Handle; 2]]) -> Result<Handle> {
        (self.state, self.blocked, self.waited) =
            replay::input(thread, Event::Statistics, || (self.state, self.blocked, self.waited));
        let (monitors, depths): (Vec<_>, Vec<_>) = self.monitors.into_iter().unzip();
        let own = synchronisers.iter().filter(|[owner, _]| owner.is_same(thread, self.object));
        let own: Vec<_> = own.map(|&[_, synchroniser]| synchroniser).collect();
        if own.len() > 1 {
            // They are in the order of the heap, which differs in a replay.
            replay::refuse("a thread dump that lists several synchronisers of one thread");
        }
        let depth_array = heap::new_primitive_array(thread, Kind::Int, depths.len())?;
        depth_array.get(thread).elements().write(0, &depths);
        let arguments = [
            self.object.into(),
            self.state.into(),
            self.lock.into(),
            self.lock_owner.into(),
            self.blocked[0].into(),
            self.blocked[1].into(),
            self.waited[0].into(),
            self.waited[1].into(),
            stack_trace(thread, self.frames)?.into(),
            arrays::collect(thread, &known::OBJECT, monitors, |_, each| Ok(each))?.into(),
            depth_array.into(),
            arrays::collect(thread, &known::OBJECT, own, |_, each| Ok(each))?.into(),
        ];
        let class = THREAD_INFO.loaded(thread)?;
        exceptions::construct(thread, class, NEW_INFO, &arguments)
    }
}

fn summary(waits: &Waits) -> [i64; 2] {
    let millis =
        if ARE_WAITS_TIMED.load(Relaxed) { waits.nanos() / 1_000_000 } else { UNKNOWN.into() };
    [waits.count() as i64, millis]
}

/// Innermost first. A thread inside `Object.wait` has given that monitor up.
pub(super) fn held_monitors(current: &Thread, stopped: Stopped) -> Vec<(Handle, i32)> {
    let keys: Vec<_> = visible_frames::frames(stopped).map(|(frame, _)| frame.key()).collect();
    let depth_of = |key| keys.binary_search_by(|other| Ord::cmp(&key, other)).ok();
    let locks = stopped.context().locks.borrow();
    let held =
        locks.iter().rev().filter(|record| monitor::is_held_by(&stopped, record.object(current)));
    held.map(|record| {
        let depth = record.frame.and_then(depth_of).map_or(UNKNOWN, |depth| depth as i32);
        (current.handle(record.object(current)), depth)
    })
    .collect()
}

/// A `ThreadInfo` for each id, null where there is no such thread, or else one for every thread.
fn infos(thread: &mut Thread, ids: Option<Vec<i64>>, detail: Detail) -> Result<Handle> {
    let mut synchronisers = Vec::new();
    if detail.has_synchronisers {
        heap::each_object(thread, Reach::Program, |current, object| {
            let pair = deadlocks::synchroniser_owner(object).map(|owner| [owner, object]);
            synchronisers.extend(pair.map(|pair| pair.map(|each| current.handle(each))));
        });
    }
    let snapshots: Vec<_> = threads::stop_the_world(thread, Operation::ThreadDump, |world| {
        let current = world.current();
        let visible = threads::visible_objects(current);
        let objects: Vec<_> = match ids {
            Some(ids) => {
                let with_id = |&each: &_| (Obj::get::<i64>(each, &known::THREAD_ID), each);
                let by_id: FxHashMap<_, _> = visible.iter().map(with_id).collect();
                ids.iter().map(|id| by_id.get(id).copied()).collect()
            }
            None => visible.into_iter().map(Some).collect(),
        };
        let snapshot = |object| {
            let target = threads::find(current, object)?;
            Snapshot::of(current, world.stopped(&target)?, detail)
        };
        objects.into_iter().map(|object| object.and_then(snapshot)).collect()
    });
    arrays::collect(thread, &THREAD_INFO, snapshots, |thread, snapshot| {
        snapshot.map(|snapshot| snapshot.into_info(thread, &synchronisers)).transpose()
    })
}

fn with_id(thread: &Thread, id: i64) -> Option<Obj<'_>> {
    threads::visible_objects(thread)
        .into_iter()
        .find(|each| each.get::<i64>(&known::THREAD_ID) == id)
}

fn read_ids(thread: &mut Thread, ids: Ref) -> Result<Vec<i64>> {
    Ok(ids.object(thread)?.get(thread).elements().to_vec())
}

/// The array for one result for each of `count` ids.
fn results(thread: &mut Thread, array: Ref, count: usize) -> Result<Handle> {
    let array = Some(array.object(thread)?).filter(|array| array.get(thread).length() == count);
    array
        .ok_or_else(|| thread.throw(Exception::IllegalArgument, "The lengths of the arrays differ"))
}

/// Id zero stands for the calling thread.
fn named_by(thread: &Thread, id: i64) -> Option<Arc<JavaThread>> {
    match id {
        0 => Some(thread.shared()),
        _ => with_id(thread, id).and_then(|object| threads::find(thread, object)),
    }
}

fn bytes_allocated(thread: &mut Thread, id: i64) -> i64 {
    let count = |_: &Thread, stopped: Stopped| stopped.context().tlab.allocated() as i64;
    let target = named_by(thread, id);
    target.and_then(|target| threads::hold(thread, &target, count)).unwrap_or(UNKNOWN.into())
}

fn nanos_used(thread: &Thread, id: i64, with_kernel: u8) -> i64 {
    let target = named_by(thread, id);
    // A thread has no clock until its OS thread has started.
    target.map_or(UNKNOWN.into(), |target| match target.statistics.cpu_clock.get() {
        Some(clock) if with_kernel == 0 => clock.user_mode().nanos(),
        Some(clock) => clock.nanos(),
        None => 0,
    })
}

entry_points! {
    fn fill_infos(thread: &mut Thread, ids: Ref, max_depth: i32, array: Ref) -> Result<i32> {
        let ids = read_ids(thread, ids)?;
        let array = results(thread, array, ids.len())?;
        let count = ids.len();
        let detail = Detail { max_depth, has_monitors: false, has_synchronisers: false };
        infos(thread, Some(ids), detail)?.get(thread).copy_elements(0, array.get(thread), 0, count);
        Ok(0)
    }

    fn dump(
        thread: &mut Thread,
        ids: Ref,
        monitors: u8,
        synchronisers: u8,
        max_depth: i32,
    ) -> Result<Handle> {
        let ids = ids.nullable(thread).map(|_| read_ids(thread, ids)).transpose()?;
        infos(
            thread,
            ids,
            Detail {
                max_depth,
                has_monitors: monitors != 0,
                has_synchronisers: synchronisers != 0,
            },
        )
    }

    fn allocated(thread: &mut Thread, id: i64) -> i64 {
        bytes_allocated(thread, id)
    }

    fn fill_allocated(thread: &mut Thread, ids: Ref, array: Ref) -> Result<()> {
        let ids = read_ids(thread, ids)?;
        let sizes: Vec<_> = ids.into_iter().map(|id| bytes_allocated(thread, id)).collect();
        let sizes = replay::input(thread, Event::Statistics, || sizes);
        results(thread, array, sizes.len())?.get(thread).elements().write(0, &sizes);
        Ok(())
    }

    fn allocated_by_all(_thread: &mut Thread) -> i64 {
        heap::total_allocated() as i64
    }

    fn cpu_time(thread: &mut Thread, id: i64, with_kernel: u8) -> i64 {
        nanos_used(thread, id, with_kernel)
    }

    fn fill_cpu_times(thread: &mut Thread, ids: Ref, array: Ref, with_kernel: u8) -> Result<()> {
        let ids = read_ids(thread, ids)?;
        let times: Vec<_> = ids.into_iter().map(|id| nanos_used(thread, id, with_kernel)).collect();
        let times = replay::input(thread, Event::Statistics, || times);
        results(thread, array, times.len())?.get(thread).elements().write(0, &times);
        Ok(())
    }
}
