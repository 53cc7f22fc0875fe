//! Thread dumps in HotSpot's format: every thread's state, stack and locks, and any deadlocks.
//!
//! Objects move, so a lock is named by its identity hash, which stays the same from dump to dump. Generating a
//! hash would change a recorded run, so recordings and replays print the address.

use std::sync::{Arc, OnceLock};

use crate::heap::{Handle, Obj, Reach};
use crate::instrument::visible_frames;
use crate::model::{Class, known};
use crate::platform::output;
use crate::runtime::strings;
use crate::stack::Location;
use crate::threads::{Blocker, JavaThread, Operation, Status, Stopped, Thread, deadlocks, fields};
use crate::{config, heap, threads};

static INTERCEPTOR: OnceLock<fn() -> bool> = OnceLock::new();

/// Which locks a thread dump lists.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DumpDetail {
    /// Monitors only.
    Monitors,
    /// Also the `java.util.concurrent` locks that each thread holds. Finding them walks the heap.
    Synchronisers,
}

/// Calls `interceptor` at each SIGQUIT. If it returns `true`, no thread dump is printed.
///
/// Only the first interceptor is kept.
pub fn intercept_dump_signal(interceptor: fn() -> bool) {
    INTERCEPTOR.get_or_init(|| interceptor);
}

/// Prints a thread dump, unless the interceptor takes the signal. Returns whether it printed one.
pub(crate) fn answer_dump_signal(thread: &mut Thread) -> bool {
    let is_taken = INTERCEPTOR.get().is_some_and(|takes| thread.blocking(takes));
    if !is_taken {
        let dump = thread_dump(thread, DumpDetail::Monitors);
        thread.blocking(|| output::print_line(&dump));
    }
    !is_taken
}

/// Runs no Java code, so it also works on a program that is suspended or deadlocked.
pub(crate) fn thread_dump(thread: &mut Thread, detail: DumpDetail) -> String {
    let mut synchronisers = Vec::new();
    if detail == DumpDetail::Synchronisers {
        heap::each_object(thread, Reach::Program, |current, object| {
            if deadlocks::synchroniser_owner(object).is_some() {
                synchronisers.push(current.handle(object));
            }
        });
    }
    let mode = config::properties().into_iter().rfind(|(key, _)| key == "java.vm.info");
    let mode = mode.map(|(_, value)| value).unwrap_or_default();
    threads::stop_the_world(thread, Operation::ThreadDump, |world| {
        let mut all = world.threads();
        all.retain(|each| !each.is_hidden() && each.object().is_some());
        let version = env!("CARGO_PKG_VERSION");
        let mut dump = Dump { current: world.current(), text: String::new() };
        dump.line(format!("Full thread dump Fathom 64-Bit VM ({version} {mode}):\n"));
        for &each in all.iter().filter(|each| !each.is_virtual()) {
            let place = |virtual_thread: Arc<JavaThread>| {
                all.binary_search_by_key(&virtual_thread.id(), |other| other.id()).ok()
            };
            dump.thread(each, each.mounted().and_then(place).map(|index| all[index]));
            if detail == DumpDetail::Synchronisers {
                dump.synchronisers(each, &synchronisers);
            }
        }
        dump.deadlocks(&all);
        dump.text
    })
}

struct Dump<'t> {
    current: &'t Thread,
    text: String,
}

