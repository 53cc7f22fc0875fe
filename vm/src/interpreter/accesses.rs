//! The bytecodes before which a hunt may preempt a thread, and what each is about to touch.
//!
//! Nothing is resolved here, since a replay looks only at the bytecodes where the log has a preemption.

use fathom_classfile::Instruction;

use super::Resume;
use crate::code::Op;
use crate::heap::Handle;
use crate::model::{Body, Field, lookup};
use crate::replay::hunt::{self, Access, Subject, Use};
use crate::replay::{self, Mode};
use crate::threads::Thread;

/// Whether the loop leaves before this operation, while accesses are watched.
#[inline(always)]
pub(super) fn may_access(op: Op) -> bool {
    let is_within = |first: Op, last: Op| (first as u16..=last as u16).contains(&(op as u16));
    is_within(Op::LoadByte, Op::StoreRef)
        || is_within(Op::GetByte, Op::PutStaticAny)
        || matches!(op, Op::Resolve | Op::MonitorEnter)
}

/// The top frame is about to go on in this way. True if other threads have run first.
pub(super) fn before_instruction(thread: &mut Thread, resume: Resume) -> bool {
    // A preemption comes before the instruction's probe, so that a watchpoint is followed at once by its write. In a
    // replay, a method's first probe may have fired already.
    let is_due = match resume {
        Resume::Arrive => true,
        Resume::Retry => replay::mode(thread) == Mode::Replaying,
        Resume::With(_) => false,
    };
    let frame = thread.top_frame();
    if !is_due || !may_access(frame.insn().real()) {
        return false;
    }
    frame.make_exact();
    hunt::before_access(thread, describe)
}

/// A synchronised method is about to enter this monitor.
pub(super) fn before_prologue(thread: &mut Thread, object: Handle) {
    hunt::before_prologue(thread, |thread| {
        let object = object.get(thread);
        Some(Access::new(Use::Acquire, Subject::Monitor(object.class()), Some(object)))
    });
}

fn describe(thread: &Thread) -> Option<Access> {
    use Instruction::*;
    let frame = thread.top_frame();
    // A `VarHandle` looks at its own fields before it makes the access that counts.
    let body = frame.body().filter(|body| body.method().class().package() != "java/lang/invoke")?;
    let flow = body.flow()?;
    let instruction = flow.instruction(frame.node());
    let operands = flow.operand_count(frame.node());
    let first = || frame.operand_object(thread, operands);
    let usage = if matches!(instruction, PutField(_) | PutStatic(_) | ArrayStore(_)) {
        Use::Write
    } else {
        Use::Read
    };
    let of_field = |index, holder| {
        let field = loaded_field(body, index)?;
        // A constructor may have let its object escape before it writes a final field.
        let may_race = !field.access().is_final()
            || matches!(instruction, PutField(_)) && hunt::is_of_program(body);
        may_race.then(|| Access::new(usage, Subject::Field(field), holder))
    };
    let in_initialiser = || {
        (body.method().name() == "<clinit>")
            .then(|| Access::new(Use::Acquire, Subject::Class, None))
    };
    match instruction {
        GetField(index) | PutField(index) => of_field(index, Some(first()?)),
        GetStatic(index) | PutStatic(index) => of_field(index, None).or_else(in_initialiser),
        ArrayLoad(_) | ArrayStore(_) => {
            let index = frame.operand_bits(operands - 1) as u32 as usize;
            Some(Access::new(usage, Subject::Element(first()?.class(), index), first()))
        }
        MonitorEnter => {
            Some(Access::new(Use::Acquire, Subject::Monitor(first()?.class()), first()))
        }
        Invoke(..) | New(_) => in_initialiser(),
        _ => None,
    }
}

/// The field, unless its class has yet to be loaded.
fn loaded_field(body: &Body, index: u16) -> Option<&'static Field> {
    body.pool().resolved_field(index).or_else(|| {
        let member = body.file().pool.member(index)?;
        let class = body.method().class().loader().find_loaded(member.class)?;
        lookup::find_field(class, member.name, member.descriptor)
    })
}
