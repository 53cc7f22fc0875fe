//! Samples of the threads that are using a processor, or waiting for one.
//!
//! The sampler is not one of the VM's threads, so it goes on through a collection, which then shows in the profile.

use std::iter::successors;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::jni::stack_sample::{SampledFrame, StackSample};
use crate::model::table;
use crate::platform::sys;
use crate::threads::{self, JavaThread, State, ThreadId};

/// The names are forgotten when there are this many, since those of unloaded classes are never used again.
const MOST_NAMES: usize = 1 << 18;

/// Takes samples of all running threads, with no bias towards safepoints. Use it on a thread that is not attached to the VM.
pub struct Sampler {
    room: StackSample,
    names: FxHashMap<SampledFrame, Option<Arc<str>>>,
    /// The processor time of each thread that was outside the VM at the last round.
    times: FxHashMap<ThreadId, i64>,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { room: StackSample::new(), names: FxHashMap::default(), times: FxHashMap::default() }
    }
}

impl Sampler {
    /// The stack of each running thread, as the names of its functions, outermost first.
    pub fn sample(&mut self) -> Vec<Vec<Arc<str>>> {
        let earlier_times = std::mem::take(&mut self.times);
        let mut stacks = Vec::new();
        for thread in threads::platform_threads() {
            if let Some(os_thread) = self.running_os_thread(&thread, &earlier_times) {
                stacks.extend(self.room.take(&thread, os_thread).map(|frames| (frames, os_thread)));
            }
        }
        if self.names.len() > MOST_NAMES {
            self.names.clear();
        }
        let mut name = |frame| self.names.entry(frame).or_insert_with(|| name(frame)).clone();
        let named = |(frames, os_thread): (Vec<_>, _)| match frames[..] {
            [SampledFrame::Vm] => {
                vec![format!("[VM thread {}]", sys::thread_name(os_thread)).into()]
            }
            _ => frames.into_iter().rev().filter_map(&mut name).collect(),
        };
        stacks.into_iter().map(named).collect()
    }

    fn running_os_thread(
        &mut self,
        thread: &Arc<JavaThread>,
        earlier_times: &FxHashMap<ThreadId, i64>,
    ) -> Option<i32> {
        let clock = thread.statistics.cpu_clock.get()?;
        let innermost = successors(Some(thread.clone()), |each| each.mounted()).last()?;
        let is_running = match innermost.state() {
            State::Java | State::Vm => true,
            // The compiler's back end is the only work that is done in this state.
            State::Blocked if !thread.is_hidden() => false,
            State::Blocked | State::Native => {
                // The clock is cheaper to read than the kernel's state, and rules out the idle threads.
                let time = clock.nanos();
                self.times.insert(thread.id(), time);
                earlier_times.get(&thread.id()) != Some(&time)
                    && !sys::is_asleep(clock.os_thread_id())
            }
        };
        is_running.then(|| clock.os_thread_id())
    }
}

fn name(frame: SampledFrame) -> Option<Arc<str>> {
    let name = match frame {
        SampledFrame::Method(key) => table::with_class(key.class, |class| {
            let method = class.method_at(key.index as usize)?;
            Some(format!("{}.{}", class.java_name(), method.name()))
        })??,
        SampledFrame::C(code) => code.function_name()?,
        SampledFrame::Break(_) => return None,
        SampledFrame::Vm => "[VM]".into(),
        SampledFrame::Truncated => "[truncated]".into(),
    };
    Some(name.into())
}
