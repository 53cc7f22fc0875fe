//! Comparing the depth counter with the walk, and the trail of the points that a thread has passed.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{FrameRef, report};
use crate::classes::Body;
use crate::config::config;
use crate::threads::Stopped;

/// A kind of point at which the two are compared.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Checkpoint {
    /// The only one that is checked without `-XX:+VerifyDepth`.
    Stop,
    Event,
    NativeCall,
    NativeReturn,
    JniCall,
    JavaReturn,
    Catch,
    Collection,
    Tier,
}

impl Checkpoint {
    const NAMES: [&str; 9] = [
        "debugger stop",
        "hook event",
        "call into native code",
        "return from native code",
        "call from native code",
        "return to the VM or native code",
        "caught exception",
        "collection",
        "change of tier",
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

static CHECKS: AtomicU64 = AtomicU64::new(0);
static CHECKS_BY_KIND: [AtomicU64; Checkpoint::NAMES.len()] = [const { AtomicU64::new(0) }; _];

#[derive(Clone, Copy)]
pub(super) struct Passage {
    pub point: Checkpoint,
    pub counter: u32,
    pub body: Option<&'static Body>,
}

/// The last points that a thread has passed, for the fatal report.
#[derive(Default)]
pub(super) struct Trail {
    passages: [Cell<Option<Passage>>; 16],
    count: Cell<usize>,
}

impl Trail {
    #[inline]
    fn record(&self, passage: Passage) {
        let count = self.count.replace(self.count.get() + 1);
        self.passages[count % self.passages.len()].set(Some(passage));
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = Passage> {
        let (newer, older) = self.passages.split_at(self.count.get() % self.passages.len());
        older.iter().chain(newer).filter_map(Cell::get)
    }
}

/// Notes that the thread is at `point`, and compares there if that is called for.
#[inline]
pub fn verify(thread: &Stopped, point: Checkpoint) {
    let stack = &thread.context().stack;
    stack.trail.record(Passage {
        point,
        counter: stack.counter() as u32,
        body: stack.top().and_then(FrameRef::body),
    });
    if point == Checkpoint::Stop || config().verify_depth {
        compare(thread, point);
    }
}

fn compare(thread: &Stopped, point: Checkpoint) {
    let (stack, config) = (&thread.context().stack, config());
    if config.print_depth_checks || config.inject_depth_fault.is_some() {
        CHECKS_BY_KIND[point as usize].fetch_add(1, Relaxed);
        let number = CHECKS.fetch_add(1, Relaxed) + 1;
        if config.inject_depth_fault.is_some_and(|wanted| wanted.get() == number) {
            stack.counter.set(stack.counter() + 1);
        }
    }
    let mut walk = stack.walk();
    let walked = walk.count_calls();
    if walked != stack.counter() || walk.damage().is_some() {
        let damage =
            report::damage(thread).map(|damage| format!(" ({damage})")).unwrap_or_default();
        let (name, counter, point) = (report::thread_name(thread), stack.counter(), point.name());
        let headline = format!(
            "stack depth out of sync in thread {name}: counter {counter}, walk {walked}{damage}, found at: {point}"
        );
        report::fatal_in(Some(thread), &headline);
    }
}

/// Prints how many comparisons were made, if that was asked for.
pub fn print_counts() {
    if config().print_depth_checks {
        eprintln!("depth checks: {}", CHECKS.load(Relaxed));
        for (name, count) in Checkpoint::NAMES.iter().zip(&CHECKS_BY_KIND) {
            eprintln!("  {name}: {}", count.load(Relaxed));
        }
    }
}