impl Dump<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    /// A carrier's state line is left out, since it would be that of its virtual thread.
    fn thread(&mut self, stopped: Stopped, mounted: Option<Stopped>) {
        let Some((virtual_thread, object)) =
            mounted.and_then(|virtual_thread| Some((virtual_thread, virtual_thread.object()?)))
        else {
            self.heading(stopped, stopped.status());
            self.line(format!("   java.lang.Thread.State: {}", describe(stopped.status()).1));
            self.stack(stopped);
            return self.line("");
        };
        let number = object.get::<i64>(&known::THREAD_ID);
        self.heading(stopped, Status::Carrying);
        self.line(format!("   Carrying virtual thread #{number}"));
        self.stack(stopped);
        self.line(format!("   Mounted virtual thread #{number}"));
        self.stack(virtual_thread);
        self.line("");
    }

    fn heading(&mut self, stopped: Stopped, status: Status) {
        let Some(object) = stopped.object() else { return };
        let name = name(object);
        let number = object.get::<i64>(&known::THREAD_ID);
        let daemon = if fields::THREAD_DAEMON.get::<u8>(object) != 0 { " daemon" } else { "" };
        let priority: i32 = fields::THREAD_PRIORITY.get(object);
        let clock = stopped.statistics.cpu_clock.get();
        let (nanos, os_id) = clock.map_or((0, 0), |clock| (clock.nanos(), clock.os_thread_id()));
        let millis = nanos as f64 / 1e6;
        let id = stopped.id().0;
        let is_halted = stopped.suspend_count() > 0 && status == Status::Runnable;
        let activity = if is_halted { "at breakpoint" } else { describe(status).0 };
        self.line(format!(
            "{name} #{number}{daemon} prio={priority} cpu={millis:.2}ms tid={id:#018x} nid={os_id:#x} {activity}"
        ));
    }

    fn stack(&mut self, stopped: Stopped) {
        let current = self.current;
        let locks = stopped.context().locks.borrow();
        let mut awaited = deadlocks::awaited(current, &stopped).map(|(object, _)| object);
        let is_initialising = stopped.blocker() == Some(Blocker::ClassInitialisation);
        let mut class =
            stopped.awaited(current).filter(|_| is_initialising).and_then(Obj::as_class);
        for (frame, location) in visible_frames::frames(stopped) {
            self.line(format!("\tat {}", with_module(location)));
            if let Some(name) = class.take().map(Class::java_name) {
                self.line(format!("\t- waiting on the Class initialization monitor for {name}"));
            }
            if let Some(object) = awaited.take() {
                let is_own = locks.iter().any(|record| record.object(current) == object);
                let verb = match stopped.status() {
                    Status::Parked | Status::TimedParked => "parking to wait for ",
                    Status::Waiting | Status::TimedWaiting => "waiting on",
                    _ if is_own => "waiting to re-lock in wait()",
                    _ => "waiting to lock",
                };
                self.line(format!("\t- {verb} {}", self.lock(object)));
            }
            for record in locks.iter().rev().filter(|record| record.frame == Some(frame.key())) {
                self.line(format!("\t- locked {}", self.lock(record.object(current))));
            }
        }
    }

    fn synchronisers(&mut self, stopped: Stopped, all: &[Handle]) {
        let held: Vec<_> = all
            .iter()
            .map(|each| each.get(self.current))
            .filter(|&each| deadlocks::synchroniser_owner(each) == stopped.object())
            .map(|each| self.lock(each))
            .collect();
        let list = if held.is_empty() { "None".to_owned() } else { held.join("\n\t- ") };
        self.line(format!("   Locked ownable synchronizers:\n\t- {list}\n"));
    }

    fn deadlocks(&mut self, all: &[Stopped]) {
        let cycles = deadlocks::cycles(self.current, all, &[Blocker::MonitorEnter, Blocker::Park]);
        let name_of = |member: Stopped| member.object().map(name).unwrap_or_default();
        for cycle in &cycles {
            self.line(format!("Found one Java-level deadlock:\n{}", "=".repeat(29)));
            for &member in cycle {
                self.line(format!("{}:", name_of(member)));
                self.wait_in_cycle(member);
            }
            self.line("Java stack information for the threads listed above:");
            self.line("=".repeat(51));
            for &member in cycle {
                self.line(format!("{}:", name_of(member)));
                self.stack(member);
            }
            self.line("");
        }
        match cycles.len() {
            0 => {}
            1 => self.line("Found 1 deadlock.\n"),
            count => self.line(format!("Found {count} deadlocks.\n")),
        }
    }

    fn wait_in_cycle(&mut self, member: Stopped) {
        let Some((lock, Some(owner))) = deadlocks::awaited(self.current, &member) else { return };
        let id = self.id(lock);
        let class = lock.class().java_name();
        self.line(match member.status() {
            Status::Parked | Status::TimedParked => {
                format!("  waiting for ownable synchronizer {id}, (a {class}),")
            }
            _ => format!("  waiting to lock monitor {id} (object {id}, a {class}),"),
        });
        self.line(format!("  which is held by {}\n", name(owner)));
    }

    fn id(&self, object: Obj) -> String {
        if config::config().counts_ticks {
            return format!("{:#018x}", object.address());
        }
        format!("{:#018x}", object.identity_hash(self.current))
    }

    fn lock(&self, object: Obj) -> String {
        let mirrored = object.as_class().map(|class| format!(" for {}", class.java_name()));
        let class = object.class().java_name();
        format!("<{}> (a {class}{})", self.id(object), mirrored.unwrap_or_default())
    }
}

/// A virtual thread often has no name, and is then given by its number.
fn name(thread: Obj) -> String {
    let name = thread.get_ref(&known::THREAD_NAME).map(strings::to_rust).unwrap_or_default();
    match name.is_empty() && threads::is_virtual(thread) {
        true => format!("\"#{}\"", thread.get::<i64>(&known::THREAD_ID)),
        false => format!("\"{name}\""),
    }
}

/// As in `java.lang.Thread.run(java.base@17.0.9/Thread.java:840)`.
fn with_module(location: Location) -> String {
    let method = location.method();
    let mut text = location.to_string();
    let module = method.class().module();
    if let Some(name) = &module.name {
        let version = module.version.as_ref().map(|version| format!("@{version}"));
        let source = format!("{}.{}(", method.class().java_name(), method.name()).len();
        text.insert_str(source, &format!("{name}{}/", version.unwrap_or_default()));
    }
    text
}

/// The end of a thread's heading, and its `Thread.State`.
fn describe(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::New => ("initialized", "NEW"),
        Status::Runnable => ("runnable", "RUNNABLE"),
        Status::Sleeping => ("waiting on condition", "TIMED_WAITING (sleeping)"),
        Status::Waiting => ("in Object.wait()", "WAITING (on object monitor)"),
        Status::TimedWaiting => ("in Object.wait()", "TIMED_WAITING (on object monitor)"),
        Status::Parked => ("waiting on condition", "WAITING (parking)"),
        Status::TimedParked => ("waiting on condition", "TIMED_WAITING (parking)"),
        Status::Blocked => ("waiting for monitor entry", "BLOCKED (on object monitor)"),
        Status::Terminated => ("zombie", "TERMINATED"),
        Status::Carrying => ("waiting on condition", "WAITING"),
    }
}
