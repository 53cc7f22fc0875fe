//! Where a thread may be preempted: a bytecode of the program's, or one of the JDK's under such a bytecode.

use std::fmt;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::model::Body;
use crate::stack::Location;
use crate::threads::Stopped;
use crate::threads::Thread;

/// How far out the program's own frame is looked for.
const MOST_FRAMES: usize = 24;
/// How many of that frame's callers tell one use of a site from another.
const CALLERS: usize = 2;
/// Classes whose objects never change, and which the program calls all the time.
const IMMUTABLE: [&str; 8] = [
    "java/lang/String",
    "java/lang/StringLatin1",
    "java/lang/StringUTF16",
    "java/lang/StringConcatHelper",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Class",
    "java/lang/ThreadGroup",
];

pub struct Site {
    /// The same in every run of the program.
    pub id: u64,
    /// The same, with the callers. A much-used method is new to the policy when new code calls it.
    pub context: u64,
    /// The innermost frame that is not plumbing.
    pub inner: Location,
    /// The innermost frame of the program's.
    pub own: Location,
}

pub fn is_of_program(body: &Body) -> bool {
    !body.method().class().loader().is_privileged()
}

/// What carries out an access for a `VarHandle`.
fn is_plumbing(location: Location) -> bool {
    ["java/lang/invoke", "jdk/internal/misc", "sun/misc"]
        .contains(&location.method().class().package())
}

fn hash_location(location: Location, hasher: &mut FxHasher) {
    let method = location.method();
    // The rest of a lambda's name depends on the order in which they were made.
    let class = method.class().name().split("$$").next();
    (class, method.index(), location.bci).hash(hasher);
}

impl Site {
    /// `None` in work that the program has not called, such as loading a class, and in classes that cannot race.
    pub fn of(thread: &Thread) -> Option<Self> {
        let site = Self::within(thread.as_stopped(), MOST_FRAMES)?;
        let class = site.inner.method().class();
        (!IMMUTABLE.contains(&class.name())).then_some(site)
    }

    pub fn within(thread: Stopped, frames: usize) -> Option<Self> {
        let mut calls = thread.frames().take(frames).map_while(|frame| frame.location());
        let inner = calls.find(|&location| !is_plumbing(location))?;
        let mut program =
            std::iter::once(inner).chain(calls).filter(|location| is_of_program(location.body));
        let own = program.next()?;
        let mut hasher = FxHasher::default();
        [inner, own].into_iter().for_each(|location| hash_location(location, &mut hasher));
        let id = hasher.finish();
        program.take(CALLERS).for_each(|location| hash_location(location, &mut hasher));
        Some(Self { id, context: hasher.finish(), inner, own })
    }

    /// How promising a preemption is here. Most of `java.util.concurrent` is as good as atomic.
    pub fn weight(&self) -> f64 {
        match self.inner.method().class().package() {
            _ if self.inner == self.own => 1.0,
            "java/util/concurrent/atomic" => 1.0,
            "java/util/concurrent" | "java/util/concurrent/locks" | "java/lang" | "java/io" => 0.3,
            _ => 0.5,
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.inner == self.own {
            return self.own.fmt(out);
        }
        write!(out, "{}, under {}", self.inner, self.own)
    }
}
