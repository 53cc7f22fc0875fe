//! What is logged, where, and how each line begins.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A kind of message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TagSet {
    /// Each collection.
    Gc,
    /// Each class that is loaded.
    ClassLoad,
    /// Each class that is unloaded.
    ClassUnload,
    /// Each time that the world is stopped.
    Safepoint,
    /// Each exception that reaches a Java frame.
    Exceptions,
    /// Each native method that is bound.
    Jni,
}

impl TagSet {
    /// Every tag set.
    pub const ALL: [Self; 6] = [
        Self::Gc,
        Self::ClassLoad,
        Self::ClassUnload,
        Self::Safepoint,
        Self::Exceptions,
        Self::Jni,
    ];

    /// Its tags, as `-Xlog` names them.
    pub fn tags(self) -> &'static [&'static str] {
        match self {
            Self::Gc => &["gc"],
            Self::ClassLoad => &["class", "load"],
            Self::ClassUnload => &["class", "unload"],
            Self::Safepoint => &["safepoint"],
            Self::Exceptions => &["exceptions"],
            Self::Jni => &["jni", "resolve"],
        }
    }

    /// The level of its messages, as `-Xlog` names it.
    pub fn level(self) -> &'static str {
        if self == Self::Jni { "debug" } else { "info" }
    }
}

/// Where a log goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Output {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
    /// In the name, `%p` stands for the process id and `%t` for the time of the start.
    File(String),
}

/// A part in brackets at the start of a line. They are printed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Decorator {
    /// The local date and time.
    Time,
    /// The date and time in UTC.
    UtcTime,
    /// Seconds since the VM's start.
    Uptime,
    /// Milliseconds since the epoch.
    TimeMillis,
    /// Milliseconds since the VM's start.
    UptimeMillis,
    /// The monotonic clock.
    TimeNanos,
    /// Nanoseconds since the VM's start.
    UptimeNanos,
    /// The machine's name.
    Hostname,
    /// The process's id.
    Pid,
    /// The kernel's id of the thread.
    Tid,
    /// The tag set's level.
    Level,
    /// The tag set's tags.
    Tags,
}

/// One output, and what it gets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    /// Where it goes.
    pub output: Output,
    /// What it gets.
    pub tag_sets: BTreeSet<TagSet>,
    /// How its lines begin.
    pub decorators: BTreeSet<Decorator>,
    /// How many earlier files are kept. With zero, the file is never rotated, and is emptied at the start.
    pub file_count: u32,
    /// In bytes: the size at which a file is rotated. With zero, it is rotated only at the start.
    pub file_size: u64,
}

impl Log {
    /// One that gets nothing yet, with HotSpot's defaults.
    pub fn to(output: Output) -> Self {
        Self {
            output,
            tag_sets: BTreeSet::new(),
            decorators: [Decorator::Uptime, Decorator::Level, Decorator::Tags].into(),
            file_count: 5,
            file_size: 20 << 20,
        }
    }
}
