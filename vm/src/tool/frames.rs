//! Reading and changing the frames of a thread that is held.

use fathom_classfile::{Instruction, Kind, descriptor};

use super::inspect;
use super::thread::{Handle, Thread};
use super::value::Value;
use crate::code::SlotType;
use crate::instrument::thread_state::{ForcedResult, RepeatedCall};
use crate::instrument::{Error, Result, step, visible_frames};
use crate::jni::mixed_stack::{MixedFrame, Snapshot};
use crate::model::Class;
use crate::stack::{CompiledFrames, FrameRef, Location};
use crate::threads::{Blocker, JavaThread, Stopped, monitor};
use crate::{heap, interpreter};

/// Runs `work` while the target's stack cannot change. It should be brief, and must not block.
pub fn with_stack<'s, R>(
    thread: &mut Thread<'s>,
    target: &JavaThread,
    work: impl FnOnce(&Thread<'s>, &mut StackView<'_, 's>) -> Result<R>,
) -> Result<R> {
    let outcome =
        thread.with_held(target, |current, owner| work(current, &mut StackView { current, owner }));
    outcome.unwrap_or(Err(Error::ThreadNotAlive))
}

/// Runs `work` on each `java.lang.Thread`, with its stack if it has one, all at one moment.
pub fn with_stacks<'s, 'h, R>(
    thread: &mut Thread<'s>,
    objects: &[Handle<'h>],
    work: impl Fn(&Thread<'s>, Handle<'h>, Option<StackView<'_, 's>>) -> R,
) -> Vec<R> {
    thread.with_world(|current, world| {
        let visit = |&object: &Handle<'h>| {
            let target = inspect::live_thread(current, object).ok().flatten();
            let owner = target.as_deref().and_then(|target| world.stopped(target));
            work(current, object, owner.map(|owner| StackView { current, owner }))
        };
        objects.iter().map(visit).collect()
    })
}

/// The stack of a thread that is held for `'h`. Handles are made in the caller's scope `'s`.
pub struct StackView<'h, 's> {
    current: &'h Thread<'s>,
    owner: Stopped<'h>,
}

impl<'s> StackView<'_, 's> {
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

    /// How many invokes are in progress on the thread.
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
    pub fn frames(&self) -> impl Iterator<Item = FrameView<'_, 's>> {
        visible_frames::frames(self.owner).map(|(frame, location)| {
            self.current.keep(location.body);
            FrameView { stack: self, frame, location }
        })
    }

    /// The frame at this depth, zero being the top.
    pub fn frame_at(&self, depth: usize) -> Result<FrameView<'_, 's>> {
        self.frames().nth(depth).ok_or(Error::NoMoreFrames)
    }

    /// The Java, native, break and C frames, innermost first.
    pub fn mixed(&self) -> Vec<MixedFrame> {
        let mut frames = Snapshot::of_held(&self.owner).program_frames();
        frames.iter().filter_map(|frame| frame.location).for_each(|at| self.current.keep(at.body));
        let calls = frames.iter().enumerate().filter(|(_, frame)| frame.location.is_some());
        if let Some((last, _)) = calls.take(visible_frames::left_out(self.owner)).last() {
            frames.drain(..=last);
        }
        frames
    }

    /// The monitors that the thread owns, innermost first, each with the depth of the frame that entered it.
    pub fn owned_monitors(&self) -> Vec<(Handle<'s>, Option<usize>)> {
        let keys: Vec<_> = self.frames().map(|view| view.frame.key()).collect();
        let mut owned: Vec<(Handle, Option<usize>)> = Vec::new();
        for record in self.owner.context().locks.borrow().iter().rev() {
            let object = record.object(self.current.raw());
            let is_listed = owned.iter().any(|(other, _)| other.get(self.current) == object);
            // A thread in `wait` has a record of the monitor, and does not own it.
            if !is_listed && monitor::is_held_by(&self.owner, object) {
                owned.push((
                    self.current.handle(object),
                    keys.iter().position(|&key| Some(key) == record.frame),
                ));
            }
        }
        owned
    }

    /// Pops the frames down to and including this depth, without events. The thread will repeat the
    /// call of the last one, and hit a breakpoint at that call.
    pub fn pop_through(&mut self, depth: usize) -> Result<()> {
        self.frame_at(depth.saturating_add(1))?;
        let affected: Vec<_> = self.owner.frames().take(depth + 2).collect();
        let is_java =
            |frame: &FrameRef| frame.location().is_some_and(|location| location.bci.is_some());
        if !affected.iter().all(is_java) || !can_repeat_call(affected[depth + 1]) {
            return Err(Error::OpaqueFrame);
        }
        let context = self.owner.context();
        affected.iter().for_each(|&frame| context.stack.mark_for_deoptimisation(frame));
        clear_retyped_arguments(self.current, affected[depth]);
        for frame in &affected[..=depth] {
            context.tools().forced.borrow_mut().retain(|forced| forced.frame != frame.key());
            interpreter::abandon(self.current.raw(), self.owner);
        }
        context.tools().repeated_call.set(Some(RepeatedCall::ForBreakpoints));
        step::restart(self.owner);
        self.end_wait_for_monitor();
        Ok(())
    }

    /// Pops the top frame. Unlike [`StackView::pop_through`], steps report the repeated call too.
    pub fn pop_and_arrive(&mut self) -> Result<()> {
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
        let context = self.owner.context();
        let method = top.location.method();
        if top.location.bci.is_none() || context.stack.top() != Some(top.frame) {
            return Err(Error::OpaqueFrame);
        }
        let result = descriptor::result(method.descriptor());
        let value = match (value, method.result_kind()) {
            (Value::Void, Kind::Void) => value.raw(),
            (_, Kind::Reference) => {
                inspect::check_value(self.current, value, result, method.class().loader())
                    .map_err(|_| Error::TypeMismatch)?;
                value.raw()
            }
            (_, kind) if kind != Kind::Void && SlotType::of(value.kind()) == SlotType::of(kind) => {
                heap::Value::primitive(kind, value.raw().to_bits(self.current.raw()))
            }
            _ => return Err(Error::TypeMismatch),
        };
        let mut forced = context.tools().forced.borrow_mut();
        if forced.iter().any(|forced| forced.frame == top.frame.key()) {
            return Err(Error::Busy);
        }
        forced.push(ForcedResult::new(self.current.raw(), top.frame.key(), value));
        context.stack.mark_for_deoptimisation(top.frame);
        context.stack.is_redirected.set(true);
        self.end_wait_for_monitor();
        Ok(())
    }
}

