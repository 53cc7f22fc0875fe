//! The interpreter's profile of a method body, and the body's compilation state.
//!
//! Counts come from samples and are updated without locks, so they are estimates.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::NodeId;
use crate::model::{Body, Class, Method};

/// What one call has met most often, with the counts: its receivers' classes, or the methods that its handles lead to.
#[derive(Clone)]
pub struct Histogram<T> {
    /// The commonest first.
    pub counts: Vec<(T, u32)>,
    pub total: u32,
}

impl<T> Default for Histogram<T> {
    fn default() -> Self {
        Self { counts: Vec::new(), total: 0 }
    }
}

impl<T: PartialEq> Histogram<T> {
    const KEPT: usize = 6;

    fn add(&mut self, value: T, weight: u32) {
        // Older samples fade, so that start-up does not decide for ever.
        if self.total > 1 << 14 {
            self.total /= 2;
            self.counts.iter_mut().for_each(|(_, count)| *count /= 2);
        }
        self.total += weight;
        match self.counts.iter().position(|(seen, _)| *seen == value) {
            Some(index) => self.counts[index].1 += weight,
            None if self.counts.len() < Self::KEPT => self.counts.push((value, weight)),
            None => self.counts[Self::KEPT - 1] = (value, weight),
        }
        self.counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    }
}

#[derive(Default)]
struct SiteProfile {
    receivers: Histogram<&'static Class>,
    targets: Histogram<&'static Method>,
    has_thrown: bool,
}

/// The compilation state of the code that takes over a frame at one backward jump, or after one call.
#[derive(Default)]
pub struct OsrEntry {
    /// Zero if there is no code.
    address: AtomicUsize,
    returns: AtomicU32,
    is_requested: AtomicBool,
}

impl OsrEntry {
    #[inline]
    pub fn address(&self) -> Option<usize> {
        Some(self.address.load(Acquire)).filter(|&address| address != 0)
    }

    /// Counts a return to the call, and gives how many there have been.
    pub fn count_return(&self) -> u32 {
        Profile::add(&self.returns, 1)
    }

    /// True if the caller is the first, and so is to request the compilation.
    pub fn claim(&self) -> bool {
        !self.is_requested.load(Relaxed) && !self.is_requested.swap(true, Relaxed)
    }

    pub fn install(&self, address: usize) {
        self.address.store(address, Release);
    }

    pub fn reset(&self) {
        self.address.store(0, Relaxed);
        self.returns.store(0, Relaxed);
        self.is_requested.store(false, Relaxed);
    }
}

impl Body {
    #[inline]
    pub(crate) fn osr_entry(&self, node: NodeId) -> &OsrEntry {
        let entries = self.forms.profile.osr_entries.get_or_init(|| {
            let flow = self.flow().expect("a body that has run is analysed");
            flow.ids().map(|_| OsrEntry::default()).collect()
        });
        &entries[node.index()]
    }
}

#[derive(Default)]
pub struct Profile {
    pub calls: AtomicU32,
    /// Weighted calls and loop iterations. It is reset when uncommon traps make the code not entrant.
    pub hotness: AtomicU32,
    /// Whether its compilation has been asked for, or refused.
    pub is_requested: AtomicBool,
    /// How often uncommon traps have made its machine code not entrant.
    pub recompilations: AtomicU32,
    /// By node. Only a body that has had a hot loop or a thawed frame has them.
    osr_entries: OnceLock<Box<[OsrEntry]>>,
    /// By bytecode index.
    sites: Mutex<FxHashMap<u16, SiteProfile>>,
}

impl Profile {
    pub fn add(counter: &AtomicU32, amount: u32) -> u32 {
        let sum = counter.load(Relaxed).saturating_add(amount);
        counter.store(sum, Relaxed);
        sum
    }

    pub fn saw_receiver(&self, bci: u16, class: &'static Class, weight: u32) {
        if let Some(mut sites) = self.sites.try_lock() {
            sites.entry(bci).or_default().receivers.add(class, weight);
        }
    }

    /// Records where a method handle or a `MemberName` has led.
    pub fn saw_target(&self, bci: u16, method: &'static Method, weight: u32) {
        if let Some(mut sites) = self.sites.try_lock() {
            sites.entry(bci).or_default().targets.add(method, weight);
        }
    }

    /// Records a receiver class that compiled code has met but sampling missed. It gets enough weight for the next
    /// compilation to test for it.
    pub fn missed_receiver(&self, bci: u16, class: &'static Class) {
        let mut sites = self.sites.lock();
        let receivers = &mut sites.entry(bci).or_default().receivers;
        if receivers.counts.iter().all(|&(seen, _)| seen != class) {
            receivers.add(class, receivers.total / 3 + 1);
        }
    }

    pub fn saw_throw(&self, bci: u16) {
        if let Some(mut sites) = self.sites.try_lock() {
            sites.entry(bci).or_default().has_thrown = true;
        }
    }

    pub fn has_thrown(&self, bci: u16) -> bool {
        self.sites.lock().get(&bci).is_some_and(|site| site.has_thrown)
    }

    pub fn forget_unloaded(&self) {
        for site in self.sites.lock().values_mut() {
            site.receivers.counts.retain(|(class, _)| !class.is_unloaded());
            site.targets.counts.retain(|(method, _)| !method.class().is_unloaded());
        }
    }

    pub fn receivers(&self, bci: u16) -> Histogram<&'static Class> {
        self.sites.lock().get(&bci).map(|site| site.receivers.clone()).unwrap_or_default()
    }

    pub fn targets(&self, bci: u16) -> Histogram<&'static Method> {
        self.sites.lock().get(&bci).map(|site| site.targets.clone()).unwrap_or_default()
    }
}
