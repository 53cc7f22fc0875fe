//! The interpreter's profile of a method body, and the body's compilation state.
//!
//! Counts come from samples and are updated without locks, so they are estimates.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::NodeId;
use crate::model::Class;

/// The receiver classes of one call that were met first, with their counts.
#[derive(Clone, Default)]
pub struct Receivers {
    pub classes: Vec<(&'static Class, u32)>,
    pub total: u32,
}

impl Receivers {
    const KEPT: usize = 6;

    fn add(&mut self, class: &'static Class, weight: u32) {
        // Older samples fade, so that start-up does not decide for ever.
        if self.total > 1 << 14 {
            self.total /= 2;
            self.classes.iter_mut().for_each(|(_, count)| *count /= 2);
        }
        self.total += weight;
        match self.classes.iter().position(|(seen, _)| *seen == class) {
            Some(index) => self.classes[index].1 += weight,
            None if self.classes.len() < Self::KEPT => self.classes.push((class, weight)),
            None => self.classes[Self::KEPT - 1] = (class, weight),
        }
        self.classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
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
    /// For each loop whose OSR compilation has been requested, the entry address once it is compiled.
    pub osr_entries: Mutex<FxHashMap<NodeId, Option<usize>>>,
    receivers: Mutex<FxHashMap<u16, Receivers>>,
}

impl Profile {
    pub fn add(counter: &AtomicU32, amount: u32) -> u32 {
        let sum = counter.load(Relaxed).saturating_add(amount);
        counter.store(sum, Relaxed);
        sum
    }

    pub fn saw_receiver(&self, bci: u16, class: &'static Class, weight: u32) {
        if let Some(mut receivers) = self.receivers.try_lock() {
            receivers.entry(bci).or_default().add(class, weight);
        }
    }

    /// Records a receiver class that compiled code has met but sampling missed. It gets enough weight for the next
    /// compilation to test for it.
    pub fn missed_receiver(&self, bci: u16, class: &'static Class) {
        let mut all = self.receivers.lock();
        let receivers = all.entry(bci).or_default();
        if receivers.classes.iter().all(|&(seen, _)| seen != class) {
            receivers.add(class, receivers.total / 3 + 1);
        }
    }

    pub fn forget_unloaded(&self) {
        for receivers in self.receivers.lock().values_mut() {
            receivers.classes.retain(|(class, _)| !class.is_unloaded());
        }
    }

    pub fn receivers(&self, bci: u16) -> Receivers {
        self.receivers.lock().get(&bci).cloned().unwrap_or_default()
    }
}
