//! What the adapter is to give up. The thread that reads messages notes it here, since the adapter may be busy.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dapts::Request;
use parking_lot::Mutex;

use super::editor::PROGRESS_ID;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A request that interrupts whatever comes before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgent {
    Pause,
    Restart,
    Terminate,
    /// Also the end of the input.
    Disconnect,
}

impl Urgent {
    fn of(request: &Request) -> Option<Self> {
        match request.command.as_str() {
            "pause" => Some(Self::Pause),
            "restart" => Some(Self::Restart),
            "terminate" => Some(Self::Terminate),
            "disconnect" => Some(Self::Disconnect),
            _ => None,
        }
    }
}

/// Whether a request matters even though the run is about to end.
fn outlasts_run(request: &Request) -> bool {
    ["initialize", "launch", "attach", "cancel", "terminate", "disconnect"]
        .contains(&request.command.as_str())
        || request.command.ends_with("Breakpoints")
}

#[derive(Default)]
struct State {
    /// The request that is being served.
    current: Option<i64>,
    /// The last request that has been begun.
    begun: i64,
    /// Those from the current one on that have been cancelled.
    cancelled: HashSet<i64>,
    /// Those that have been read but not begun.
    urgent: VecDeque<Urgent>,
}

impl State {
    fn is_current_cancelled(&self) -> bool {
        self.current.is_some_and(|current| self.cancelled.contains(&current))
    }

    fn cancel(&mut self, cancel: &Request) {
        let named = cancel.arguments["requestId"].as_i64();
        let means_current = match cancel.arguments["progressId"].as_str() {
            Some(progress) => progress == PROGRESS_ID,
            None => named.is_none(),
        };
        let is_open =
            |&named: &i64| self.current == Some(named) || named > self.begun && named < cancel.seq;
        let named = named.filter(is_open);
        self.cancelled.extend(named);
        self.cancelled.extend(self.current.filter(|_| means_current));
    }
}

#[derive(Clone, Default)]
pub struct Cancellation {
    state: Arc<Mutex<State>>,
    interrupt: Arc<AtomicBool>,
}

impl Cancellation {
    /// It is set while a call or a search is to be given up.
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        let interrupts = state.is_current_cancelled() || !state.urgent.is_empty();
        self.interrupt.store(interrupts, Ordering::Relaxed);
        result
    }

    pub fn note(&self, request: &Request) {
        if request.command == "cancel" {
            self.update(|state| state.cancel(request));
        } else if let Some(urgent) = Urgent::of(request) {
            self.update(|state| state.urgent.push_back(urgent));
        }
    }

    pub fn note_end_of_input(&self) {
        self.update(|state| state.urgent.push_back(Urgent::Disconnect));
    }

    /// False if the request has been cancelled already, or the run that it is about is to end.
    pub fn begin(&self, request: &Request) -> bool {
        self.update(|state| {
            state.current = Some(request.seq);
            state.begun = request.seq;
            if Urgent::of(request).is_some() {
                state.urgent.pop_front();
            }
            let run_ends = state.urgent.iter().any(|urgent| *urgent != Urgent::Pause);
            !state.is_current_cancelled() && (!run_ends || outlasts_run(request))
        })
    }

    pub fn end(&self) {
        self.update(|state| state.current.take().map(|current| state.cancelled.remove(&current)));
    }

    pub fn is_waiting(&self, urgent: Urgent) -> bool {
        self.state.lock().urgent.contains(&urgent)
    }

    /// Completes once the current request is cancelled, or one of these is waiting.
    pub async fn given_up(&self, reasons: &[Urgent]) {
        let is_given_up = || {
            let is_cancelled = self.state.lock().is_current_cancelled();
            is_cancelled || reasons.iter().any(|&urgent| self.is_waiting(urgent))
        };
        while !is_given_up() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}
