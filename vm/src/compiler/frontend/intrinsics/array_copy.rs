//! `System.arraycopy` and `Unsafe.copyMemory`. Between primitive arrays of one known type, the range checks are in line.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::expansion::{arguments, with_slow_call};
use crate::compiled::invalidation;
use crate::compiler::frontend::calls::Call;
use crate::compiler::frontend::graph_builder::GraphBuilder;
use crate::compiler::helpers;
use crate::compiler::ir::WORD;
use crate::compiler::lower::heap;
use crate::config::config;
use crate::instrument::element_watch;
use crate::instrument::raise::Topic;
use crate::model::{Class, Method, layout};
use crate::platform::copy;
use crate::runtime::block_copy;

/// Whether a search for the last write of an element needs the real methods.
fn are_elements_watched(builder: &GraphBuilder) -> bool {
    if config().travels {
        invalidation::depend_on_watchers(Topic::Field, builder.compiled.job.body);
    }
    config().travels && element_watch::is_on()
}

/// After a fault the real method repeats the copy, and throws.
pub fn copy_memory(builder: &mut GraphBuilder, call: Call, method: &'static Method) -> Option<()> {
    if are_elements_watched(builder) {
        return None;
    }
    let mut arguments: [_; 6] = arguments(builder, call, method).try_into().expect("it takes six");
    // The thread takes the place of the `Unsafe`.
    arguments[0] = builder.ir.thread();
    let is_done = builder.ir.call6(block_copy::for_compiled_code, arguments);
    let has_faulted = builder.ir.is_zero(is_done);
    with_slow_call(builder, call, method, has_faulted, |_| None);
    Some(())
}

pub fn emit(builder: &mut GraphBuilder, call: Call, method: &'static Method) -> Option<()> {
    if are_elements_watched(builder) {
        return None;
    }
    let arrays = [call.base, call.base + 2];
    arrays.into_iter().for_each(|array| builder.check_non_null(call.scope, array));
    let [source, target] = arrays.map(|array| builder.state[array].facts.class);
    let is_primitive = |class: &&Class| class.component().is_some_and(Class::is_primitive);
    if let Some(class) = source.filter(is_primitive).filter(|_| source == target) {
        copy_primitives(builder, call, method, class.element_size());
    } else {
        let arguments = arguments(builder, call, method).try_into().expect("it takes five");
        let is_done = builder.ir.call5(helpers::copy_array, arguments);
        let has_failed = builder.ir.is_zero(is_done);
        with_slow_call(builder, call, method, has_failed, |_| None);
    }
    Some(())
}

fn copy_primitives(builder: &mut GraphBuilder, call: Call, method: &'static Method, size: usize) {
    let count = unsigned(builder, call.base + 4);
    let [(source, source_overruns), (target, target_overruns)] =
        [call.base, call.base + 2].map(|index| {
            let array = builder.value(index);
            let start = unsigned(builder, index + 1);
            let ir = &mut builder.ir;
            let length = heap::array_length(ir, array);
            let length = ir.ins().uextend(WORD, length);
            let end = ir.ins().iadd(start, count);
            let overruns = ir.ins().icmp(IntCC::UnsignedGreaterThan, end, length);
            let distance = ir.shift_left(start, size.ilog2());
            let address = ir.ins().iadd(array, distance);
            (ir.add(address, layout::ELEMENTS), overruns)
        });
    let overruns = builder.ir.ins().bor(source_overruns, target_overruns);
    with_slow_call(builder, call, method, overruns, |builder| {
        let bytes = builder.ir.shift_left(count, size.ilog2());
        builder.ir.call3(copy::elements(size), [target, source, bytes]);
        None
    });
}

/// An int as a word. A negative one becomes too large for any array.
fn unsigned(builder: &mut GraphBuilder, index: usize) -> Value {
    let value = builder.value(index);
    builder.ir.ins().uextend(WORD, value)
}
