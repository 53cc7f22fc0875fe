//! One debugger, from its handshake to its leaving.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fathom_vm::tool::{self, Thread, Tool};
use parking_lot::Mutex;

use super::commands::{self, Next};
use super::events::{self, Reporter, Requests, Unloads};
use super::ids::Ids;
use super::strata::DefaultStratum;
use super::suspensions::Suspensions;
use super::transport::{Delivery, Inbox, Nudger, Outbox};

/// How long the connection outlasts the VM's death event. Eclipse drops the events that it has not
/// yet taken from its queue when the connection closes, and nothing acknowledges this one.
const LAST_EVENT_GRACE: Duration = Duration::from_millis(100);

pub struct Session {
    pub tool: Tool,
    pub outbox: Arc<Outbox>,
    pub ids: Ids,
    pub requests: Requests,
    pub unloads: Unloads,
    pub suspensions: Mutex<Suspensions>,
    pub stratum: DefaultStratum,
    /// Whether `AllThreads` has them.
    pub lists_virtual_threads: bool,
    /// Held from the start of a command to its reply. It is the one lock that is not brief.
    serving: Mutex<()>,
    is_vm_dying: AtomicBool,
}

impl Session {
    pub fn open(
        thread: &mut Thread,
        outbox: Arc<Outbox>,
        service: Nudger,
        lists_virtual_threads: bool,
    ) -> Arc<Self> {
        let session = Arc::new_cyclic(|session| Self {
            tool: crate::new_tool(Arc::new(Reporter(session.clone()))),
            outbox,
            ids: Ids::default(),
            requests: Requests::default(),
            unloads: Unloads::new(service),
            suspensions: Mutex::default(),
            stratum: DefaultStratum::default(),
            lists_virtual_threads,
            serving: Mutex::default(),
            is_vm_dying: false.into(),
        });
        events::watch_own(&session, thread);
        session
    }

    /// Runs the debugger's commands until it leaves, and then undoes all that it did to the program.
    pub fn serve(self: &Arc<Self>, thread: &mut Thread, inbox: Inbox) {
        loop {
            let delivery = thread.blocking(|| {
                self.outbox.wait_for_room();
                inbox.next()
            });
            // Its other takers are in a safe state, and let go at once.
            let _serving = self.serving.lock();
            match delivery {
                Delivery::Command(packet, _share) => match commands::serve(self, thread, packet) {
                    Next::Continue => {}
                    Next::Disconnect => break,
                    Next::Exit(status) => {
                        thread.blocking(|| self.outbox.flush());
                        tool::halt(thread, status);
                    }
                },
                Delivery::Nudge => {}
                Delivery::End => break,
            }
            thread.scope(|thread| self.unloads.report(self, thread));
        }
        drop(inbox);
        self.close(thread);
    }

    fn close(&self, thread: &mut Thread) {
        thread.blocking(|| self.outbox.flush());
        self.outbox.close();
        self.tool.clear(thread);
        self.suspensions.lock().close(thread);
        // An invoke that is still running keeps the session, but need not keep its objects.
        self.ids.clear();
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

    /// Waits until the command in hand, if there is one, has been answered.
    pub fn await_reply(&self, thread: &mut Thread) {
        if self.serving.is_locked() {
            thread.blocking(|| drop(self.serving.lock()));
        }
    }

    pub fn note_vm_death(&self) {
        self.is_vm_dying.store(true, Ordering::SeqCst);
    }

    /// From then on no other event is sent, and no other debugger is invited.
    pub fn is_vm_dying(&self) -> bool {
        self.is_vm_dying.load(Ordering::SeqCst)
    }

    /// Lets the command in hand be answered before the process ends. It may be the one that let it end.
    pub fn finish_speaking(&self, thread: &mut Thread) {
        thread.poll();
        self.await_reply(thread);
        thread.blocking(|| self.outbox.flush());
        tool::holding_all(thread, || self.outbox.await_hang_up(LAST_EVENT_GRACE));
    }
}
