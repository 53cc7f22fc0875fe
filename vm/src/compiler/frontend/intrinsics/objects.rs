//! The intrinsics for objects, strings, classes and threads. Several apply only to a constant `Class`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, types};
use fathom_classfile::Kind;

use crate::compiler::frontend::calls::Call;
use crate::compiler::frontend::graph_builder::GraphBuilder;
use crate::compiler::lower::heap::{self, Location, MemoryOrder};
use crate::compiler::lower::thread;
use crate::compiler::state::{Facts, Slot};
use crate::heap::sampling;
use crate::jdk::entry;
use crate::model::{Class, FieldRef, Method, known};

/// The class whose mirror is in the slot, if that is a constant and not of a primitive type.
fn constant_class(builder: &GraphBuilder, index: usize) -> Option<&'static Class> {
    builder.constant_object(index)?.as_class().filter(|class| !class.is_primitive())
}

fn returning(builder: &mut GraphBuilder, call: Call, result: Slot) -> Option<()> {
    builder.finish_call(call, Some(result));
    Some(())
}

pub fn get_class(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    let facts = builder.state[call.base].facts;
    if let Some(class) = facts.class.filter(|_| facts.is_exact) {
        return returning(builder, call, builder.constants().mirror(class));
    }
    let object = builder.value(call.base);
    let mirror = heap::mirror_of(&mut builder.ir, object);
    let facts = known::CLASS.if_loaded().map(Facts::exactly).unwrap_or_default();
    returning(builder, call, Slot::of(Kind::Reference, mirror).with_facts(facts))
}

pub fn current_thread(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    let object = thread::current_object(&mut builder.ir);
    returning(builder, call, Slot::of(Kind::Reference, object))
}

/// The caller is known where the caller-sensitive method has been inlined into it.
pub fn caller_class(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    let class = entry::caller_among(call.scope.callers())
        .filter(|_| call.scope.body.method().is_caller_sensitive())?;
    returning(builder, call, builder.constants().mirror(class))
}

pub fn refers_to(builder: &mut GraphBuilder, call: Call, method: &Method) -> Option<()> {
    let [address, wanted] = [call.base, call.base + 1].map(|index| builder.value(index));
    let offset = known::REFERENCE_REFERENT.field_in(method.class()).offset();
    let ir = &mut builder.ir;
    let location = Location { kind: Kind::Reference, address, offset };
    let referent = heap::load(ir, location, MemoryOrder::Plain);
    let is_same = ir.ins().icmp(IntCC::Equal, referent, wanted);
    let is_same = ir.ins().uextend(types::I32, is_same);
    returning(builder, call, Slot::of(Kind::Int, is_same))
}

pub fn is_instance(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    let class = constant_class(builder, call.base)?;
    let answer = builder.is_instance(call.base + 1, class);
    returning(builder, call, answer)
}

pub fn cast(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    let class = constant_class(builder, call.base)?;
    builder.check_cast(call.scope, call.base + 1, class);
    let object = builder.copy(call.base + 1);
    returning(builder, call, object)
}

fn fold_test(builder: &mut GraphBuilder, call: Call, test: fn(&Class) -> bool) -> Option<()> {
    let class = builder.constant_object(call.base)?.as_class()?;
    returning(builder, call, Slot::bits(Kind::Int, test(class).into()))
}

pub fn is_array(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    fold_test(builder, call, Class::is_array)
}

pub fn is_interface(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    fold_test(builder, call, Class::is_interface)
}

pub fn is_primitive(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    fold_test(builder, call, Class::is_primitive)
}

pub fn allocate_instance(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    let class = constant_class(builder, call.base + 1)?;
    let is_ready = class.is_instantiable() && class.is_initialised();
    // Only the real method reports the allocation to agents.
    (is_ready && !sampling::are_direct_watched())
        .then(|| builder.allocate(call.scope, class, call.base))
}

/// The array's own range check stands for the method's two comparisons.
pub fn latin1_char_at(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    builder.load_element(call.scope, Kind::Byte, call.base);
    let unit = match builder.state[call.base].constant_bits() {
        Some(bits) => Slot::bits(Kind::Int, bits & 0xFF),
        None => {
            let byte = builder.value(call.base);
            let mask = builder.ir.int(types::I32, 0xFF);
            Slot::of(Kind::Int, builder.ir.ins().band(byte, mask))
        }
    };
    returning(builder, call, unit)
}

/// For a method that does nothing in this VM.
pub fn nothing(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    builder.finish_call(call, None);
    Some(())
}
