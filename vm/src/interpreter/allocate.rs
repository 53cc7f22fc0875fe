//! The allocations that the loop cannot make from the thread's buffer.

use fathom_classfile::Instruction;

use super::faults::bytecode_of;
use super::{Resume, advance, is_redirected};
use crate::classes::Class;
use crate::heap;
use crate::runtime::Result;
use crate::threads::Thread;
use crate::tool::raise::hidden_from_steps;

pub(super) fn allocate(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let pool = frame.body().expect("only Java frames allocate").pool();
    let instruction = bytecode_of(frame);
    let dimensions = match instruction {
        Instruction::New(_) => 0,
        Instruction::NewMultiArray(_, dimensions) => dimensions.into(),
        _ => 1,
    };
    // SAFETY: these operands are the lengths.
    let length = |from_top| unsafe { frame.operand(from_top).read() } as i32;
    let lengths: Vec<i32> = (1..=dimensions).rev().map(length).collect();
    let class = match instruction {
        Instruction::NewMultiArray(index, _) => {
            hidden_from_steps(thread, |thread| pool.class(thread, index))?
        }
        // SAFETY: the other allocations keep the class that they have resolved to.
        _ => unsafe { frame.insn().data_as::<Class>() },
    };
    let object = hidden_from_steps(thread, |thread| match lengths.is_empty() {
        true => heap::new_instance(thread, class),
        false => heap::new_multi_array(thread, class, &lengths),
    })?;
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    // SAFETY: in every form, operand `a` is where the result goes.
    unsafe { frame.slot(frame.insn().a).write(object.get(thread).address() as u64) };
    Ok(advance(thread))
}
