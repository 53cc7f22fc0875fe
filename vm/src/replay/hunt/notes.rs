//! What a hostile schedule tells the hunt that has started the run.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// Something that a thread does, in words.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Place {
    /// The thread's name, in quotes.
    pub thread: String,
    /// Such as `writes Cart.total`.
    pub action: String,
    /// The method and the line, with the program's own caller if that is in the JDK. Empty at a thread's start.
    pub at: String,
}

/// Something that the schedule has done or found.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Note {
    /// The program's own code is about to run.
    Begun,
    /// Two threads have touched the same memory, one of them at this site.
    SharedSite(u64),
    /// A thread is held up before it does this.
    Preempted {
        /// Names the preemption, in every run with this seed.
        key: u64,
        /// What the thread was about to do.
        place: Place,
    },
    /// While a thread was held up, another has touched what it was about to.
    Overtaken {
        /// That of the preemption.
        key: u64,
        /// What the other thread has done.
        place: Place,
    },
    /// The thread of this name, in quotes, is the first to die of an exception.
    Uncaught(String),
    /// The program cannot go on.
    Deadlock,
}

type Observer = Box<dyn Fn(Note) + Send + Sync>;

static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// Only the first call counts.
pub fn observe(observer: Observer) {
    OBSERVER.get_or_init(|| observer);
}

pub fn tell(note: impl FnOnce() -> Note) {
    OBSERVER.get().inspect(|observer| observer(note()));
}
