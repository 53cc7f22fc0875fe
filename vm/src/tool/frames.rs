//! A stopped thread's frames as tools see them, and the changes that they may make.

use fathom_classfile::{Instruction, Kind};

use super::inspect;
use crate::code::SlotType;
use crate::heap::{Handle, Value};
use crate::instrument::thread_state::{ForcedResult, RepeatedCall};
use crate::instrument::{Error, Result, step, visible_frames};
use crate::jni::mixed_stack::{MixedFrame, Snapshot};
use crate::stack::{CompiledFrames, FrameRef, Location};
use crate::threads::{Blocker, JavaThread, Stopped, Thread};
use crate::{interpreter, threads};

/// Runs `work` while the target's stack cannot change. It should be brief, and cannot wait for the VM.
pub fn with_stack<R>(
    thread: &mut Thread,
    target: &JavaThread,
    work: impl FnOnce(&Thread, &StackView) -> Result<R>,
) -> Result<R> {
    let view = |current: &Thread, owner: Stopped| work(current, &StackView { current, owner });
    threads::hold(thread, target, view).unwrap_or(Err(Error::ThreadNotAlive))
}

/// Runs `work` on each `java.lang.Thread`, with its stack if it has one, all at one moment.
pub fn with_stacks<R>(
    thread: &mut Thread,
    objects: &[Handle],
    work: impl Fn(&Thread, Handle, Option<StackView>) -> R,
) -> Vec<R> {
    threads::stop_the_world(thread, |world| {
        let current = world.current();
        let visit = |&object: &Handle| {
            let target = inspect::live_thread(current, object).ok().flatten();
            let owner = target.as_deref().and_then(|target| world.stopped(target));
            work(current, object, owner.map(|owner| StackView { current, owner }))
        };
        objects.iter().map(visit).collect()
    })
}

pub struct StackView<'h> {
    current: &'h Thread,
    owner: Stopped<'h>,
}

impl StackView<'_> {
    /// The depth counter.
    pub fn counter(&self) -> usize {
        self.owner.context().stack.counter().saturating_sub(visible_frames::left_out(self.owner))
    }

    /// The number of Java and native frames that a walk finds.
    pub fn walked_depth(&self) -> usize {
        self.frames().count()
    }

    /// How many frames machine code was running when the thread stopped.
    pub fn compiled_frames(&self) -> CompiledFrames {
        self.owner.context().stack.compiled_frames()
    }

    pub fn invoke_level(&self) -> usize {
        self.owner.context().invoke_level.get()
    }

    /// Whether the thread stands at a bytecode. One that is parked, or in a native method, does not.
    pub fn is_at_bytecode(&self) -> bool {
        self.owner.frames().find_map(FrameRef::location).is_some_and(|top| top.bci.is_some())
    }

    /// Whether a tool has popped frames or forced a return, and the thread has yet to act on that.
    pub fn is_redirected(&self) -> bool {
        self.owner.context().stack.is_redirected.get()
    }

    /// The Java and native frames, innermost first. Their locations last until the caller's scope ends.
    pub fn frames(&self) -> impl Iterator<Item = FrameView<'_>> {
        visible_frames::frames(self.owner).map(|(frame, location)| {
            location.body.keep(self.current);
            FrameView { stack: self, frame, location }
        })
    }

    pub fn frame_at(&self, depth: usize) -> Result<FrameView<'_>> {
        self.frames().nth(depth).ok_or(Error::NoMoreFrames)
    }

    /// The Java, native, break and C frames, innermost first.
    pub fn mixed(&self) -> Vec<MixedFrame> {
        let mut frames = Snapshot::of_held(&self.owner).program_frames();
        frames.iter().filter_map(|frame| frame.location).for_each(|at| at.body.keep(self.current));
        let calls = frames.iter().enumerate().filter(|(_, frame)| frame.location.is_some());
        if let Some((last, _)) = calls.take(visible_frames::left_out(self.owner)).last() {
            frames.drain(..=last);
        }
        frames
    }

    /// The monitors that the thread owns, innermost first, each with the depth of the frame that entered it.
    pub fn owned_monitors(&self) -> Vec<(Handle, Option<usize>)> {
        let keys: Vec<_> = self.frames().map(|view| view.frame.key()).collect();
        let mut owned: Vec<(Handle, Option<usize>)> = Vec::new();
        for record in self.owner.context().locks.borrow().iter().rev() {
            let object = record.object(self.current);
            let is_listed = owned.iter().any(|(other, _)| other.get(self.current) == object);
            // A thread in `wait` has a record of the monitor, and does not own it.
            if !is_listed && threads::monitor::is_held_by(&self.owner, object) {
                owned.push((
                    self.current.handle(object),
                    keys.iter().position(|&key| Some(key) == record.frame),
                ));
            }
        }
        owned
    }

    /// Drops the frames down to this depth, without events. The thread will make the last call again,
    /// and hit a breakpoint there.
    pub fn pop_through(&self, depth: usize) -> Result<()> {
        self.frame_at(depth.saturating_add(1))?;
        let affected: Vec<_> = self.owner.frames().take(depth + 2).collect();
        let is_java =
            |frame: &FrameRef| frame.location().is_some_and(|location| location.bci.is_some());
        if !affected.iter().all(is_java) || !can_repeat_call(affected[depth + 1]) {
            return Err(Error::OpaqueFrame);
        }
        let context = self.owner.context();
        affected.iter().for_each(|&frame| context.stack.mark_for_deoptimisation(frame));
        for frame in &affected[..=depth] {
            context.tools().forced.borrow_mut().retain(|forced| forced.frame != frame.key());
            interpreter::abandon(self.current, self.owner);
        }
        context.tools().repeated_call.set(Some(RepeatedCall::ForBreakpoints));
        step::restart(self.owner);
        self.end_wait_for_monitor();
        Ok(())
    }

    /// Pops the top frame. Steps, too, see the call that is made again.
    pub fn pop_and_arrive(&self) -> Result<()> {
        self.pop_through(0)?;
        self.owner.context().tools().repeated_call.set(Some(RepeatedCall::ForAll));
        Ok(())
    }

    /// A thread that has been redirected no longer needs the monitor that it was queuing for.
    fn end_wait_for_monitor(&self) {
        if self.owner.blocker() == Some(Blocker::MonitorEnter) {
            self.owner.wake();
        }
    }

    /// Has the top frame return `value` as soon as the thread runs.
    pub fn force_return(&self, value: Value) -> Result<()> {
        let top = self.frame_at(0)?;
        let (context, method) = (self.owner.context(), top.location.method());
        if top.location.bci.is_none() || context.stack.top() != Some(top.frame) {
            return Err(Error::OpaqueFrame);
        }
        let result = fathom_classfile::descriptor::result(method.descriptor());
        let value = match (value, method.result_kind()) {
            (Value::Void, Kind::Void) => value,
            (_, Kind::Reference) => {
                inspect::check_value(self.current, value, result, method.class().loader())
                    .map_err(|_| Error::TypeMismatch)?;
                value
            }
            (_, kind) if kind != Kind::Void && SlotType::of(value.kind()) == SlotType::of(kind) => {
                Value::primitive(kind, value.to_bits(self.current))
            }
            _ => return Err(Error::TypeMismatch),
        };
        let mut forced = context.tools().forced.borrow_mut();
        if forced.iter().any(|forced| forced.frame == top.frame.key()) {
            return Err(Error::Busy);
        }
        forced.push(ForcedResult::new(self.current, top.frame.key(), value));
        context.stack.mark_for_deoptimisation(top.frame);
        context.stack.is_redirected.set(true);
        self.end_wait_for_monitor();
        Ok(())
    }
}

