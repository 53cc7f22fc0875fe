//! The ways in which an intrinsic replaces a call.

use std::ffi::CString;

use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use fathom_classfile::Kind;

use super::unsafe_access::{self, Operation};
use crate::compiler::frontend::calls::Call;
use crate::compiler::frontend::graph_builder::GraphBuilder;
use crate::compiler::ir::{Emitter, Signature, WORD};
use crate::compiler::lower::ir_type;
use crate::compiler::state::Slot;
use crate::compiler::stubs::DECLINED;
use crate::jni::libraries;
use crate::model::Method;

/// Replaces the call's arguments by its result, or declines with `None` before it has emitted anything.
pub type Custom = fn(&mut GraphBuilder, Call, &'static Method) -> Option<()>;

#[derive(Clone, Copy)]
pub enum Expansion {
    Unary(fn(&mut Emitter, Value) -> Value),
    Binary(fn(&mut Emitter, Value, Value) -> Value),
    Custom(Custom),
    UnsafeAccess(Operation),
    /// A direct call of the method's C function in `libjava`.
    StrictMath,
    Stub(Stub),
}

#[derive(Clone, Copy)]
pub struct Stub {
    pub address: *const (),
    pub signature: Signature,
    pub has_receiver: bool,
}

impl Stub {
    /// Emits the call, with the arguments from the slot `base` on, and gives the answer.
    pub fn call(self, builder: &mut GraphBuilder, base: usize, method: &Method) -> Value {
        assert_eq!(self.has_receiver, !method.is_static(), "the receiver of {method}");
        let mut values = vec![builder.ir.thread()];
        values.extend(arguments_from(builder, base, method));
        let callee = builder.ir.int(WORD, self.address as u64);
        let answer = builder.ir.call_with_signature(self.signature, callee, &values);
        answer.expect("every stub returns an answer")
    }
}

impl Expansion {
    /// As for [`Custom`].
    pub fn emit(
        self,
        builder: &mut GraphBuilder,
        call: Call,
        method: &'static Method,
    ) -> Option<()> {
        match self {
            Self::Unary(emit) => pure(builder, call, method, |ir, [only]| emit(ir, only)),
            Self::Binary(emit) => pure(builder, call, method, |ir, [one, two]| emit(ir, one, two)),
            Self::Custom(emit) => emit(builder, call, method)?,
            Self::UnsafeAccess(operation) => unsafe_access::emit(builder, call, method, operation),
            Self::StrictMath => strict_math(builder, call, method)?,
            Self::Stub(stub) => call_stub(builder, call, method, stub),
        }
        Some(())
    }
}

/// The values of the arguments, the receiver included.
pub fn arguments(builder: &mut GraphBuilder, call: Call, method: &Method) -> Vec<Value> {
    arguments_from(builder, call.base, method)
}

fn arguments_from(builder: &mut GraphBuilder, mut next: usize, method: &Method) -> Vec<Value> {
    let take = |kind: Kind| {
        let value = builder.value(next);
        next += usize::from(kind.slots());
        value
    };
    method.argument_kinds().map(take).collect()
}

/// Calls the real method if `needs_method` is not zero, and otherwise takes the result of `fast_path`.
///
/// The fast path may write to the heap without telling the value table, which the merge with the call
/// empties.
pub fn with_slow_call(
    builder: &mut GraphBuilder,
    call: Call,
    method: &'static Method,
    needs_method: Value,
    fast_path: impl FnOnce(&mut GraphBuilder) -> Option<Slot>,
) {
    let slow = builder.ir.cold_block();
    builder.ir.branch_if(needs_method, slow);
    let slow = builder.fork_edge(slow, |builder| builder.call_out_of_line(call, method));
    let result = fast_path(builder);
    builder.finish_call(call, result);
    builder.merge_with(slow);
}

fn pure<const COUNT: usize>(
    builder: &mut GraphBuilder,
    call: Call,
    method: &Method,
    emit: impl FnOnce(&mut Emitter, [Value; COUNT]) -> Value,
) {
    let arguments = arguments(builder, call, method).try_into();
    let result = emit(&mut builder.ir, arguments.expect("the row has the method's arity"));
    assert_eq!(builder.ir.type_of(result), ir_type(call.result), "the result of {method}");
    builder.finish_call(call, Some(Slot::of(call.result, result)));
}

/// These natives use neither their `JNIEnv` nor their class. Doubles have registers of their own, so
/// the call can leave both out.
fn strict_math(builder: &mut GraphBuilder, call: Call, method: &Method) -> Option<()> {
    type Unary = extern "C" fn(f64) -> f64;
    type Binary = extern "C" fn(f64, f64) -> f64;
    let name = CString::new(format!("Java_java_lang_StrictMath_{}", method.name())).ok()?;
    let address = libraries::libjava_symbol(&name)?.as_ptr() as u64;
    let callee = builder.ir.int(WORD, address);
    let result = match arguments(builder, call, method)[..] {
        [only] => builder.ir.call_indirect::<Unary>(callee, [only]),
        [one, two] => builder.ir.call_indirect::<Binary>(callee, [one, two]),
        _ => unreachable!("{method} is not a function of one or two doubles"),
    };
    builder.finish_call(call, Some(Slot::of(Kind::Double, result)));
    Some(())
}

fn call_stub(builder: &mut GraphBuilder, call: Call, method: &'static Method, stub: Stub) {
    let answer = stub.call(builder, call.base, method);
    let has_declined = builder.ir.compare_with(IntCC::Equal, answer, DECLINED);
    with_slow_call(builder, call, method, has_declined, |builder| {
        builder.unpack_result(call, answer)
    });
}
