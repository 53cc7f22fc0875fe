//! Detects that `main` has ended with an uncaught exception.
//!
//! JDWP has no event for that, and a program may redirect standard error or install its own handler.
//! But every VM passes the exception to `Thread.dispatchUncaughtException`, so a breakpoint goes there.

use fathom_protocol::commands::{event_request, stack_frame, thread_reference};
use fathom_protocol::{
    EventKind, Location, Modifier, ObjectId, RequestId, SlotRead, SuspendPolicy, Tag, ThreadId,
};

use super::state::MainThread;
use crate::{Error, Result, Session};

impl Session {
    /// From now on, [`uncaught_in_main`](Self::uncaught_in_main) has an answer.
    pub(crate) async fn watch_main(&mut self) -> Result<()> {
        if self.main_thread != MainThread::Unwatched {
            return Ok(());
        }
        self.main_thread = MainThread::Absent;
        let Some(thread) = self.find_main().await? else { return Ok(()) };
        let location = self.dispatch_of_uncaught().await?;
        let request = event_request::Set {
            kind: EventKind::Breakpoint,
            suspend_policy: SuspendPolicy::EventThread,
            modifiers: vec![Modifier::LocationOnly { location }, Modifier::ThreadOnly { thread }],
        };
        self.main_thread = MainThread::Watched(self.connection.send(request).await?);
        Ok(())
    }

    /// The exception that ended `main`. Its id may be compared, but the object may be gone.
    pub(crate) fn uncaught_in_main(&self) -> Option<ObjectId> {
        match self.main_thread {
            MainThread::Threw(_, exception) => Some(exception),
            _ => None,
        }
    }

    /// Reads the exception from a thread that is suspended at the watched breakpoint.
    pub(super) async fn main_threw(&mut self, request: RequestId, thread: ThreadId) -> Result<()> {
        // Another thread may end the VM at any moment.
        self.main_thread = MainThread::Threw(request, ObjectId::NULL);
        let innermost = thread_reference::Frames { thread, start: 0, length: 1 };
        let Some(frame) = self.connection.send(innermost).await?.pop() else { return Ok(()) };
        let slots = vec![SlotRead { slot: 1, tag: Tag::Object }];
        let argument = stack_frame::GetValues { thread, frame: frame.id, slots };
        let exception = self.connection.send(argument).await?.pop().and_then(|it| it.object());
        self.main_thread = MainThread::Threw(request, exception.unwrap_or(ObjectId::NULL));
        Ok(())
    }

    async fn find_main(&self) -> Result<Option<ThreadId>> {
        let threads = self.threads().await?;
        Ok(threads.into_iter().find(|(_, name)| name == "main").map(|(thread, _)| thread))
    }

    async fn dispatch_of_uncaught(&mut self) -> Result<Location> {
        let thread_class = self.classes_named("java.lang.Thread").await?.pop();
        let thread_class = thread_class.ok_or_else(|| Error::NotFound("class Thread".into()))?;
        let signature = "(Ljava/lang/Throwable;)V";
        let (class, method) =
            self.find_method(thread_class.id, "dispatchUncaughtException", signature).await?;
        Ok(Location { type_tag: thread_class.tag, class, method, index: 0 })
    }
}