/// A method handle's last argument is gone once its target has started. The bytecode tells, since a
/// frame that has changed its form may stand at an instruction that has not been resolved.
fn can_repeat_call(caller: FrameRef) -> bool {
    let Some(flow) = caller.body().and_then(|body| body.flow()) else { return false };
    let Instruction::Invoke(_, index) = flow.instruction(caller.node()) else { return true };
    flow.pool.member(index).is_none_or(|callee| {
        callee.class != "java/lang/invoke/MethodHandle" || !callee.name.starts_with("linkTo")
    })
}

/// A Java or native frame.
pub struct FrameView<'s> {
    stack: &'s StackView<'s>,
    frame: FrameRef,
    location: Location,
}

impl FrameView<'_> {
    pub fn location(&self) -> Location {
        self.location
    }

    /// `None` in a static method.
    pub fn this(&self) -> Option<Handle> {
        self.frame.receiver(self.stack.current)
    }

    pub fn local(&self, slot: u16, kind: Kind) -> Result<Value> {
        self.check(slot, kind)?;
        self.frame.local(self.stack.current, slot, kind).ok_or(Error::TypeMismatch)
    }

    /// An object must fit the local's declared type, or with no variable table, be of its present value's class.
    pub fn set_local(&self, slot: u16, value: Value) -> Result<()> {
        let current = self.stack.current;
        self.check(slot, value.kind())?;
        if let Some(object) = value.object()
            && !self.accepts(slot, object)
        {
            return Err(Error::TypeMismatch);
        }
        self.stack.owner.context().stack.mark_for_deoptimisation(self.frame);
        self.frame.set_local(current, slot, value).then_some(()).ok_or(Error::TypeMismatch)
    }

    fn accepts(&self, slot: u16, object: Handle) -> bool {
        let (current, Location { body, bci }) = (self.stack.current, self.location);
        let variables = body.code().map(|code| code.local_variables()).unwrap_or_default();
        let is_in_scope = |start: u16, length: u16| {
            bci.and_then(|bci| bci.checked_sub(start)).is_some_and(|offset| offset <= length)
        };
        let declared = variables
            .iter()
            .find(|variable| variable.slot == slot && is_in_scope(variable.start, variable.length));
        match declared.and_then(|variable| body.file().pool.utf8(variable.descriptor)) {
            Some(text) => {
                inspect::check_value(current, object.into(), text, body.method().class().loader())
                    .is_ok()
            }
            None => {
                let present =
                    self.frame.local(current, slot, Kind::Reference).and_then(Value::object);
                present.is_some_and(|present| {
                    object.class(current).is_subtype_of(present.class(current))
                })
            }
        }
    }

    fn check(&self, slot: u16, kind: Kind) -> Result<()> {
        let code = self.location.body.code().ok_or(Error::OpaqueFrame)?;
        let is_inside = u32::from(slot) + u32::from(kind.slots()) <= code.max_locals.into();
        let has_value = || {
            self.frame
                .slot_types()
                .get(usize::from(slot))
                .is_some_and(|found| *found != SlotType::Unusable)
        };
        if is_inside && has_value() { Ok(()) } else { Err(Error::InvalidSlot) }
    }
}
