//! The baton: the lock that a thread must hold to run Java while the VM records.
//!
//! A thread that blocks, or whose time slice ends, *hands it over* to the thread that has waited longest. A thread
//! that calls C only *lends* it: it wakes nobody, so a short call costs no switch. In case the call is a long one,
//! the first waiter looks at intervals whether the baton is free.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

const POLL_INTERVAL: Duration = Duration::from_micros(200);

#[derive(Default)]
struct Waiter {
    wakeup: Condvar,
    has_baton: AtomicBool,
}

#[derive(Default)]
pub struct Baton {
    is_held: AtomicBool,
    /// Once set, every thread may run.
    is_abolished: AtomicBool,
    queue: Mutex<VecDeque<Arc<Waiter>>>,
    /// The queue's length, for those who do not lock it.
    waiters: AtomicUsize,
}

impl Baton {
    pub const fn new() -> Self {
        Self {
            is_held: AtomicBool::new(false),
            is_abolished: AtomicBool::new(false),
            queue: Mutex::new(VecDeque::new()),
            waiters: AtomicUsize::new(0),
        }
    }

    #[inline]
    pub fn try_take(&self) -> bool {
        self.is_held.compare_exchange(false, true, SeqCst, SeqCst).is_ok()
    }

    /// Call this in a safe state.
    pub fn take(&self) {
        let mut queue = self.queue.lock();
        if self.try_take() {
            return;
        }
        let own = Arc::<Waiter>::default();
        queue.push_back(own.clone());
        self.waiters.store(queue.len(), SeqCst);
        while !own.has_baton.load(SeqCst) && !self.is_abolished.load(SeqCst) {
            if !Arc::ptr_eq(&queue[0], &own) {
                own.wakeup.wait(&mut queue);
            } else if self.try_take() {
                self.give_to_first(&mut queue);
            } else {
                own.wakeup.wait_for(&mut queue, POLL_INTERVAL);
            }
        }
    }

    fn give_to_first(&self, queue: &mut VecDeque<Arc<Waiter>>) {
        let Some(first) = queue.pop_front() else { return self.lend() };
        self.waiters.store(queue.len(), SeqCst);
        first.has_baton.store(true, SeqCst);
        first.wakeup.notify_one();
        // The next one has to start polling.
        queue.front().inspect(|next| _ = next.wakeup.notify_one());
    }

    pub fn hand_over(&self) {
        self.give_to_first(&mut self.queue.lock());
    }

    #[inline]
    pub fn lend(&self) {
        self.is_held.store(false, std::sync::atomic::Ordering::Release);
    }

    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.waiters.load(SeqCst) != 0
    }

    pub fn abolish(&self) {
        let queue = self.queue.lock();
        self.is_abolished.store(true, SeqCst);
        queue.iter().for_each(|waiter| _ = waiter.wakeup.notify_one());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_thread_holds_it_at_a_time_however_it_is_passed_on() {
        let baton = Baton::new();
        let holders = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for seed in 0..4 {
                let (baton, holders) = (&baton, &holders);
                scope.spawn(move || {
                    let mut random = fastrand::Rng::with_seed(seed);
                    for _ in 0..2000 {
                        baton.take();
                        assert_eq!(holders.fetch_add(1, SeqCst), 0);
                        holders.fetch_sub(1, SeqCst);
                        if random.bool() { baton.lend() } else { baton.hand_over() }
                    }
                });
            }
        });
    }

    #[test]
    fn abolishing_it_lets_every_waiter_go() {
        let baton = Baton::new();
        assert!(baton.try_take());
        std::thread::scope(|scope| {
            let waiters = [(); 3].map(|()| scope.spawn(|| baton.take()));
            while baton.waiters.load(SeqCst) < waiters.len() {
                std::thread::yield_now();
            }
            assert!(waiters.iter().all(|waiter| !waiter.is_finished()));
            baton.abolish();
        });
    }
}
