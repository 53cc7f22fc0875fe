//! The pieces of a young collection's work, and the pool through which its workers share them.
//!
//! Each worker keeps its own tasks, and gives some to the pool only when another is idle. The work is done when all
//! are idle and the pool is empty.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{hint, thread};

use parking_lot::Mutex;

/// References that may have to be updated.
pub enum Task {
    /// In a row of copies.
    Objects(Range<usize>),
    /// In a part of an array.
    Elements(Range<usize>),
    Slots(Vec<usize>),
}

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    /// Whether a worker is idle and the pool is empty.
    is_hungry: AtomicBool,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    /// How many workers have tasks, or may find some.
    busy: usize,
}

impl Pool {
    /// Counts the caller as busy until it calls [`Pool::wait_for_tasks`].
    pub fn join(&self) {
        self.state.lock().busy += 1;
    }

    /// Takes half of a worker's tasks, if another worker needs them.
    #[inline]
    pub fn share(&self, tasks: &mut VecDeque<Task>) {
        if !tasks.is_empty() && self.is_hungry.load(Relaxed) {
            let mut state = self.state.lock();
            state.tasks.extend(tasks.drain(tasks.len() / 2..));
            self.is_hungry.store(false, Relaxed);
        }
    }

    /// For a worker that has run out of tasks. `None` if all have.
    pub fn wait_for_tasks(&self) -> Option<VecDeque<Task>> {
        self.state.lock().busy -= 1;
        for round in 0_u32.. {
            let mut state = self.state.lock();
            if !state.tasks.is_empty() {
                state.busy += 1;
                return Some(std::mem::take(&mut state.tasks));
            }
            if state.busy == 0 {
                break;
            }
            self.is_hungry.store(true, Relaxed);
            drop(state);
            back_off(round);
        }
        None
    }
}

/// Tasks take microseconds, so nobody signals a new one. But a long list leaves all but one worker idle for long.
fn back_off(round: u32) {
    match round {
        ..16 => (0..32).for_each(|_| hint::spin_loop()),
        16..256 => thread::yield_now(),
        _ => thread::sleep(Duration::from_micros(100)),
    }
}
