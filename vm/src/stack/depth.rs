//! Checks the depth counter against a stack walk, and keeps a history of the occasions on which a thread was checked.
//!
//! A comparison only reads, apart from the depths that a walk notes in headers, which nothing else
//! uses. So a program runs the same code with `-XX:+VerifyDepth` as without.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::walk::Extent;
use super::{FrameRef, describe};
use crate::config::{Crossing, config};
use crate::model::Body;
use crate::threads;
use crate::threads::Stopped;

/// A kind of point at which the counter is compared with the walk.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Occasion {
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

impl Occasion {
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

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The points that are rare, or that walk the whole stack anyway, also check the older frames.
    fn extent(self) -> Extent {
        match self {
            Self::Stop | Self::Collection => Extent::Whole,
            // C code has run, which is given pointers into the nearest frames.
            Self::NativeReturn | Self::JniCall => Extent::NewFramesAnd(16),
            _ => Extent::NewFramesAnd(0),
        }
    }
}

static CHECKS: AtomicU64 = AtomicU64::new(0);
static CHECKS_BY_KIND: [AtomicU64; Occasion::NAMES.len()] = [const { AtomicU64::new(0) }; _];

#[derive(Clone, Copy)]
pub struct HistoryEntry {
    pub point: Occasion,
    pub counter: u32,
    pub body: Option<&'static Body>,
}

const HISTORY_LENGTH: usize = 16;

/// The last points that a thread has passed, for the fatal report.
#[derive(Default)]
pub struct History {
    /// Empty, and taking no memory, in a continuation that is not mounted.
    entries: RefCell<Vec<HistoryEntry>>,
    count: Cell<usize>,
}

impl History {
    #[inline]
    fn record(&self, entry: HistoryEntry) {
        let count = self.count.replace(self.count.get() + 1);
        let mut entries = self.entries.borrow_mut();
        match entries.get_mut(count % HISTORY_LENGTH) {
            Some(oldest) => *oldest = entry,
            None => entries.push(entry),
        }
    }

    pub fn forget_dead(&self) {
        for entry in self.entries.borrow_mut().iter_mut() {
            entry.body.take_if(|body| body.is_dead());
        }
    }

    pub fn clear(&self) {
        self.entries.take();
        self.count.set(0);
    }

    /// It allocates nothing, and gives nothing if a signal has interrupted [`History::record`].
    pub fn oldest_first(&self) -> impl Iterator<Item = HistoryEntry> {
        let count = self.count.get();
        (count.saturating_sub(HISTORY_LENGTH)..count).filter_map(|number| {
            self.entries.try_borrow().ok()?.get(number % HISTORY_LENGTH).copied()
        })
    }
}

/// Notes that the thread is at `point`, and compares there if that is called for.
#[inline(always)]
pub fn verify(thread: &Stopped, point: Occasion) {
    let stack = &thread.context().stack;
    stack.history.record(HistoryEntry {
        point,
        counter: stack.counter() as u32,
        body: stack.top().and_then(FrameRef::body),
    });
    if point == Occasion::Stop || config().verify_depth {
        compare(thread, point);
    }
}

/// Like [`verify`] at a change of tier that is too frequent to be worth a place in the history.
#[inline]
pub fn verify_tier(thread: &Stopped) {
    if config().verify_depth {
        compare(thread, Occasion::Tier);
    }
}

fn compare(thread: &Stopped, point: Occasion) {
    let stack = &thread.context().stack;
    let config = config();
    if config.print_depth_checks || config.inject_depth_fault.is_some() {
        CHECKS_BY_KIND[point as usize].fetch_add(1, Relaxed);
        let number = CHECKS.fetch_add(1, Relaxed) + 1;
        if config.inject_depth_fault.is_some_and(|wanted| wanted.get() == number) {
            stack.counter.set(stack.counter() + 1);
        }
    }
    let mut walk = stack.walk();
    let walked = walk.count_calls(point.extent());
    if walked != stack.counter() || walk.damage().is_some() {
        out_of_sync(thread, point.name());
    }
}

/// Checks the counter before the VM returns to compiled code. That code goes on from its own copy of the depth, which
/// would hide a miscount made meanwhile.
#[inline]
pub fn verify_return_to_compiled(thread: &Stopped, expected: usize) {
    let stack = &thread.context().stack;
    // After a tool has popped frames the counter rightly differs, and the code deoptimises.
    if stack.counter() != expected && !stack.is_redirected.get() {
        out_of_sync(thread, format_args!("return to compiled code, which expects {expected}"));
    }
}

/// The compiler has counted the frames at one place in two ways that differ.
#[cold]
pub fn report_compiler_mismatch(thread: &Stopped, root: &Body, counts: [u32; 2]) -> ! {
    let [counted, expected] = counts;
    let headline = format!(
        "stack depth out of sync in the compiled code of '{root:?}': a path counts {counted} frames \
         where there are {expected}, found at: compilation"
    );
    threads::fatal_in(Some(thread), &headline)
}

/// The collector has met damage in a stack.
#[cold]
pub fn report_damage(thread: &Stopped) -> ! {
    out_of_sync(thread, Occasion::Collection.name())
}

#[cold]
fn out_of_sync(thread: &Stopped, place: impl fmt::Display) -> ! {
    let mut walk = thread.frames();
    let walked = walk.count_calls(Extent::Whole);
    let damage = describe::damage(thread)
        .map(|damage| damage.to_string())
        .or_else(|| Some(walk.damage()?.to_string()));
    let damage = damage.map(|damage| format!(" ({damage})")).unwrap_or_default();
    let name = describe::thread_name(thread);
    let counter = thread.context().stack.counter();
    let headline = format!(
        "stack depth out of sync in thread {name}: counter {counter}, walk {walked}{damage}, found at: {place}"
    );
    threads::fatal_in(Some(thread), &headline)
}

/// Takes the bodies that a collection is about to free out of the thread's history.
pub fn forget_dead(thread: &Stopped) {
    thread.context().stack.history.forget_dead();
}

/// Whether `-XX:MiscountAt` asks for an extra frame here. Boot classes are exempt, so that the JDK can start.
pub fn is_miscounted(crossing: Crossing, body: &Body) -> bool {
    config().miscount_at == Some(crossing) && !body.method().class().loader().is_boot()
}

/// Adds one to the depth counter if [`is_miscounted`] holds for the top frame.
#[inline]
pub fn inject_miscount(thread: &Stopped, crossing: Crossing) {
    let stack = &thread.context().stack;
    if config().miscount_at.is_some()
        && stack.top().and_then(FrameRef::body).is_some_and(|body| is_miscounted(crossing, body))
    {
        stack.counter.set(stack.counter() + 1);
    }
}

/// Prints how many comparisons were made, if that was asked for.
pub fn print_counts() {
    if config().print_depth_checks {
        crate::error_line!("depth checks: {}", CHECKS.load(Relaxed));
        for (name, count) in Occasion::NAMES.iter().zip(&CHECKS_BY_KIND) {
            crate::error_line!("  {name}: {}", count.load(Relaxed));
        }
    }
}
