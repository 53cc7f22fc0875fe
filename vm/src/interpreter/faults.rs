//! The exceptions that bytecodes throw, with HotSpot's messages.

use fathom_classfile::{Instruction, InvokeKind, Kind};

use crate::instrument::raise;
use crate::loading::{access, select};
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
    match thread.top_frame().operand_value(thread, 1, Kind::Reference).object() {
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

pub(super) fn throw_wrong_receiver(thread: &mut Thread, call: &GuardedCall) -> Thrown {
    let frame = thread.top_frame();
    let receiver = frame.operand_object(thread, call.method.argument_slots());
    let receiver = receiver.expect("the loop has ruled out null").class();
    let (exception, message) = match bytecode_of(frame) {
        Instruction::Invoke(InvokeKind::Special, _) => {
            let message = format!(
                "Receiver class {} must be the current class or a subtype of interface {}",
                receiver.java_name(),
                call.interface.java_name()
            );
            (Exception::IllegalAccess, message)
        }
        _ => (
            Exception::IncompatibleClassChange,
            select::not_implemented_text(receiver, call.interface),
        ),
    };
    raise::hidden_from_steps(thread, |thread| thread.throw(exception, message))
}

fn describe(thread: &Thread, fault: Fault) -> (Exception, Option<String>) {
    let frame = thread.top_frame();
    let object =
        |from_top| frame.operand_object(thread, from_top).expect("the loop has ruled out null");
    let (exception, message) = match fault {
        Fault::Null => return (Exception::NullPointer, None),
        Fault::Bounds => {
            let above_index = if let Instruction::ArrayStore(kind) = bytecode_of(frame) {
                kind.slots()
            } else {
                0
            };
            let index = frame.operand_bits(above_index + 1) as i32;
            let length = object(above_index + 2).length();
            (
                Exception::ArrayIndexOutOfBounds,
                format!("Index {index} out of bounds for length {length}"),
            )
        }
        Fault::DivisionByZero => (Exception::Arithmetic, "/ by zero".to_owned()),
        Fault::Cast => {
            let Instruction::CheckCast(index) = bytecode_of(frame) else {
                unreachable!("only a cast fails so")
            };
            let from = object(1).class();
            let to = frame
                .body()
                .and_then(|body| body.pool().resolved_class(index))
                .expect("it was resolved");
            let place = access::describe_modules_and_loaders(thread, from, to);
            let from = from.java_name();
            let to = to.java_name();
            (Exception::ClassCast, format!("class {from} cannot be cast to class {to} ({place})"))
        }
        Fault::ArrayStore => (Exception::ArrayStore, object(1).class().java_name()),
        Fault::NotOwner => return (Exception::IllegalMonitorState, None),
        Fault::Unlinked => (Exception::Internal, "a method handle has not been linked".to_owned()),
    };
    (exception, Some(message))
}
