//! The allocations that the loop cannot make from the thread's buffer.

use fathom_classfile::Instruction;

use super::faults::bytecode_of;
use super::{Resume, advance, is_redirected};
use crate::heap;
use crate::heap::Handle;
use crate::instrument::raise::hidden_from_steps;
use crate::model::Class;
use crate::threads::{Result, Thread};

/// Makes what the top frame's bytecode asks for, which is an instance of `class`.
pub(crate) fn new_object(thread: &mut Thread, class: &'static Class) -> Result<Handle> {
    if !class.is_array() {
        return hidden_from_steps(thread, |thread| heap::new_instance(thread, class));
    }
    let frame = thread.top_frame();
    let dimensions = if let Instruction::NewMultiArray(_, dimensions) = bytecode_of(frame) {
        dimensions.into()
    } else {
        1
    };
    // SAFETY: these operands are the lengths.
    let length = |from_top| unsafe { frame.operand(from_top).read() } as i32;
    let lengths: Vec<i32> = (1..=dimensions).rev().map(length).collect();
    hidden_from_steps(thread, |thread| heap::new_multi_array(thread, class, &lengths))
}

pub(super) fn allocate(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let pool = frame.body().expect("only Java frames allocate").pool();
    let class = match bytecode_of(frame) {
        Instruction::NewMultiArray(index, _) => {
            hidden_from_steps(thread, |thread| pool.class(thread, index))?
        }
        // SAFETY: the other allocations keep the class that they have resolved to.
        _ => unsafe { frame.insn().data_as::<Class>() },
    };
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    let object = new_object(thread, class)?;
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    // SAFETY: in every form, operand `a` is where the result goes.
    unsafe { frame.slot(frame.insn().a).write(object.get(thread).address() as u64) };
    Ok(advance(thread))
}
