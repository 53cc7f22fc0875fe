//! Stops that have to wait, because another thread is in an invoke or a step.
//!
//! The thread of a postponed stop stays suspended by itself, and all others run.

use fathom_protocol::SuspendPolicy;
use fathom_protocol::commands::{thread_reference, virtual_machine};

use crate::{Result, Session, Stop};

impl Session {
    /// Ends the present stop for all threads but its own.
    pub(crate) async fn postpone(&mut self) -> Result<Stop> {
        let stop = self.stop()?.clone();
        self.resume_other_threads().await?;
        self.stop = None;
        Ok(stop)
    }

    /// Narrows the present stop to its own thread.
    pub(crate) async fn resume_other_threads(&mut self) -> Result<()> {
        let Some(stop) = self.stop.as_mut().filter(|stop| !stop.is_alone()) else { return Ok(()) };
        stop.policy = SuspendPolicy::EventThread;
        let thread = stop.thread;
        self.connection.send(thread_reference::Suspend { thread }).await?;
        self.undo_suspension(SuspendPolicy::All, thread).await
    }

    /// Makes a postponed stop the present one.
    pub(crate) async fn take_up(&mut self, stop: Stop) -> Result<()> {
        let policy = stop.policy;
        self.stop = Some(Stop { policy: SuspendPolicy::EventThread, ..stop });
        if policy == SuspendPolicy::All { self.stop_other_threads().await } else { Ok(()) }
    }

    /// Widens a stop that holds only its own thread.
    pub(super) async fn stop_other_threads(&mut self) -> Result<()> {
        let Some(stop) = self.stop.as_mut().filter(|stop| stop.is_alone()) else { return Ok(()) };
        stop.policy = SuspendPolicy::All;
        self.connection.send(virtual_machine::Suspend {}).await?;
        self.connection.send(thread_reference::Resume { thread: stop.thread }).await
    }
}
