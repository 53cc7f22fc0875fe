//! Lets other threads take over from the one that is being followed.
//!
//! A thread is *armed* with a step request that fires when it next runs the program's own code. The
//! first armed thread whose step fires becomes the followed thread.

use std::collections::HashMap;

use fathom_protocol::{RequestId, ThreadId};

use super::moves::StepKind;
use super::requests::{Request, Requests};
use crate::{Error, Result};

pub(super) struct Handover {
    requests: Requests,
    steps: HashMap<ThreadId, Request>,
}

impl Handover {
    pub fn new(requests: Requests) -> Self {
        Self { requests, steps: HashMap::new() }
    }

    pub async fn arm(&mut self, thread: ThreadId) -> Result<()> {
        if self.steps.contains_key(&thread) {
            return Ok(());
        }
        match self.requests.step(thread, StepKind::Into).await {
            Ok(request) => drop(self.steps.insert(thread, request)),
            // The thread has ended since it was listed.
            Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Whether a step event is that of an armed thread, which is then no longer armed.
    pub fn accept(&mut self, thread: ThreadId, request: RequestId) -> bool {
        let is_armed = self.steps.get(&thread).is_some_and(|&(_, armed)| armed == request);
        is_armed && self.steps.remove(&thread).is_some()
    }

    pub async fn disarm(&mut self, thread: ThreadId) -> Result<()> {
        match self.steps.remove(&thread) {
            Some(request) => self.requests.clear(request).await,
            None => Ok(()),
        }
    }

    pub async fn disarm_all(&mut self) -> Result<()> {
        for request in std::mem::take(&mut self.steps).into_values() {
            self.requests.clear(request).await?;
        }
        Ok(())
    }
}
