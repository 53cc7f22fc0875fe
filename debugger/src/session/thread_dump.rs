//! Thread dumps: each thread's state and the lock that it waits for, and the deadlocks among them.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use fathom_protocol::commands::{
    object_reference, reference_type, thread_group_reference, thread_reference, virtual_machine,
};
use fathom_protocol::{ThreadId, ThreadStatus, Value};

use super::is_jdk;
use crate::{Error, Place, Result, Session};

/// A program may have millions. More are fetched than listed, since some will have ended.
const MAX_VIRTUAL_THREADS: usize = 1000;
const SEARCHED_VIRTUAL_THREADS: i32 = 20_000;

/// How many threads a time-out names, and how far down their stacks it looks for the program.
const MAX_STUCK_THREADS: usize = 20;
const SEARCHED_FRAMES: i32 = 64;

/// The JDK's own threads wait all the time.
const JDK_GROUPS: [&str; 3] = ["system", "InnocuousThreadGroup", "CarrierThreads"];

pub(crate) struct ThreadDump {
    pub threads: Vec<DumpedThread>,
    /// Indices of threads that wait for each other in a cycle.
    pub deadlocks: Vec<Vec<usize>>,
    /// Whether there are more virtual threads than these.
    pub is_partial: bool,
}

pub(crate) struct DumpedThread {
    pub id: ThreadId,
    pub name: String,
    pub is_virtual: bool,
    pub state: &'static str,
    /// The lock's class.
    pub lock: Option<String>,
    /// The index of the thread that holds it.
    pub owner: Option<usize>,
}

impl Session {
    /// A running program is suspended meanwhile.
    pub(crate) async fn thread_dump(&mut self) -> Result<ThreadDump> {
        self.connection.send(virtual_machine::Suspend {}).await?;
        let dump = self.dump_suspended().await;
        self.connection.send(virtual_machine::Resume {}).await?;
        dump
    }

    /// A thread's name. A virtual thread that has none goes by its id, as in its `toString`.
    pub(crate) async fn thread_label(&mut self, thread: ThreadId) -> Result<String> {
        let name = self.thread_name(thread).await?;
        if !name.is_empty() || !self.is_virtual(thread).await? {
            return Ok(name);
        }
        Ok(match self.instance_field(thread.into(), "tid").await? {
            Value::Long(id) => format!("VirtualThread[#{id}]"),
            _ => name,
        })
    }

    /// Adds to a time-out's message where the program's threads are, and what holds them up.
    pub(crate) async fn explain(&mut self, error: &Error) -> String {
        // If the VM no longer answers, only the time-out is reported.
        let stuck = match error {
            Error::Timeout { .. } => self.stuck_threads().await.unwrap_or_default(),
            _ => String::new(),
        };
        format!("{error}{stuck}")
    }

    async fn stuck_threads(&mut self) -> Result<String> {
        self.connection.send(virtual_machine::Suspend {}).await?;
        let described = self.describe_suspended().await;
        self.connection.send(virtual_machine::Resume {}).await?;
        described
    }

    async fn describe_suspended(&mut self) -> Result<String> {
        let ThreadDump { threads, deadlocks, .. } = self.dump_suspended().await?;
        let mut order: Vec<_> = deadlocks.concat();
        for (index, thread) in threads.iter().enumerate() {
            order.extend(thread.owner.into_iter().flat_map(|owner| [index, owner]));
        }
        for (index, thread) in threads.iter().enumerate() {
            if thread.state != "ended" && !self.is_jdk_thread(thread).await? {
                order.push(index);
            }
        }
        let mut is_listed = vec![false; threads.len()];
        order.retain(|&index| !std::mem::replace(&mut is_listed[index], true));

        let mut text = String::new();
        for &index in order.iter().take(MAX_STUCK_THREADS) {
            let DumpedThread { id, name, state, lock, owner, .. } = &threads[index];
            text += &format!("\n  \"{name}\" is {state}");
            text.extend(lock.iter().map(|lock| format!(" on a {lock}")));
            text.extend(owner.map(|owner| format!(", held by \"{}\",", threads[owner].name)));
            text += &self.describe_position(*id).await?;
        }
        if let Some(more @ 1..) = order.len().checked_sub(MAX_STUCK_THREADS) {
            write!(text, "\n  … {more} more threads").expect("a string takes any text");
        }
        for cycle in deadlocks.iter().take(MAX_STUCK_THREADS) {
            let names = cycle
                .iter()
                .take(MAX_STUCK_THREADS)
                .map(|&index| format!("\"{}\"", threads[index].name));
            text += &format!("\n  deadlock: {}", names.collect::<Vec<_>>().join(" and "));
        }
        Ok(text)
    }

    async fn is_jdk_thread(&self, thread: &DumpedThread) -> Result<bool> {
        if thread.is_virtual {
            return Ok(false);
        }
        let group =
            self.connection.send(thread_reference::ThreadGroup { thread: thread.id }).await?;
        if group.is_null() {
            return Ok(true);
        }
        let name = self.connection.send(thread_group_reference::Name { group }).await?;
        Ok(JDK_GROUPS.contains(&name.as_str()))
    }

