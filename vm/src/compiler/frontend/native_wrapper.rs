//! The compiled code of a native method: it passes the arguments as JNI specifies, and calls the C function.
//! It is the method's entry point, or is inlined. `compiled::native_wrapper` does the rest of the crossing.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Function, InstBuilder, Value, types};
use fathom_classfile::Kind;

use super::calls::{Call, result_facts};
use super::exits::Top;
use super::graph_builder::GraphBuilder;
use super::prologue::Prologue;
use crate::code::{Form, Layout, SlotType};
use crate::compiled::native_wrapper::{enter, leave, reset_float_mode};
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::compiler::lower::{arithmetic, ir_type, slot_ir_type, thread};
use crate::config::config;
use crate::instrument::probes;
use crate::model::{Body, Class, Method};
use crate::runtime::upcalls;
use crate::threads::offsets;

/// Whether a call of this native method is no more than a call of its C function.
pub fn is_possible(body: &'static Body) -> bool {
    body.method().is_native()
        && !probes::are_calls_watched(body.method().class())
        && !config().counts_ticks
        && !config().check_jni
        && !body.is_synchronized()
        && probes::probed_code(body).is_none()
        && (upcalls::get().builtin)(body.method()).is_none()
}

pub fn translate(body: &'static Body) -> Function {
    let (mut ir, mut prologue) = Prologue::start();
    let Prologue { base, caller_header: header, depth, .. } = prologue;
    let unbound = ir.cold_block();
    let wrapper = Wrapper::prepare(&mut ir, &mut prologue, body, 0, unbound);
    let result = wrapper.emit(&mut ir, base, Top { header, depth });
    ir.ins().return_(&[result]);

    ir.switch_to(unbound);
    prologue.interpret_instead(&mut ir);
    prologue.emit(&mut ir, None);
    ir.function
}

impl GraphBuilder<'_> {
    /// Compiles a frequent call of a native method with its wrapper inlined. False if it has to be made like any other.
    pub fn inline_wrapper(&mut self, call: Call, method: &'static Method) -> bool {
        let is_worth_it = method.is_bound() && !self.ir.is_in_cold_block();
        let body = method.existing_body().filter(|&body| is_worth_it && is_possible(body));
        let Some(body) = body else { return false };
        self.depend_on(body);
        let unbound = self.check_exit(call.scope);
        let offset = call.base * Layout::SLOT as usize;
        let wrapper = Wrapper::prepare(&mut self.ir, &mut self.prologue, body, offset, unbound);
        let base = self.ir.add(self.state.base(), offset);
        let word = self.call_that_may_throw(call.scope, |ir, top| wrapper.emit(ir, base, top));
        self.finish_call_with(call, word, result_facts(method));
        true
    }
}

/// A call that is ready to be made.
struct Wrapper {
    body: &'static Body,
    function: Value,
    /// The address of the call's state on the C stack.
    call: Value,
}

impl Wrapper {
    /// `offset` is that of the method's frame, in bytes from the root's first local.
    fn prepare(
        ir: &mut Emitter,
        prologue: &mut Prologue,
        body: &'static Body,
        offset: usize,
        unbound: Block,
    ) -> Self {
        prologue.note_frame(offset + body.form(Form::Fast).layout.size as usize);
        prologue.note_call();
        // C may register another function at any time, or none.
        let binding = ir.address(&body.method().native_function);
        let function = ir.load(WORD, Region::Vm, binding, 0);
        ir.branch_if_zero(function, unbound);
        Self { body, function, call: prologue.native_call(ir) }
    }

    /// Returns the result's bits, as an entry point does.
    fn emit(self, ir: &mut Emitter, base: Value, caller: Top) -> Value {
        let Self { body, function, call } = self;
        let method = body.method();
        let code = ir.address(body.form(Form::Fast));
        let operands = [base, caller.header, caller.depth, code, ir.thread(), call];
        ir.call6(enter, operands);

        let mut arguments = vec![thread::load(ir, WORD, offsets::JNI_ENV)];
        arguments.extend(method.is_static().then(|| ir.address(method.class().mirror_root())));
        let slots = body.argument_types().iter().enumerate();
        arguments.extend(slots.filter_map(|(index, &kind)| argument(ir, base, index, kind)));
        let kind = method.result_kind();
        let result = ir.call_untyped(function, &arguments, ir_type(kind));

        let bits = slot_bits(ir, result, kind);
        if may_change_float_mode(method.class()) {
            ir.call0(reset_float_mode, []);
        }
        let leave = if kind == Kind::Reference { leave::<true> } else { leave::<false> };
        let operands = [ir.thread(), call, caller.depth, bits];
        ir.call4(leave, operands)
    }
}

/// Reading MXCSR stalls the processor, so it is skipped for the natives of `java.base`, which do not change it. The
/// library loader is the exception, since it runs the initialisers of other libraries.
fn may_change_float_mode(class: &Class) -> bool {
    class.module().name.as_deref() != Some("java.base")
        || class.name().starts_with("jdk/internal/loader/")
}

/// What C is given for a slot. A reference is the slot's address, or null. The collector may be moving the object
/// by now, which does not change whether it is null.
fn argument(ir: &mut Emitter, base: Value, index: usize, kind: SlotType) -> Option<Value> {
    if kind == SlotType::Unusable {
        return None;
    }
    let offset = index * Layout::SLOT as usize;
    let value = ir.load(slot_ir_type(kind), Region::Frame, base, offset);
    if kind != SlotType::Reference {
        return Some(value);
    }
    let slot = ir.add(base, offset);
    Some(ir.ins().select(value, slot, value))
}

/// C leaves the bits above a small result undefined, and any `jboolean` but zero is true.
fn slot_bits(ir: &mut Emitter, result: Value, kind: Kind) -> Value {
    let value = match kind {
        Kind::Boolean => {
            let byte = ir.convert(result, types::I8);
            ir.compare_with(IntCC::NotEqual, byte, 0)
        }
        Kind::Byte | Kind::Char | Kind::Short => arithmetic::narrow(ir, result, kind),
        _ => result,
    };
    ir.pack_word(value)
}
