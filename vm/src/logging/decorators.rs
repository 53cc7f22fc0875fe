//! The parts in brackets that a line of a log begins with.

use std::collections::BTreeSet;

use chrono::{Local, Utc};

use crate::config::{Decorator, TagSet};
use crate::platform::{clock, sys};

const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%.3f%z";

/// With the blank that follows it, unless it is empty.
pub fn prefix(decorators: &BTreeSet<Decorator>, tag_set: TagSet) -> String {
    let part = |&decorator: &Decorator| format!("[{}]", text(decorator, tag_set));
    let blank = (!decorators.is_empty()).then(|| " ".to_owned());
    decorators.iter().map(part).chain(blank).collect()
}

fn text(decorator: Decorator, tag_set: TagSet) -> String {
    match decorator {
        Decorator::Time => Local::now().format(TIME_FORMAT).to_string(),
        Decorator::UtcTime => Utc::now().format(TIME_FORMAT).to_string(),
        Decorator::Uptime => format!("{:.3}s", clock::uptime().as_secs_f64()),
        Decorator::TimeMillis => format!("{}ms", clock::epoch_millis()),
        Decorator::UptimeMillis => format!("{}ms", clock::uptime().as_millis()),
        Decorator::TimeNanos => format!("{}ns", clock::monotonic_nanos()),
        Decorator::UptimeNanos => format!("{}ns", clock::uptime().as_nanos()),
        Decorator::Hostname => rustix::system::uname().nodename().to_string_lossy().into_owned(),
        Decorator::Pid => std::process::id().to_string(),
        Decorator::Tid => sys::os_thread_id().to_string(),
        Decorator::Level => tag_set.level().to_owned(),
        Decorator::Tags => tag_set.tags().join(","),
    }
}
