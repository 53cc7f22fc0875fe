//! Monitors against JLS 17.1 and 17.2, while collections move their objects.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fastrand::Rng;

use super::{Notify, enter, exit, exit_all, is_held_by, notify, try_exit, wait};
use crate::heap::{Cause, Global};
use crate::testing::in_vm;
use crate::threads::Thread;
use crate::{heap, testing};

fn new_locks<const N: usize>(thread: &mut Thread) -> [Global; N] {
    std::array::from_fn(|_| {
        let object = testing::new_object_array(thread, 0);
        Global::new(thread, object)
    })
}

/// Runs `work` on so many threads at once, and gives each its number.
fn in_parallel(thread: &mut Thread, count: usize, work: impl Fn(&mut Thread, usize) + Sync) {
    thread.blocking(|| {
        std::thread::scope(|scope| {
            for number in 0..count {
                let work = &work;
                scope.spawn(move || testing::attached(|thread| work(thread, number)));
            }
        });
    });
}

#[test]
fn a_monitor_is_held_until_it_has_been_left_as_often_as_it_was_entered() {
    in_vm(|thread| {
        let objects = new_locks::<3>(thread).map(|lock| lock.handle(thread));
        let mut entries = [0_usize; 3];
        let mut random = Rng::with_seed(1);
        for _ in 0..3000 {
            let index = random.usize(..objects.len());
            match random.u8(..100) {
                0..45 => {
                    enter(thread, objects[index], None).unwrap();
                    entries[index] += 1;
                }
                45..98 => {
                    assert_eq!(try_exit(thread, objects[index].get(thread)), entries[index] > 0);
                    entries[index] = entries[index].saturating_sub(1);
                }
                98 => heap::collect_early(thread, Cause::Stress),
                _ => {
                    let all: usize = std::mem::take(&mut entries).iter().sum();
                    assert_eq!(exit_all(thread, thread.as_stopped(), None), all);
                }
            }
            let held = objects.map(|object| is_held_by(thread, object.get(thread)));
            assert_eq!(held, entries.map(|count| count > 0));
        }
        exit_all(thread, thread.as_stopped(), None);
    });
}

#[test]
fn only_one_thread_is_inside_a_contended_monitor() {
    const THREADS: usize = 4;
    const ROUNDS: usize = 400;
    in_vm(|thread| {
        let locks = new_locks::<2>(thread);
        let counts = [const { AtomicUsize::new(0) }; 2];
        in_parallel(thread, THREADS, |thread, number| {
            let mut random = Rng::with_seed(number as u64);
            for _ in 0..ROUNDS {
                let index = random.usize(..locks.len());
                let object = locks[index].handle(thread);
                enter(thread, object, None).unwrap();
                // Two threads in here would lose an increment.
                let before = counts[index].load(Relaxed);
                match random.u8(..100) {
                    0 => heap::collect_early(thread, Cause::Stress),
                    1..20 => thread.blocking(std::thread::yield_now),
                    _ => {}
                }
                counts[index].store(before + 1, Relaxed);
                exit(thread, object).unwrap();
            }
        });
        assert_eq!(counts[0].load(Relaxed) + counts[1].load(Relaxed), THREADS * ROUNDS);
    });
}

/// A lost notification, or a wait that keeps an inner entry, would leave the threads waiting.
#[test]
fn waiters_take_turns_and_get_every_entry_back() {
    const THREADS: usize = 3;
    const ROUNDS: usize = 150;
    in_vm(|thread| {
        let [lock] = new_locks(thread);
        let turn = AtomicUsize::new(0);
        in_parallel(thread, THREADS, |thread, number| {
            let object = lock.handle(thread);
            for round in 0..ROUNDS {
                let depth = 1 + round % 3;
                (0..depth).for_each(|_| enter(thread, object, None).unwrap());
                while turn.load(Relaxed) % THREADS != number {
                    wait(thread, object, None).unwrap();
                }
                if turn.fetch_add(1, Relaxed).is_multiple_of(50) {
                    heap::collect_early(thread, Cause::Stress);
                }
                notify(thread, object, Notify::All).unwrap();
                assert_eq!(exit_all(thread, thread.as_stopped(), None), depth);
            }
        });
        assert_eq!(turn.load(Relaxed), THREADS * ROUNDS);
    });
}

#[test]
fn a_wait_that_times_out_ends_inside_the_monitor() {
    in_vm(|thread| {
        let object = testing::new_object_array(thread, 0);
        enter(thread, object, None).unwrap();
        wait(thread, object, Some(Duration::from_nanos(1))).unwrap();
        assert!(is_held_by(thread, object.get(thread)));
        exit(thread, object).unwrap();
        assert_eq!(object.get(thread).lock_word().load(Relaxed), 0);
    });
}
