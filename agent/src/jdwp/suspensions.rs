//! The suspend counts that one debugger has put on the program's threads.
//!
//! They are kept apart from the VM's counts, to which other tools add, so that a debugger sees and undoes
//! only its own. Records are made lazily: a thread gets its record, and with it the VM-wide count, when
//! it is first looked at, which is at the latest when it starts.

use std::collections::BTreeMap;
use std::sync::Arc;

use fathom_protocol::SuspendPolicy;
use fathom_vm::tool::inspect::{self, Pinnable};
use fathom_vm::tool::replay::ObjectName;
use fathom_vm::tool::{self, Handle, JavaThread, Thread, ThreadId, Weak};
use serde::{Deserialize, Serialize};

/// Records are pruned each time that they have doubled, from this number on.
const FIRST_PRUNING: usize = 64;

/// One stop of one thread. Frame ids carry it, and so go stale when the thread runs.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct Generation(pub u32);

#[derive(Default)]
pub struct Suspensions {
    /// While it is above zero, no object that has an id is collected.
    vm_count: u32,
    records: BTreeMap<ThreadId, Record>,
    dormant: Vec<Dormant>,
    /// The threads that may still be on their way to a stop.
    unsettled: BTreeMap<ThreadId, Arc<JavaThread>>,
    /// How many records the last pruning left.
    size_after_pruning: usize,
    last_generation: Generation,
    is_closed: bool,
}

/// The counts, as they carry over to another process of a replay.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedCounts {
    vm_count: u32,
    /// The threads whose counts differ from that.
    threads: Vec<(ObjectName, u32)>,
    last_generation: u32,
}

/// A `java.lang.Thread` that the debugger has suspended before its start or after its end.
struct Dormant {
    object: Weak,
    /// Its count minus the VM-wide count, which every thread gets when it starts.
    surplus: i32,
}

struct Record {
    thread: Arc<JavaThread>,
    count: u32,
    /// Given out when a frame id is first needed.
    generation: Option<Generation>,
    /// Whether an event of its own stopped the thread, which lets it invoke.
    is_at_event: bool,
}

impl Record {
    fn suspend(&mut self, unsettled: &mut BTreeMap<ThreadId, Arc<JavaThread>>) {
        if self.count == 0 {
            unsettled.insert(self.thread.id(), self.thread.clone());
        }
        self.count += 1;
        self.thread.suspend();
    }

    fn resume(&mut self) {
        if self.count == 0 {
            return;
        }
        self.count -= 1;
        if self.count == 0 {
            self.generation = None;
            self.is_at_event = false;
        }
        self.thread.resume();
    }
}

impl Suspensions {
    fn record(&mut self, thread: &Thread, target: &Arc<JavaThread>) -> &mut Record {
        if self.records.len() > 2 * self.size_after_pruning + FIRST_PRUNING {
            self.prune();
        }
        self.find_or_add(thread, target)
    }

    fn find_or_add(&mut self, thread: &Thread, target: &Arc<JavaThread>) -> &mut Record {
        let is_target = |dormant: &mut Dormant| {
            inspect::thread_object(thread, target).is_some_and(|own| dormant.object.is(thread, own))
        };
        let mut owed: i32 = self.dormant.extract_if(.., is_target).map(|each| each.surplus).sum();
        let record = self.records.entry(target.id()).or_insert_with(|| {
            owed = owed.saturating_add_unsigned(self.vm_count);
            Record { thread: target.clone(), count: 0, generation: None, is_at_event: false }
        });
        (0..owed).for_each(|_| record.suspend(&mut self.unsettled));
        (owed..0).for_each(|_| record.resume());
        record
    }

    /// It must not prune: a record that it has just made has no count yet.
    fn record_all(&mut self, thread: &Thread) {
        for target in tool::threads(thread).iter().filter(|target| !target.is_hidden()) {
            self.find_or_add(thread, target);
        }
    }

    /// Drops the records with a count of zero, unless the VM is suspended and their thread is alive.
    fn prune(&mut self) {
        self.records
            .retain(|_, record| record.count > 0 || self.vm_count > 0 && record.thread.is_alive());
        self.size_after_pruning = self.records.len();
        self.dormant
            .retain(|each| (self.vm_count > 0 || each.surplus > 0) && !each.object.is_collected());
    }

    pub fn count(&mut self, thread: &Thread, target: &Arc<JavaThread>) -> u32 {
        if self.vm_count == 0 && self.dormant.is_empty() {
            return self.records.get(&target.id()).map_or(0, |record| record.count);
        }
        let count = self.record(thread, target).count;
        if count == 0 && self.vm_count == 0 {
            self.records.remove(&target.id());
        }
        count
    }

    pub fn suspend(&mut self, thread: &Thread, target: &Arc<JavaThread>) {
        self.record(thread, target);
        if let Some(record) = self.records.get_mut(&target.id()) {
            record.suspend(&mut self.unsettled);
        }
    }

    pub fn resume(&mut self, thread: &Thread, target: &Arc<JavaThread>) {
        let record = self.record(thread, target);
        record.resume();
        if record.count == 0 && self.vm_count == 0 {
            self.records.remove(&target.id());
        }
    }

