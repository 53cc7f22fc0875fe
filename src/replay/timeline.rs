//! `fathom replay --timeline`: the run in Chrome's trace format, which Perfetto opens.
//!
//! Entries are written as the replay goes. Their times are those of the last switch or tick in the log.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fathom_debugger::Status;
use fathom_debugger::protocol::Moment;
use fathom_vm::tool::replay::{self, Activity};
use fathom_vm::tool::{
    Blocker, Event, Handle, Hit, Hook, Interest, Key, MonitorChange, Thread, ThreadId, Tool,
    inspect,
};
use fathom_vm::{Vm, error_line};
use serde_json::{Value, json};

/// The most characters of one write that an entry shows.
const LONGEST_TEXT: usize = 1000;

struct Timeline {
    out: BufWriter<File>,
    tracks: HashMap<ThreadId, Track>,
    now: Option<Instant>,
    /// What precedes the next entry.
    separator: &'static str,
    error: Option<io::Error>,
}

/// A moment, and how long the recorded run had taken by then.
#[derive(Clone, Copy)]
struct Instant {
    moment: Moment,
    elapsed: Duration,
}

impl Instant {
    fn of(thread: &Thread) -> Self {
        let replay::Moment { time, path } = replay::moment(thread);
        Self { moment: Moment { time, path }, elapsed: replay::elapsed() }
    }
}

/// One thread, and what it has been doing.
struct Track {
    name: String,
    activity: Option<(String, Instant)>,
}

struct Recorder(Mutex<Timeline>);

pub fn start(file: File, vm: &mut Vm) {
    let timeline = Timeline {
        out: BufWriter::new(file),
        tracks: HashMap::new(),
        now: None,
        separator: "[\n",
        error: None,
    };
    let recorder = Arc::new(Recorder(Mutex::new(timeline)));
    let tool = Tool::new(recorder.clone());
    let thread = vm.thread();
    for (key, interest) in [(Key(1), Interest::Monitor), (Key(2), Interest::ExceptionThrow)] {
        tool.watch(thread, key, interest).expect("these interests name nothing that could be gone");
    }
    recorder.timeline().begin(thread, "running".to_owned());
    replay::observe(thread.access(), move |thread, activity| {
        recorder.timeline().note(thread, activity)
    });
}

impl Recorder {
    fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.0.lock().expect("a panic ends the VM")
    }
}

impl Hook for Recorder {
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        let class_of = |object: Handle| object.class(thread).source_name();
        for hit in hits {
            let (category, name, details) = match hit.event {
                Event::ExceptionThrow { location, exception, catch } => {
                    let caught = catch.map(|catch| catch.to_string());
                    (
                        "exception",
                        class_of(exception),
                        json!({"thrown": location.to_string(), "caught": caught}),
                    )
                }
                Event::Monitor { location, object, change: MonitorChange::ContendedEntered } => {
                    let place = location.map(|location| location.to_string());
                    (
                        "lock",
                        format!("takes over the lock of a {}", class_of(object)),
                        json!({"at": place}),
                    )
                }
                _ => continue,
            };
            self.timeline().instant(thread, category, &name, details);
        }
    }
}

impl Timeline {
    fn note(&mut self, thread: Option<&Thread>, activity: Activity) {
        match (thread, activity) {
            (Some(thread), Activity::Resumes) => self.begin(thread, "running".to_owned()),
            (Some(thread), Activity::Pauses(blocker, method)) => {
                let name = match (blocker, method) {
                    (Some(Blocker::MonitorEnter), _) => "waits for a lock".to_owned(),
                    (Some(Blocker::ClassInitialisation), _) => "waits for a class".to_owned(),
                    (_, Some(method)) => {
                        format!("in {}.{}", method.class().source_name(), method.name())
                    }
                    (Some(_), None) => "waits".to_owned(),
                    (None, None) => "paused".to_owned(),
                };
                self.begin(thread, name);
            }
            (Some(thread), Activity::Prints(descriptor, bytes)) => {
                let text: String =
                    String::from_utf8_lossy(bytes).chars().take(LONGEST_TEXT).collect();
                let stream = if descriptor == 1 { "stdout" } else { "stderr" };
                self.instant(thread, "output", stream, json!({"text": text}));
            }
            _ => self.finish(),
        }
    }

    fn write(&mut self, entry: Value) {
        let separator = std::mem::replace(&mut self.separator, ",\n");
        self.error = self.error.take().or_else(|| write!(self.out, "{separator}{entry}").err());
    }

    /// Notes the time and the thread's name.
    fn track(&mut self, thread: &Thread) -> (&mut Track, Instant) {
        let now = *self.now.insert(Instant::of(thread));
        let track =
            self.tracks.entry(thread.id()).or_insert(Track { name: String::new(), activity: None });
        if let Some(name) =
            thread.object().and_then(|object| inspect::thread_name(thread, object).ok())
        {
            track.name = name;
        }
        (track, now)
    }

    fn begin(&mut self, thread: &Thread, name: String) {
        let has_ended = !thread.is_alive();
        let (track, now) = self.track(thread);
        let previous = std::mem::replace(&mut track.activity, (!has_ended).then_some((name, now)));
        self.end(thread.id(), previous);
    }

    fn end(&mut self, thread: ThreadId, activity: Option<(String, Instant)>) {
        let Some(((name, since), now)) = activity.zip(self.now) else { return };
        self.write(json!({
            "ph": "X", "cat": "thread", "name": name, "pid": 1, "tid": thread.0,
            "ts": since.elapsed.as_micros() as u64, "dur": (now.elapsed - since.elapsed).as_micros() as u64,
            "args": {"moment": since.moment.to_string()},
        }));
    }

    fn instant(&mut self, thread: &Thread, category: &str, name: &str, mut details: Value) {
        let (_, now) = self.track(thread);
        details["moment"] = now.moment.to_string().into();
        self.write(json!({
            "ph": "i", "s": "t", "cat": category, "name": name, "pid": 1, "tid": thread.id().0,
            "ts": now.elapsed.as_micros() as u64, "args": details,
        }));
    }

    fn finish(&mut self) {
        for (id, Track { name, activity }) in std::mem::take(&mut self.tracks) {
            self.end(id, activity);
            self.write(json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": id.0, "args": {"name": name}}));
        }
        let closed = writeln!(self.out, "\n]").and_then(|()| self.out.flush());
        if let Some(error) = self.error.take().or(closed.err()) {
            error_line!("fathom replay: the timeline cannot be written: {error}");
            std::process::exit(Status::Target as i32);
        }
    }
}
