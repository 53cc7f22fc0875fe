//! A session's life: opening it, running its commands in order, and undoing its effects at the end.

use std::sync::Arc;

use fathom_vm::tool::{self, Thread, Tool};

use super::commands::{self, Next};
use super::events::{self, Reporter};
use super::session::Session;
use super::transport::{Delivery, Inbox, Link};
use crate::metadata::ACCESS;

/// Makes the session of a debugger that has just connected.
pub fn open(thread: &mut Thread, link: &Link, lists_virtual_threads: bool) -> Arc<Session> {
    let session = Arc::new_cyclic(|session| {
        let tool = Tool::with_access(ACCESS, Arc::new(Reporter(session.clone())));
        Session::new(tool, link, lists_virtual_threads)
    });
    events::watch_own(&session, thread);
    session
}

/// Runs the debugger's commands until it leaves, and then undoes all that it did to the program.
pub fn serve(session: &Arc<Session>, thread: &mut Thread, inbox: Inbox) {
    loop {
        let delivery = thread.blocking(|| {
            session.outbox.wait_for_room();
            inbox.next()
        });
        let _command = session.begin_command();
        match delivery {
            Delivery::Command(packet, _permit) => match commands::serve(session, thread, packet) {
                Next::Continue => {}
                Next::Disconnect => break,
                Next::Exit(status) => {
                    thread.blocking(|| session.outbox.flush());
                    tool::halt(thread, status);
                }
            },
            Delivery::Wake => {}
            Delivery::End => break,
        }
        thread.scope(|thread| events::report_unloads(session, thread));
    }
    drop(inbox);
    close(session, thread);
}

fn close(session: &Session, thread: &mut Thread) {
    thread.blocking(|| session.outbox.flush());
    session.outbox.close();
    session.tool.clear(thread);
    session.suspensions.lock().close(thread);
    // An invoke that is still running keeps the session, but need not keep its objects.
    session.ids.clear();
}
