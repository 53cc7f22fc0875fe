//! The exceptions that bytecodes throw, with HotSpot's messages.

use fathom_classfile::{Instruction, InvokeKind, Kind};

use crate::instrument::raise;
use crate::loading::{access, select};
use crate::model::Class;
use crate::model::dispatch::GuardedCall;
use crate::stack::FrameRef;
use crate::threads::{Exception, Thread, Thrown};

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Null,
    Bounds,
    DivisionByZero,
    Cast,
    ArrayStore,
    NotOwner,
    /// The receiver of a guarded call does not implement the interface.
    Receiver,
    /// A method handle or a member name leads to no method.
    Unlinked,
}

pub(super) fn bytecode_of(frame: FrameRef) -> Instruction {
    frame
        .body()
        .and_then(|body| body.flow())
        .expect("only Java frames run bytecode")
        .instruction(frame.node())
}

pub(super) fn throw_operand(thread: &mut Thread) -> Thrown {
    // SAFETY: `athrow` takes a reference.
    match unsafe { thread.top_frame().operand_value(thread, 1, Kind::Reference) }.object() {
        Some(exception) => thread.throw_object(exception),
        None => throw(thread, Fault::Null),
    }
}

pub(super) fn throw(thread: &mut Thread, fault: Fault) -> Thrown {
    let (exception, message) = describe(thread, fault);
    raise::hidden_from_steps(thread, |thread| match message {
        Some(message) => thread.throw(exception, message),
        None => thread.throw_bare(exception),
    })
}

fn describe(thread: &Thread, fault: Fault) -> (Exception, Option<String>) {
    let frame = thread.top_frame();
    let object = |from_top| {
        // SAFETY: each use names an operand that the loop has found to be an object.
        unsafe { frame.operand_object(thread, from_top) }.expect("the loop has ruled out null")
    };
    let (exception, message) = match fault {
        Fault::Null => return (Exception::NullPointer, None),
        Fault::Bounds => {
            let above_index = if let Instruction::ArrayStore(kind) = bytecode_of(frame) {
                kind.slots()
            } else {
                0
            };
            // SAFETY: the operand is the index.
            let index = unsafe { frame.operand(above_index + 1).read() } as i32;
            let length = object(above_index + 2).length();
            (
                Exception::ArrayIndexOutOfBounds,
                format!("Index {index} out of bounds for length {length}"),
            )
        }
        Fault::DivisionByZero => (Exception::Arithmetic, "/ by zero".to_owned()),
        Fault::Cast => {
            // SAFETY: a resolved cast keeps its class.
            let (from, to): (_, &Class) = (object(1).class(), unsafe { frame.insn().data_as() });
            let place = access::describe_modules_and_loaders(thread, from, to);
            let (from, to) = (from.java_name(), to.java_name());
            (Exception::ClassCast, format!("class {from} cannot be cast to class {to} ({place})"))
        }
        Fault::ArrayStore => (Exception::ArrayStore, object(1).class().java_name()),
        Fault::Receiver => {
            // SAFETY: a guarded call keeps its guard.
            let call: &GuardedCall = unsafe { frame.insn().data_as() };
            let receiver = object(call.method.argument_slots()).class();
            if let Instruction::Invoke(InvokeKind::Special, _) = bytecode_of(frame) {
                let (receiver, interface) = (receiver.java_name(), call.interface.java_name());
                (
                    Exception::IllegalAccess,
                    format!(
                        "Receiver class {receiver} must be the current class or a subtype of interface {interface}"
                    ),
                )
            } else {
                (
                    Exception::IncompatibleClassChange,
                    select::not_implemented_text(receiver, call.interface),
                )
            }
        }
        Fault::NotOwner => return (Exception::IllegalMonitorState, None),
        Fault::Unlinked => (Exception::Internal, "a method handle has not been linked".to_owned()),
    };
    (exception, Some(message))
}
