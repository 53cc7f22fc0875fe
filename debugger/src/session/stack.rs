//! The stopped thread's frames and their variables.
//!
//! Frames are named by index, 0 being the innermost, because a frame's id does not survive an invoke.

use fathom_protocol::commands::{
    fathom, method, stack_frame, string_reference, thread_reference, virtual_machine,
};
use fathom_protocol::{
    ErrorCode, FrameId, FrameInfo, Location, MixedFrame, ObjectId, SlotRead, SlotWrite, StackDepth,
    Tag, TaggedObject, Value, Variable,
};

use crate::{Error, Place, Result, Session};

/// A frame of the stopped thread.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// Valid until the thread next runs.
    pub id: FrameId,
    /// Where it is.
    pub place: Place,
}

/// An argument or a local variable that is in scope.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Local {
    /// Its name in the source code.
    pub name: String,
    /// Its declared type, as a field descriptor.
    pub signature: String,
    /// Its index among the frame's locals.
    pub slot: i32,
    /// What it holds at this stop.
    pub value: Value,
}

impl Session {
    /// The Java and native-method frames, innermost first.
    pub async fn frames(&mut self) -> Result<Vec<Frame>> {
        let thread = self.stop()?.thread;
        let all = thread_reference::Frames { thread, start: 0, length: -1 };
        let mut frames = Vec::new();
        for FrameInfo { id, location } in self.connection.send(all).await? {
            frames.push(Frame { id, place: self.place(location).await? });
        }
        Ok(frames)
    }

    /// The frames together with break and C frames, innermost first. Only Fathom offers this.
    pub async fn mixed_stack(&self) -> Result<Vec<MixedFrame>> {
        self.connection.send(fathom::MixedStack { thread: self.stop()?.thread }).await
    }

    /// Fathom's depth counter and walk. On other VMs, `FrameCount` and the length of `Frames`.
    pub async fn depth(&self) -> Result<StackDepth> {
        let thread = self.stop()?.thread;
        if self.connection.is_fathom() {
            return self.connection.send(fathom::Depth { thread }).await;
        }
        let count = self.connection.send(thread_reference::FrameCount { thread });
        let frames =
            self.connection.send(thread_reference::Frames { thread, start: 0, length: -1 });
        Ok(StackDepth { counter: count.await?, walk: frames.await?.len() as i32 })
    }

    /// The variables in scope in a frame, in slot order and without `this`. A native method has none.
    pub async fn locals(&mut self, frame: usize) -> Result<Vec<Local>> {
        let thread = self.stop()?.thread;
        let (frame, variables) = self.scope(frame).await?;
        if variables.is_empty() {
            return Ok(Vec::new());
        }
        let slots = variables.iter().map(slot_of).collect::<Result<_>>()?;
        let values = self.connection.send(stack_frame::GetValues { thread, frame, slots }).await?;
        let local = |(Variable { name, signature, slot, .. }, value)| Local {
            name,
            signature,
            slot,
            value,
        };
        Ok(variables.into_iter().zip(values).map(local).collect())
    }

    /// The value of a variable that is in scope in a frame.
    pub async fn local(&mut self, frame: usize, name: &str) -> Result<Value> {
        let local = self.locals(frame).await?.into_iter().find(|local| local.name == name);
        local.map(|local| local.value).ok_or_else(|| no_local(name))
    }

    /// Stores a value, which must have the variable's type: nothing is converted.
    pub async fn set_local(&mut self, frame: usize, name: &str, value: Value) -> Result<()> {
        let thread = self.stop()?.thread;
        let (frame, variables) = self.scope(frame).await?;
        let variable = variables.iter().find(|variable| variable.name == name);
        let slots = vec![SlotWrite { slot: variable.ok_or_else(|| no_local(name))?.slot, value }];
        self.connection.send(stack_frame::SetValues { thread, frame, slots }).await
    }

    /// A frame's `this`, which static and native methods do not have.
    pub async fn this(&self, frame: usize) -> Result<Option<ObjectId>> {
        let thread = self.stop()?.thread;
        let frame = self.frame(frame).await?.id;
        let this = self.connection.send(stack_frame::ThisObject { thread, frame }).await?;
        Ok(Value::Object(this).object())
    }

    /// The text of a `java.lang.String`.
    pub async fn string(&self, value: Value) -> Result<String> {
        let string = value.object().ok_or_else(|| Error::NotFound(format!("text in {value:?}")))?;
        self.connection.send(string_reference::Value { string }).await
    }

    /// Makes a string in the program. Nothing there refers to it, so use it before resuming.
    pub async fn new_string(&self, text: &str) -> Result<Value> {
        let id = self.connection.send(virtual_machine::CreateString { text: text.into() }).await?;
        Ok(Value::Object(TaggedObject { tag: Tag::String, id }))
    }

    pub(crate) async fn frame_place(&mut self, index: usize) -> Result<Place> {
        self.place(self.frame(index).await?.location).await
    }

    pub(crate) async fn frame(&self, index: usize) -> Result<FrameInfo> {
        let thread = self.stop()?.thread;
        let missing = || Error::NotFound(format!("frame {index}"));
        let start = index.try_into().map_err(|_| missing())?;
        match self.connection.send(thread_reference::Frames { thread, start, length: 1 }).await {
            Err(Error::Refused {
                code: ErrorCode::INVALID_INDEX | ErrorCode::INVALID_LENGTH,
                ..
            }) => Err(missing()),
            frames => frames?.pop().ok_or_else(missing),
        }
    }

    async fn scope(&mut self, frame: usize) -> Result<(FrameId, Vec<Variable>)> {
        let FrameInfo { id, location } = self.frame(frame).await?;
        // HotSpot aborts when it is asked about the method of an obsolete frame.
        if location.method.is_null() {
            return Err(Error::ObsoleteFrame);
        }
        if location.index == Location::NATIVE_INDEX {
            return Ok((id, Vec::new()));
        }
        let table = method::VariableTable { class: location.class, method: location.method };
        let mut variables = match self.connection.send(table).await {
            Err(error) if error.code() == Some(ErrorCode::ABSENT_INFORMATION) => {
                return Err(Error::NoVariableTable(self.place(location).await?.to_string()));
            }
            table => table?.variables,
        };
        variables.retain(|variable| {
            is_in_scope(variable, location.index)
                && variable.name != "this"
                && !is_inline_marker(&variable.name)
        });
        variables.sort_by_key(|variable| variable.slot);
        Ok((id, variables))
    }
}

pub(super) fn is_in_scope(variable: &Variable, index: i64) -> bool {
    (variable.start..variable.start.saturating_add(variable.length.into())).contains(&index)
}

/// Kotlin declares such a variable around each copy of an inline function or lambda.
pub(super) fn is_inline_marker(name: &str) -> bool {
    name.starts_with("$i$")
}

fn slot_of(variable: &Variable) -> Result<SlotRead> {
    let tag = Tag::of_signature(&variable.signature)
        .ok_or_else(|| Error::Malformed(format!("{:?} is not a type", variable.signature)))?;
    Ok(SlotRead { slot: variable.slot, tag })
}

fn no_local(name: &str) -> Error {
    Error::NotFound(format!("local variable `{name}` in scope"))
}
