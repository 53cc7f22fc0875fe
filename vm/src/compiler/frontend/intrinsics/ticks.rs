//! Which intrinsics a VM that counts ticks may use: those that no program can tell from their methods.

use fathom_classfile::Instruction;

use crate::compiler::analysis::resolved::{CallKind, Resolved};
use crate::model::Method;
use crate::runtime::upcalls;

/// The most frames that an intrinsic may stand for.
const MOST_FRAMES: usize = 4;
/// In slots, locals and operands together.
const LARGEST_FRAME: usize = 60;
/// In bytes. It covers the frames that an intrinsic skips, with their headers.
pub const HEADROOM: usize = MOST_FRAMES * (LARGEST_FRAME + 4) * size_of::<u64>();

/// Whether no call of the method can make a tick, load or initialise a class, or run C code, which is logged.
pub fn is_unobservable(method: &'static Method) -> bool {
    is_unobservable_within(method, MOST_FRAMES)
}

fn is_unobservable_within(method: &'static Method, frames: usize) -> bool {
    use Instruction as I;
    if frames == 0 {
        return false;
    }
    if method.is_native() {
        return (upcalls::get().builtin)(method).is_some();
    }
    let Some(body) = method.existing_body() else { return false };
    let Some(flow) = body.flow() else { return false };
    let slots = usize::from(flow.code.max_locals) + usize::from(flow.code.max_stack);
    let is_quiet = |node| match flow.instruction(node) {
        I::Invoke(..) | I::InvokeDynamic(_) => match Resolved::at(body, node).map(Resolved::call) {
            Some(CallKind::Static(callee) | CallKind::Direct(callee)) => {
                is_unobservable_within(callee, frames - 1)
            }
            _ => false,
        },
        I::GetField(_) | I::GetStatic(_) => Resolved::at(body, node).is_some(),
        constant @ (I::Ldc(_) | I::Ldc2(_)) => flow.constant(constant).is_some(),
        I::PutField(_) | I::PutStatic(_) | I::CheckCast(_) | I::InstanceOf(_) => false,
        I::New(_) | I::NewArray(_) | I::NewRefArray(_) | I::NewMultiArray(..) => false,
        _ => !flow.may_jump_back(node),
    };
    slots <= LARGEST_FRAME && !flow.is_entry_a_tick() && flow.ids().all(is_quiet)
}
