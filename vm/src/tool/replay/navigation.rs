//! What a tool needs in order to move about in a replay: its moments, checkpoints, an alarm and a trace.
//!
//! The replay must have been started with [`Config::travels`](crate::Config::travels).

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::thread::Builder;

use super::names::ObjectName;
use crate::heap;
pub use crate::instrument::trace::Point;
use crate::instrument::{ClassFilter, probes, trace};
pub use crate::platform::checkpoint::Side;
use crate::platform::{checkpoint, memory};
use crate::replay;
use crate::replay::moment::{self, Moment};
use crate::stack::{FrameRef, Location};
use crate::threads::JavaThread;
use crate::tool::callback::{Callback, without_unwinding};
use crate::tool::{Handle, MetadataAccess, Thread, Value, inspect};

/// Why the navigator is called. It runs on the thread whose turn it is, at a stop.
#[derive(Clone, Copy, Debug)]
pub enum Cue<'s> {
    /// This is the first tick at or after the alarm's time.
    Alarm,
    /// A traced frame has come to a point.
    Trace(Location, Point),
    /// The watched element is about to get this value from a bytecode.
    Store(Value<'s>),
    /// The native method on top has given the watched element this value.
    NativeStore(Value<'s>),
}

/// Which frames give a [`Cue::Trace`] at each bytecode.
#[derive(Clone)]
pub struct Trace {
    /// A `java.lang.Thread`, which need not have started.
    pub followed: Option<ObjectName>,
    /// Whether the other threads are traced too.
    pub has_all_threads: bool,
    /// The greatest depth of a traced frame. Deeper ones run at full speed.
    pub depth: usize,
    /// The classes whose methods are traced.
    pub classes: ClassFilter,
}

/// Has `navigator` given each [`Cue`]. Only the first call counts.
pub fn navigate(_: MetadataAccess, navigator: impl Fn(&mut Thread, Cue) + Send + Sync + 'static) {
    trace::install(Box::new(move |raw, cue| {
        let thread = Thread::lend(raw);
        let cue = match cue {
            trace::Cue::Alarm => Cue::Alarm,
            trace::Cue::Trace(location, point) => Cue::Trace(location, point),
            trace::Cue::Store(value) => Cue::Store(Value::from_raw(thread, value)),
            trace::Cue::NativeStore(value) => Cue::NativeStore(Value::from_raw(thread, value)),
        };
        without_unwinding(|| navigator(thread, cue));
    }));
}

/// Gives a [`Cue::Alarm`] at the first tick at or after this time. The caller is the thread whose turn it is.
pub fn set_alarm(thread: &Thread, time: u64) {
    moment::set_alarm(thread.raw(), time);
}

/// Starts, changes or ends the trace.
pub fn set_trace(thread: &mut Thread, trace: Option<Trace>) {
    let trace = trace.map(|Trace { followed, has_all_threads, depth, classes }| trace::Trace {
        followed: followed.and_then(|name| name.birth()),
        has_all_threads,
        depth,
        classes: classes
            .map(Callback::new)
            .map(|filter| Arc::new(move |class| filter.call(|accepts| accepts(class))) as _),
    });
    trace::set(thread.raw_mut(), trace);
}

/// Whether the trace follows the calling thread.
pub fn is_followed(thread: &Thread) -> bool {
    thread.raw().context().tools().is_followed.get()
}

/// Watches one element of an array, in place of any other.
pub fn watch_element(thread: &mut Thread, array: Handle, index: usize) -> inspect::Result<()> {
    if index >= inspect::array_length(thread, array)? {
        return Err(inspect::Error::InvalidIndex);
    }
    probes::watch_element(thread.raw_mut(), Some((array.raw(), index)));
    Ok(())
}

/// Undoes [`watch_element`].
pub fn unwatch_element(thread: &mut Thread) {
    probes::watch_element(thread.raw_mut(), None);
}

/// Has the replay keep the run's output to itself, or print it again.
pub fn set_quiet(is_quiet: bool) {
    replay::set_quiet(is_quiet);
}

/// The time, as the thread whose turn it is sees it.
pub fn time(thread: &Thread) -> u64 {
    moment::time(thread.raw().as_stopped())
}

/// The moment, as the thread whose turn it is sees it.
pub fn moment(thread: &Thread) -> Moment {
    Moment::of(thread.raw().as_stopped())
}

/// The calling thread's depth counter.
pub fn depth(thread: &Thread) -> usize {
    thread.raw().context().stack.counter()
}

/// Where the calling thread is.
pub fn location(thread: &Thread) -> Option<Location> {
    thread.raw().frames().find_map(FrameRef::location)
}

/// How deep a thread is in work of the VM's own, such as loading a class, that steps pass over.
pub fn vm_work_depth(thread: &mut Thread, target: &JavaThread) -> u32 {
    thread
        .with_held(target, |_, stopped| stopped.context().tools().vm_work_depth.get())
        .unwrap_or(0)
}

/// The thread whose turn it is, and its moment. `None` while one thread has ended and the next has yet to start.
pub fn present(thread: &mut Thread) -> Option<(Arc<JavaThread>, Moment)> {
    thread.with_world(|current, world| {
        let number = Some(replay::running_thread());
        let carrier =
            crate::tool::threads(current).into_iter().find(|each| each.number() == number);
        let running = std::iter::successors(carrier, |each| each.mounted()).last()?;
        let stopped = world.stopped(&running)?;
        stopped.context().tlab.assign_births();
        let moment = Moment::of(stopped);
        Some((running, moment))
    })
}

/// Starts a thread outside the VM that checkpoints include. A replay that takes them must have no other kind.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    checkpoint::spawn(Builder::new().name(name.into()), body).map(drop)
}

/// The memory of a process, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The young objects, of which a checkpoint soon has the only copy.
    pub young: usize,
    /// The pages that it has faulted in since it was forked. After a checkpoint, those are the ones that it has written.
    pub faulted: usize,
    /// The most that has been resident.
    pub resident: usize,
}

/// The bytes of the pages that the process has faulted in since it was forked.
pub fn faulted() -> usize {
    memory::faulted_and_resident().0
}

/// The time at which the run ends. It is known only from shortly before.
pub fn end_time() -> Option<u64> {
    replay::end_time()
}

/// Keeps idle memory out of the next checkpoint, and measures the rest. It may collect.
pub fn prepare_for_checkpoint(thread: &mut Thread) -> Footprint {
    let young = heap::prepare_for_checkpoint(thread.raw_mut());
    let (faulted, resident) = memory::faulted_and_resident();
    Footprint { young, faulted, resident }
}

/// Speeds up a resumed process that has written much of its heap, by giving it a copy of all. False if it has not yet.
pub fn restore_huge_pages(_in_vm: &Thread) -> bool {
    heap::restore_huge_pages(faulted())
}

/// Copies the process, with all its threads, into a checkpoint, which lives until the peer of the socket `control` is closed.
///
/// Each descriptor that is sent there resumes a copy: this function returns again in a new process, in which that descriptor
/// has taken the place of `link`. All these processes are children of this one's parent. Call it inside [`Thread::blocking`].
pub fn checkpoint(link: BorrowedFd, control: OwnedFd) -> io::Result<Side> {
    checkpoint::take(link, control)
}

/// Ends a process that is no longer needed, at once.
pub fn abandon() -> ! {
    checkpoint::exit()
}
