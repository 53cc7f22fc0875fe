//! The allocations that the loop cannot make from the thread's buffer.

use fathom_classfile::Instruction;

use super::faults::bytecode_of;
use super::{Resume, is_redirected, returns};
use crate::heap::Handle;
use crate::instrument::raise::hidden_from_steps;
use crate::model::Class;
use crate::threads::{Result, Thread};
use crate::{heap, model};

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
    let length = |from_top| frame.operand_bits(from_top) as i32;
    let lengths: Vec<i32> = (1..=dimensions).rev().map(length).collect();
    hidden_from_steps(thread, |thread| heap::new_multi_array(thread, class, &lengths))
}

pub(super) fn allocate(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let pool = frame.body().expect("only Java frames allocate").pool();
    let resolved = |index| pool.resolved_class(index).expect("it was resolved");
    let class = match bytecode_of(frame) {
        Instruction::NewMultiArray(index, _) => {
            hidden_from_steps(thread, |thread| pool.class(thread, index))?
        }
        Instruction::NewArray(kind) => model::primitive_array(kind),
        Instruction::NewRefArray(index) => {
            resolved(index).existing_array().expect("it was resolved")
        }
        Instruction::New(index) => resolved(index),
        other => unreachable!("{other:?} allocates nothing"),
    };
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    let object = new_object(thread, class)?;
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    Ok(returns::complete_with(thread, object.into()))
}
