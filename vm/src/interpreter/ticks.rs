//! The ticks that the interpreter's loop leaves to the VM, and where a frame stands when one expires the budget.
//!
//! Other threads run during an expiry and can see the frame, so it stands where compiled code's would: at the
//! target of the jump, or in the prologue.

use fathom_classfile::Instruction;

use super::{Resume, is_redirected, poll};
use crate::code::{Form, NodeId};
use crate::instrument::probes;
use crate::runtime;
use crate::stack::FrameRef;
use crate::threads::{Result, Thread};

/// Renews the budget, and polls, since compiled loops that count ticks poll nowhere else.
pub(crate) fn expire(thread: &mut Thread) -> Result<()> {
    runtime::ticks::expire(thread)?;
    poll(thread).map(drop)
}

/// Counts the entry to the top frame's method, if that is a tick.
pub(super) fn count_entry(thread: &mut Thread) -> Result<()> {
    let flow = thread.top_frame().body().and_then(|body| body.flow());
    if flow.is_some_and(|flow| flow.is_entry_a_tick()) && !thread.context().ticks.count() {
        return expire(thread);
    }
    Ok(())
}

/// Takes the top frame's backward jump, whose tick has expired the budget.
pub(super) fn expire_at_target(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let before = frame.code().expect("a break frame has no loops");
    let target = target_of_taken_jump(frame);
    // The fast form may have no instruction of its own for the target.
    let exact = if before.form == Form::Fast { before.body.form(Form::Exact) } else { before };
    frame.jump_to(exact, target);
    expire(thread)?;
    if before.form == Form::Fast && !is_redirected(thread) {
        let is_unchanged = frame.code().is_some_and(|code| std::ptr::eq(code, exact));
        if is_unchanged && probes::probed_code(before.body).is_none() {
            frame.jump_to(before, target);
        }
    }
    Ok(Resume::Arrive)
}

fn target_of_taken_jump(frame: FrameRef) -> NodeId {
    let flow = frame.body().and_then(|body| body.flow()).expect("only Java frames jump");
    let node = frame.node();
    let last_successor = |jump| flow.successors(jump).pop().expect("a jump has a target");
    match flow.instruction(node) {
        Instruction::Switch => {
            let table = flow.switch(node);
            let key = frame.operand_bits(1) as i32;
            let case = table.cases.iter().find(|case| case.0 == key);
            flow.target(node, case.map_or(table.default, |case| case.1))
        }
        // The fast form has fused it with the branch.
        Instruction::CompareLongs => last_successor(node.next()),
        _ => last_successor(node),
    }
}
