//! What a handler works with, and the steps that several command sets share.

use std::sync::Arc;

use fathom_protocol::{
    self as wire, Command, ErrorCode, FieldId, FrameId, ObjectId, ReferenceTypeId, ReplyPacket,
    TaggedObject, UntaggedFields,
};
use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, Class, Handle, JavaThread, StackView, Thread};

use crate::jdwp::ids::{self, Ids};
use crate::jdwp::refusal::{Refusal, Result, require};
use crate::jdwp::session::Session;
use crate::jdwp::suspensions::Generation;
use crate::metadata::ACCESS;

/// What the service thread does after a command.
#[derive(Clone, Copy)]
pub enum Next {
    Continue,
    Disconnect,
    Exit(i32),
}

pub struct Context<'c, 's> {
    pub session: &'c Arc<Session>,
    pub ids: &'c Ids,
    /// The service thread.
    pub thread: &'c mut Thread<'s>,
    /// The id of the command's packet.
    pub packet: u32,
    pub next: Next,
}

/// A thread that the debugger has suspended.
pub struct Suspended {
    pub thread: Arc<JavaThread>,
    pub generation: Generation,
}

impl<'s> Context<'_, 's> {
    pub fn class(&self, id: ReferenceTypeId) -> Result<&'static Class> {
        self.ids.class(self.thread, id)
    }

    pub fn object(&self, id: impl Into<ObjectId>) -> Result<Handle<'s>> {
        self.ids.object(self.thread, id)
    }

    pub fn of_category(&self, id: impl Into<ObjectId>, category: Category) -> Result<Handle<'s>> {
        self.ids.of_category(self.thread, id, category)
    }

    pub fn object_id<'h>(&self, object: impl Into<Option<Handle<'h>>>) -> ObjectId {
        self.ids.object_id(self.thread, object)
    }

    pub fn tagged<'h>(&self, object: impl Into<Option<Handle<'h>>>) -> TaggedObject {
        self.ids.tagged(self.thread, object)
    }

    /// The id of a live thread, unless it has no `java.lang.Thread`.
    pub fn id_of_thread(&self, target: &JavaThread) -> Option<wire::ThreadId> {
        inspect::thread_object(self.thread, target)
            .map(|object| self.ids.thread_id(self.thread, object))
    }

    pub fn suspended(&mut self, id: wire::ThreadId) -> Result<Suspended> {
        let thread = self.ids.live_thread(self.thread, id)?;
        let generation = self.session.suspensions.lock().generation(self.thread, &thread);
        let generation = generation.ok_or(ErrorCode::THREAD_NOT_SUSPENDED)?;
        // Its own event may have suspended it since this command began.
        self.session.settle(self.thread);
        Ok(Suspended { thread, generation })
    }

    /// Like [`Context::suspended`], but `None` for a virtual thread that has yet to run.
    pub fn suspended_if_begun(&mut self, id: wire::ThreadId) -> Result<Option<Suspended>> {
        let object = self.ids.thread_object(self.thread, id)?;
        if !inspect::awaits_first_run(self.thread, object)? {
            return self.suspended(id).map(Some);
        }
        let count = self.session.suspensions.lock().dormant_count(self.thread, object);
        require(count > 0, ErrorCode::THREAD_NOT_SUSPENDED).map(|()| None)
    }

    /// The thread, and the depth of the frame, if the id is of the stop that the thread is in.
    pub fn frame(
        &mut self,
        thread: wire::ThreadId,
        frame: FrameId,
    ) -> Result<(Arc<JavaThread>, usize)> {
        let target = self.suspended(thread)?;
        let depth = frame.0 as u32 as usize;
        require(frame_id(target.generation, depth) == frame, ErrorCode::INVALID_FRAMEID)?;
        Ok((target.thread, depth))
    }

    pub fn with_stack<R>(
        &mut self,
        target: &JavaThread,
        work: impl FnOnce(&Thread<'s>, &mut StackView<'_, 's>) -> Result<R>,
    ) -> Result<R> {
        tool::with_stack(self.thread, target, |thread, stack| Ok(work(thread, stack)))?
    }

    /// Answers a deferred command now.
    pub fn answer<C: Command>(&self, reply: &C::Reply) {
        self.session.outbox.send(ReplyPacket::success::<C>(self.packet, reply));
    }

    /// Finishes and answers the command on a new hidden thread, which may run Java code.
    pub fn answer_from_java<C: Command>(
        &self,
        work: impl FnOnce(&Session, &mut Thread) -> Result<C::Reply> + Send + 'static,
    ) -> Result<()> {
        let session = self.session.clone();
        let packet = self.packet;
        let answer = move |thread: &mut Thread| {
            let outcome = guarded(|| {
                thread.object().ok_or(ErrorCode::OUT_OF_MEMORY)?;
                work(&session, thread)
            });
            session.outbox.send(match outcome {
                Ok(reply) => ReplyPacket::success::<C>(packet, &reply),
                Err(Refusal(code)) => ReplyPacket::failure(packet, code),
            });
        };
        tool::spawn_for_java(ACCESS, "JDWP Command", answer)
            .map_err(|_| ErrorCode::OUT_OF_MEMORY)?;
        Ok(())
    }

    /// Reads fields of `class` and its supertypes. Without an object they must be static.
    pub fn field_values(
        &self,
        class: &Class,
        object: Option<Handle>,
        fields: &[FieldId],
    ) -> Result<Vec<wire::Value>> {
        let read = |&field| {
            Ok(inspect::field_value(
                self.thread,
                object,
                self.ids.field(self.thread, class, field)?,
            )?)
        };
        let values: Vec<_> = fields.iter().map(read).collect::<Result<_>>()?;
        Ok(values.into_iter().map(|value| self.ids.wire_value(self.thread, value)).collect())
    }

    /// Writes fields of `class` and its supertypes. Without an object they must be static.
    pub fn set_fields(
        &mut self,
        class: &Class,
        object: Option<Handle>,
        values: &UntaggedFields,
    ) -> Result<()> {
        let tag_of = |field| {
            Ok::<_, Refusal>(ids::tag_of(self.ids.field(self.thread, class, field)?.descriptor()))
        };
        for (field, value) in values.values(tag_of)? {
            let value = self.ids.value(self.thread, value)?;
            inspect::set_field(
                self.thread,
                object,
                self.ids.field(self.thread, class, field)?,
                value,
            )?;
        }
        Ok(())
    }
}

/// A panic in a command costs one `INTERNAL` reply, unless it may have left the VM half changed.
pub fn guarded<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    tool::contain_panic(work).unwrap_or(Err(Refusal(ErrorCode::INTERNAL)))
}

/// A number from the wire that must not be negative.
pub fn unsigned(number: i32, otherwise: ErrorCode) -> Result<usize> {
    number.try_into().map_err(|_| Refusal(otherwise))
}

/// A count for the wire. Whatever the VM counts fits.
pub fn signed(count: usize) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

/// The most results that a heap query wants, where zero stands for all.
pub fn limit(max: i32) -> Result<usize> {
    if max == 0 { Ok(usize::MAX) } else { unsigned(max, ErrorCode::ILLEGAL_ARGUMENT) }
}

/// A frame's id is its thread's stop and its depth from the top.
pub fn frame_id(generation: Generation, depth: usize) -> FrameId {
    FrameId(u64::from(generation.0) << u32::BITS | depth as u64)
}
