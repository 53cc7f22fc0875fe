//! Which lock a thread waits for, and who holds it.

use fathom_protocol::commands::{fathom, object_reference, thread_reference, virtual_machine};
use fathom_protocol::{ObjectId, ThreadId, ThreadStatus, Waiting};

use crate::{Result, Session};

pub(crate) struct Blocker {
    /// The lock's class.
    pub lock: String,
    pub owner: Option<ThreadId>,
}

impl Session {
    /// The monitor or the `java.util.concurrent` lock that a thread waits for. All threads must
    /// be suspended.
    pub(crate) async fn blocker(&mut self, thread: ThreadId) -> Result<Option<Blocker>> {
        let status = self.connection.send(thread_reference::Status { thread }).await?.status;
        let contended = thread_reference::CurrentContendedMonitor { thread };
        let object = self.connection.send(contended).await?.id;
        if !object.is_null() {
            // In `Object.wait`, a thread waits for a notification, whoever holds the monitor.
            let owner = match status {
                ThreadStatus::Wait => ThreadId::NULL,
                _ if self.connection.is_fathom() => {
                    self.connection.send(fathom::MonitorOwner { object }).await?
                }
                _ => self.connection.send(object_reference::MonitorInfo { object }).await?.owner,
            };
            return self.blocked_by(object, owner).await;
        }
        let Some(lock) = self.instance_field(thread.into(), "parkBlocker").await?.object() else {
            return Ok(None);
        };
        let owner = self.instance_field(lock, "exclusiveOwnerThread").await?.object();
        self.blocked_by(lock, ThreadId(owner.unwrap_or_default().0)).await
    }

    /// Says what keeps a thread's invoke from returning.
    pub(super) async fn describe_wait(&mut self, thread: ThreadId) -> Result<String> {
        let mut doing = "it was still running";
        let mut blocker = None;
        if self.connection.is_fathom() {
            let state = self.connection.send(fathom::InvokeStatus { thread }).await?;
            doing = match state.waiting {
                Waiting::NotWaiting => doing,
                Waiting::Sleeping => "it was sleeping",
                Waiting::ClassInitialisation => "it waited for a class to be initialised",
                Waiting::Native => "it was in C code",
                _ => "it was waiting",
            };
            if !state.owner.is_null() && !state.lock.is_null() {
                blocker = self.blocked_by(state.lock.id, state.owner).await?;
            }
        }
        if blocker.is_none() {
            self.connection.send(virtual_machine::Suspend {}).await?;
            let found = self.blocker(thread).await;
            self.connection.send(virtual_machine::Resume {}).await?;
            blocker = found?;
        }
        Ok(match blocker {
            Some(Blocker { lock, owner: Some(owner) }) => {
                let owner = self.thread_label(owner).await?;
                format!("it waited for the lock on a {lock}, which thread \"{owner}\" holds")
            }
            Some(Blocker { lock, owner: None }) => format!("it waited on a {lock}"),
            None => doing.to_owned(),
        })
    }

    async fn blocked_by(&mut self, lock: ObjectId, owner: ThreadId) -> Result<Option<Blocker>> {
        let lock = self.class_name_of(lock).await?;
        Ok(Some(Blocker { lock, owner: (!owner.is_null()).then_some(owner) }))
    }
}
