//! The clock of recordings, which counts the work that bytecode does, and so is the same in every tier.
//!
//! A tick is a backward jump that is taken, or an entry to a method with two or more calls in it. So a thread
//! does little between two ticks. Running code only counts a budget down. The tick that takes it below zero
//! *expires* it: the thread then stops at a safepoint, at the jump's target or before the method's first
//! bytecode and its monitor, and is granted a new budget.

use std::cell::Cell;
use std::time::Duration;

use super::event::ThreadNumber;

/// The count of one OS thread. A virtual thread has its carrier's while it is mounted.
#[derive(Default)]
pub struct Ticks {
    budget: Cell<i64>,
    /// The total at which the budget is zero.
    limit: Cell<u64>,
    /// The total at the thread's last record.
    accounted: Cell<u64>,
    /// The total and the time at the last [`Self::grant_for`].
    timed: Cell<(u64, Duration)>,
    /// The thread's name in the log.
    pub(super) number: Cell<ThreadNumber>,
    /// Whether the thread is part of the run. While recording, that also means that it holds the baton.
    pub(super) is_logged: Cell<bool>,
}

impl Ticks {
    /// Where compiled code finds the budget.
    pub const BUDGET: usize = std::mem::offset_of!(Self, budget);

    /// The most that is granted at once. It bounds how long compiled loops keep a safepoint waiting.
    pub const QUANTUM: u64 = 100_000;

    /// Counts a tick. False if it has expired the budget.
    #[inline(always)]
    pub fn count(&self) -> bool {
        self.budget.set(self.budget.get() - 1);
        self.budget.get() >= 0
    }

    /// Whether the next tick expires the budget.
    #[inline(always)]
    pub fn is_exhausted(&self) -> bool {
        self.budget.get() <= 0
    }

    pub fn total(&self) -> u64 {
        self.limit.get().wrapping_add_signed(-self.budget.get())
    }

    /// Lets so many ticks pass. The one after those expires the budget.
    pub fn grant(&self, ticks: u64) {
        self.limit.set(self.total() + ticks);
        self.budget.set(ticks.cast_signed());
    }

    /// Lets at most so many more ticks pass.
    pub(super) fn limit_grant(&self, ticks: u64) {
        self.grant(ticks.min(self.budget.get().try_into().unwrap_or(0)));
    }

    /// Grants about as many ticks as fit in `span`, at the pace since the last such grant. A tick that copies a
    /// large array takes a million times as long as one that adds two numbers.
    pub(super) fn grant_for(&self, span: Duration, now: Duration) {
        const LEAST: u64 = 16;
        let (total, time) = self.timed.replace((self.total(), now));
        let ticks = (self.total() - total) as f64 * span.div_duration_f64(now - time);
        self.grant((ticks as u64).clamp(LEAST, Self::QUANTUM));
    }

    /// The ticks since the thread's last record.
    pub(super) fn unaccounted(&self) -> u64 {
        self.total() - self.accounted.get()
    }

    pub(super) fn take_unaccounted(&self) -> u64 {
        self.total() - self.accounted.replace(self.total())
    }

    pub fn swap(&self, other: &Ticks) {
        self.budget.swap(&other.budget);
        self.limit.swap(&other.limit);
        self.accounted.swap(&other.accounted);
        self.timed.swap(&other.timed);
        self.number.swap(&other.number);
        self.is_logged.swap(&other.is_logged);
    }
}
