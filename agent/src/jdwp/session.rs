//! The state of one debugger's connection, which the service thread and the program's threads share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fathom_vm::tool::{self, Thread, Tool};
use parking_lot::{Mutex, MutexGuard};

use super::ids::Ids;
use super::requests::Requests;
use super::suspensions::Suspensions;
use super::transport::{Channel, Link, Outbox};
use super::unloads::Unloads;

pub struct Session {
    pub tool: Tool,
    pub outbox: Arc<Outbox>,
    /// Leads to the process that moves a replay, if this is one.
    pub front: Option<Arc<Channel>>,
    pub ids: Ids,
    pub requests: Requests,
    pub unloads: Unloads,
    pub suspensions: Mutex<Suspensions>,
    /// JDWP has only an error code to say it with.
    pub redefinition_refusal: Mutex<String>,
    /// Whether `AllThreads` includes virtual threads.
    pub lists_virtual_threads: bool,
    /// Held from the start of a command to its reply. It is the one lock that is not brief.
    serving: Mutex<()>,
    is_vm_dying: AtomicBool,
}

impl Session {
    pub fn new(tool: Tool, link: &Link, lists_virtual_threads: bool) -> Self {
        Self {
            requests: Requests::new(tool.clone()),
            tool,
            outbox: link.outbox.clone(),
            front: link.front.clone(),
            redefinition_refusal: Mutex::default(),
            ids: Ids::default(),
            unloads: Unloads::new(link.inbox.waker()),
            suspensions: Mutex::default(),
            lists_virtual_threads,
            serving: Mutex::default(),
            is_vm_dying: false.into(),
        }
    }

    /// Holds events back until the guard is dropped. The lock's other users release it at once, and
    /// in a safe state, so the service thread may wait for it in the VM.
    pub fn begin_command(&self) -> MutexGuard<'_, ()> {
        self.serving.lock()
    }

    /// Waits until every thread that has been suspended has really stopped.
    pub fn settle(&self, thread: &mut Thread) {
        let unsettled = self.suspensions.lock().take_unsettled();
        for target in unsettled {
            tool::settle(thread, &target);
        }
    }

    /// Runs `work` at a moment when the debugger has not suspended the calling thread.
    ///
    /// This is what keeps a suspended thread from reporting. Nothing runs once the debugger has left.
    /// If `work` suspends the caller, the caller must return to the VM without blocking, since only
    /// the VM's own stop can serve an invoke.
    pub fn when_running(&self, thread: &mut Thread, work: impl FnOnce(&Thread, &mut Suspensions)) {
        loop {
            let mut suspensions = self.suspensions.lock();
            if suspensions.is_closed() {
                return;
            }
            if thread.is_hidden() || suspensions.count(thread, &thread.shared()) == 0 {
                return work(thread, &mut suspensions);
            }
            drop(suspensions);
            thread.poll();
        }
    }

    /// Waits until the current command, if there is one, has been answered.
    pub fn await_reply(&self, thread: &mut Thread) {
        if self.serving.is_locked() {
            thread.blocking(|| drop(self.serving.lock()));
        }
    }

    pub fn note_vm_death(&self) {
        self.is_vm_dying.store(true, Ordering::SeqCst);
    }

    /// Once the VM is dying, no other event is sent and no other debugger is accepted.
    pub fn is_vm_dying(&self) -> bool {
        self.is_vm_dying.load(Ordering::SeqCst)
    }

    /// Sends all that is due before the process ends, such as the reply to the `Resume` that let it end.
    pub fn flush_before_exit(&self, thread: &mut Thread) {
        thread.poll();
        self.await_reply(thread);
        thread.blocking(|| self.outbox.flush());
        tool::holding_all(thread, || self.outbox.await_hang_up());
    }
}
