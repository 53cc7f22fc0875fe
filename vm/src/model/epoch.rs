//! Time as redefinitions count it, so that old code can see classes as they were when it was current.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

static NOW: AtomicU32 = AtomicU32::new(0);

/// The time between two redefinitions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Epoch(u32);

impl Epoch {
    /// Lasts until the first redefinition.
    pub const FIRST: Self = Self(0);

    #[inline]
    pub fn now() -> Self {
        Self(NOW.load(Relaxed))
    }

    /// The world must be stopped.
    pub fn advance() {
        NOW.fetch_add(1, Relaxed);
    }
}

/// The epochs in which a member is declared, or a version of a class is the current one.
pub struct Lifetime {
    first: Epoch,
    last: AtomicU32,
}

impl Lifetime {
    const OPEN: u32 = u32::MAX;

    pub fn starting(first: Epoch) -> Self {
        Self { first, last: AtomicU32::new(Self::OPEN) }
    }

    pub fn first(&self) -> Epoch {
        self.first
    }

    /// `None` while it lasts.
    #[inline]
    pub fn last(&self) -> Option<Epoch> {
        Some(self.last.load(Relaxed)).filter(|&last| last != Self::OPEN).map(Epoch)
    }

    pub fn covers(&self, epoch: Epoch) -> bool {
        self.first <= epoch && self.last().is_none_or(|last| epoch <= last)
    }

    /// Ends it with the epoch that has just passed.
    pub(super) fn end(&self) {
        self.last.store(Epoch::now().0 - 1, Relaxed);
    }

    pub(super) fn reopen(&self) {
        self.last.store(Self::OPEN, Relaxed);
    }
}