    pub fn suspend_all(&mut self, thread: &Thread) {
        self.record_all(thread);
        if self.vm_count == 0 {
            Pinnable::pin_all(thread);
        }
        self.vm_count += 1;
        self.records.values_mut().for_each(|record| record.suspend(&mut self.unsettled));
    }

    pub fn resume_all(&mut self, thread: &Thread) {
        self.record_all(thread);
        match self.vm_count {
            0 => self.dormant.iter_mut().for_each(|each| each.surplus -= 1),
            1 => Pinnable::unpin_all(thread),
            _ => {}
        }
        self.vm_count = self.vm_count.saturating_sub(1);
        // No count goes below zero.
        let lowest = 0_i32.saturating_sub_unsigned(self.vm_count);
        self.dormant.iter_mut().for_each(|each| each.surplus = each.surplus.max(lowest));
        self.records.values_mut().for_each(Record::resume);
        self.prune();
    }

    /// Suspends what an event or a finished invoke on the calling thread asks for.
    pub fn apply(&mut self, thread: &Thread, policy: SuspendPolicy, is_at_event: bool) {
        match policy {
            SuspendPolicy::None => return,
            SuspendPolicy::EventThread => self.suspend(thread, &thread.shared()),
            SuspendPolicy::All => self.suspend_all(thread),
        }
        if let Some(record) = self.records.get_mut(&thread.id()) {
            record.is_at_event = is_at_event;
        }
    }

    /// The count of a thread that is not alive. It takes effect if the thread starts.
    pub fn dormant_count(&self, thread: &Thread, object: Handle) -> u32 {
        let found = self.dormant.iter().find(|each| each.object.is(thread, object));
        match found {
            Some(each) => self.vm_count.saturating_add_signed(each.surplus),
            None if inspect::awaits_first_run(thread, object) == Ok(true) => self.vm_count,
            None => 0,
        }
    }

    pub fn suspend_dormant(&mut self, thread: &Thread, object: Handle) {
        match self.dormant.iter_mut().find(|each| each.object.is(thread, object)) {
            Some(each) => each.surplus = each.surplus.saturating_add(1),
            None => self.dormant.push(Dormant { object: Weak::new(thread, object), surplus: 1 }),
        }
    }

    pub fn resume_dormant(&mut self, thread: &Thread, object: Handle) {
        if self.dormant_count(thread, object) == 0 {
            return;
        }
        match self.dormant.iter_mut().find(|each| each.object.is(thread, object)) {
            Some(each) => each.surplus -= 1,
            None => self.dormant.push(Dormant { object: Weak::new(thread, object), surplus: -1 }),
        }
        self.prune();
    }

    pub fn is_at_event(&self, target: &JavaThread) -> bool {
        self.records.get(&target.id()).is_some_and(|record| record.is_at_event)
    }

    /// The stop that the thread is in, if it is suspended.
    pub fn generation(&mut self, thread: &Thread, target: &Arc<JavaThread>) -> Option<Generation> {
        if self.count(thread, target) == 0 {
            return None;
        }
        Some(*self.records.get_mut(&target.id())?.generation.get_or_insert_with(|| {
            self.last_generation.0 = self.last_generation.0.wrapping_add(1).max(1);
            self.last_generation
        }))
    }

    /// Makes the thread's frame ids stale, though it stays suspended.
    pub fn forget_frames(&mut self, target: &JavaThread) {
        if let Some(record) = self.records.get_mut(&target.id()) {
            record.generation = None;
        }
    }

    /// The threads that have been suspended since the last call, and may still be on their way to a stop.
    pub fn take_unsettled(&mut self) -> Vec<Arc<JavaThread>> {
        std::mem::take(&mut self.unsettled).into_values().collect()
    }

    pub fn save(&self, thread: &Thread) -> SavedCounts {
        let apart = self.records.values().filter(|record| record.count != self.vm_count);
        let named = |record: &Record| {
            Some((
                ObjectName::of(thread, inspect::thread_object(thread, &record.thread)?)?,
                record.count,
            ))
        };
        SavedCounts {
            vm_count: self.vm_count,
            threads: apart.filter_map(named).collect(),
            last_generation: self.last_generation.0,
        }
    }

    /// Suspends what was suspended, and in any case the calling thread, which is then at an event.
    pub fn restore(&mut self, thread: &Thread, saved: &SavedCounts) {
        self.last_generation = Generation(saved.last_generation);
        (0..saved.vm_count).for_each(|_| self.suspend_all(thread));
        for &(name, count) in &saved.threads {
            let target =
                name.find(thread).and_then(|object| inspect::live_thread(thread, object).ok()?);
            let Some(target) = target else { continue };
            (saved.vm_count..count).for_each(|_| self.suspend(thread, &target));
            (count..saved.vm_count).for_each(|_| self.resume(thread, &target));
        }
        let own = thread.shared();
        if self.count(thread, &own) == 0 {
            self.suspend(thread, &own);
        }
        self.record(thread, &own).is_at_event = true;
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Undoes every suspension, for good.
    pub fn close(&mut self, thread: &Thread) {
        if self.vm_count > 0 {
            Pinnable::unpin_all(thread);
        }
        for record in self.records.values_mut() {
            (0..record.count).for_each(|_| record.resume());
        }
        *self = Self { is_closed: true, ..Self::default() };
    }
}