/// A repeated call passes what the callee's locals hold now, and bytecode may have reused those for
/// objects of other classes. Such arguments become null.
fn clear_retyped_arguments(thread: &Thread, frame: FrameRef) {
    let Some(method) = frame.body().map(|body| body.method()) else { return };
    let clear_unless = |slot: u16, fits: &dyn Fn(&'static Class) -> bool| {
        let object = frame.local(thread.raw(), slot, Kind::Reference).and_then(heap::Value::object);
        if object.is_some_and(|object| !fits(object.class(thread.raw()))) {
            frame.set_local(thread.raw(), slot, heap::Value::NULL);
        }
    };
    if !method.is_static() {
        clear_unless(0, &|class| class.is_subtype_of(method.class()));
    }
    let mut slot = u16::from(!method.is_static());
    for parameter in descriptor::parameters(method.descriptor()) {
        clear_unless(slot, &|class| has_supertype_named(class, parameter));
        slot += Kind::of(parameter).slots();
    }
}

/// It goes by name, as the verifier does, since the method's loader may not have resolved the type.
fn has_supertype_named(class: &'static Class, descriptor: &str) -> bool {
    if let Some(inner) = descriptor.strip_prefix('[') {
        return class.component().is_some_and(|component| has_supertype_named(component, inner));
    }
    let mut supertypes = class.superclass_chain().chain(class.all_interfaces().iter().copied());
    supertypes.any(|supertype| supertype.signature() == descriptor)
}

/// A `linkTo` call cannot be repeated: its last argument is dropped when its target starts. This reads
/// the bytecode, since a frame that has changed its form may be at an unresolved instruction.
fn can_repeat_call(caller: FrameRef) -> bool {
    let Some(flow) = caller.body().and_then(|body| body.flow()) else { return false };
    let Instruction::Invoke(_, index) = flow.instruction(caller.node()) else { return true };
    flow.pool.member(index).is_none_or(|callee| {
        callee.class != "java/lang/invoke/MethodHandle" || !callee.name.starts_with("linkTo")
    })
}

/// A Java or native frame.
pub struct FrameView<'v, 's> {
    stack: &'v StackView<'v, 's>,
    frame: FrameRef,
    location: Location,
}

impl<'s> FrameView<'_, 's> {
    /// The method, and the bytecode that it is running.
    pub fn location(&self) -> Location {
        self.location
    }

    /// The receiver, or `None` in a static method.
    pub fn this(&self) -> Option<Handle<'s>> {
        let current = self.stack.current;
        self.frame.receiver(current.raw()).map(|raw| current.wrap(raw))
    }

    /// Reads a local variable, which must hold a value of this kind.
    pub fn local(&self, slot: u16, kind: Kind) -> Result<Value<'s>> {
        self.check(slot, kind)?;
        let current = self.stack.current;
        let raw = self.frame.local(current.raw(), slot, kind).ok_or(Error::TypeMismatch)?;
        Ok(Value::from_raw(current, raw))
    }

    /// Writes a local variable. An object must fit the declared type or, if the method has no
    /// `LocalVariableTable`, the class of the present value.
    pub fn set_local(&self, slot: u16, value: Value) -> Result<()> {
        let current = self.stack.current;
        self.check(slot, value.kind())?;
        if let Some(object) = value.object()
            && !self.accepts(slot, object)
        {
            return Err(Error::TypeMismatch);
        }
        self.stack.owner.context().stack.mark_for_deoptimisation(self.frame);
        self.frame
            .set_local(current.raw(), slot, value.raw())
            .then_some(())
            .ok_or(Error::TypeMismatch)
    }

    fn accepts(&self, slot: u16, object: Handle) -> bool {
        let current = self.stack.current;
        let Location { body, bci } = self.location;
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
                let present = self.local(slot, Kind::Reference).ok().and_then(Value::object);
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