    /// The program's innermost frame, and the method that it has called.
    async fn describe_position(&mut self, thread: ThreadId) -> Result<String> {
        let count = self.connection.send(thread_reference::FrameCount { thread }).await?;
        if count == 0 {
            return Ok(String::new());
        }
        let frames =
            thread_reference::Frames { thread, start: 0, length: count.min(SEARCHED_FRAMES) };
        let mut library: Vec<Place> = Vec::new();
        for frame in self.connection.send(frames).await? {
            let place = self.place(frame.location).await?;
            if !is_jdk(&place.class) {
                let callee =
                    library.last().map(|callee| format!(", in {}.{}", callee.class, callee.method));
                return Ok(format!(" at {place}{}", callee.unwrap_or_default()));
            }
            library.push(place);
        }
        Ok(library.first().map(|place| format!(" at {place}")).unwrap_or_default())
    }

    async fn dump_suspended(&mut self) -> Result<ThreadDump> {
        let (mut all, is_partial) = self.all_threads().await?;
        let mut indices: HashMap<_, _> = all.iter().copied().zip(0..).collect();
        let mut threads = Vec::new();
        while let Some(&id) = all.get(threads.len()) {
            let state =
                match self.connection.send(thread_reference::Status { thread: id }).await?.status {
                    ThreadStatus::NotStarted => "new",
                    ThreadStatus::Zombie => "ended",
                    ThreadStatus::Running => "runnable",
                    ThreadStatus::Sleeping => "sleeping",
                    ThreadStatus::Monitor => "blocked",
                    ThreadStatus::Wait => "waiting",
                };
            let is_held_up = matches!(state, "blocked" | "waiting");
            let blocker = if is_held_up { self.blocker(id).await? } else { None };
            // An owner may be a thread that has ended, or a virtual one that was not listed.
            let owner = blocker.as_ref().and_then(|blocker| blocker.owner).map(|owner| {
                *indices.entry(owner).or_insert_with(|| {
                    all.push(owner);
                    all.len() - 1
                })
            });
            threads.push(DumpedThread {
                id,
                name: self.thread_label(id).await?,
                is_virtual: self.is_virtual(id).await?,
                state,
                lock: blocker.map(|blocker| blocker.lock),
                owner,
            });
        }
        let owners: Vec<_> = threads.iter().map(|thread| thread.owner).collect();
        Ok(ThreadDump { threads, deadlocks: cycles(&owners), is_partial })
    }

    /// The live threads, and whether that leaves some out. JDWP lists virtual threads only if the
    /// VM was started with an option for that, so they are looked for in the heap.
    pub(crate) async fn all_threads(&mut self) -> Result<(Vec<ThreadId>, bool)> {
        let mut all = self.connection.send(virtual_machine::AllThreads {}).await?;
        let mut found = Vec::new();
        for class in self.classes_named(VIRTUAL_THREAD).await? {
            let instances =
                reference_type::Instances { class: class.id, max: SEARCHED_VIRTUAL_THREADS };
            found.extend(self.connection.send(instances).await?.iter().map(|it| ThreadId(it.id.0)));
        }
        let mut is_partial = found.len() >= SEARCHED_VIRTUAL_THREADS as usize;
        let listed: HashSet<_> = all.iter().copied().collect();
        let current = self.stop.as_ref().map(|stop| stop.thread).filter(|thread| !thread.is_null());
        found.retain(|&thread| Some(thread) != current);
        let unlisted = current.into_iter().chain(found).filter(|thread| !listed.contains(thread));
        let asked: Vec<_> = unlisted
            .map(|thread| (thread, self.connection.send(thread_reference::Status { thread })))
            .collect();
        for (thread, status) in asked {
            let is_live = match status.await {
                Ok(state) => {
                    !matches!(state.status, ThreadStatus::NotStarted | ThreadStatus::Zombie)
                }
                // It has been collected.
                Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => false,
                Err(error) => return Err(error),
            };
            all.extend(is_live.then_some(thread));
        }
        is_partial |= all.len() > listed.len() + MAX_VIRTUAL_THREADS;
        all.truncate(listed.len() + MAX_VIRTUAL_THREADS);
        Ok((all, is_partial))
    }

    /// By its class, since JDWP 17 has no command for this.
    async fn is_virtual(&mut self, thread: ThreadId) -> Result<bool> {
        let class = object_reference::ReferenceType { object: thread.into() };
        let class = self.connection.send(class).await?.id;
        Ok(self.class(class).await?.name == VIRTUAL_THREAD)
    }
}

const VIRTUAL_THREAD: &str = "java.lang.VirtualThread";

/// The cycles in which each waits for the next, each from its lowest member.
fn cycles(waits_for: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut is_seen = vec![false; waits_for.len()];
    let mut cycles = Vec::new();
    for first in 0..waits_for.len() {
        let mut path = Vec::new();
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| !is_seen[index]) {
            is_seen[index] = true;
            path.push(index);
            next = waits_for[index];
        }
        if let Some(start) = path.iter().position(|&index| Some(index) == next) {
            let mut cycle = path.split_off(start);
            let lowest = (0..cycle.len()).min_by_key(|&at| cycle[at]).unwrap_or(0);
            cycle.rotate_left(lowest);
            cycles.push(cycle);
        }
    }
    cycles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_only_waits_for_a_cycle_is_not_in_it() {
        let waits_for = [Some(3), None, Some(3), Some(2), Some(1), Some(5)];
        assert_eq!(cycles(&waits_for), [vec![2, 3], vec![5]]);
    }
}
