//! Fields and methods.

use fathom_classfile::{Code, LocalVariable};
use fathom_vm::tool::Body;

use crate::jvmti::c::{self, In, Length, Out, Ref, Text};
use crate::jvmti::context::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require};
use crate::jvmti::ids::{FieldId, MethodId};

type TextOut = Out<Out<u8>>;

pub fn field_name(
    cx: &mut Context,
    class: Ref,
    field: FieldId,
    name: TextOut,
    descriptor: TextOut,
    generic: TextOut,
) -> Result {
    let field = cx.field(class, field)?;
    name.offer_text(Some(field.name()))?;
    descriptor.offer_text(Some(field.descriptor()))?;
    generic.offer_text(field.generic_signature())
}

pub fn field_class(cx: &mut Context, class: Ref, field: FieldId, out: Out<Ref>) -> Result {
    cx.give(out, cx.mirror(cx.field(class, field)?.class())?)
}

pub fn field_modifiers(cx: &mut Context, class: Ref, field: FieldId, out: Out<i32>) -> Result {
    out.set(cx.field(class, field)?.access().bits().into())
}

pub fn is_field_synthetic(cx: &mut Context, class: Ref, field: FieldId, out: Out<bool>) -> Result {
    out.set(cx.field(class, field)?.access().is_synthetic())
}

pub fn method_name(
    _: &Environment,
    method: MethodId,
    name: TextOut,
    descriptor: TextOut,
    generic: TextOut,
) -> Result {
    method.reading(|body| {
        let method = body.method();
        name.offer_text(Some(method.name()))?;
        descriptor.offer_text(Some(method.descriptor()))?;
        generic.offer_text(method.generic_signature())
    })
}

pub fn method_class(cx: &mut Context, method: MethodId, out: Out<Ref>) -> Result {
    cx.give(out, cx.mirror(cx.body(method)?.method().class())?)
}

pub fn method_modifiers(_: &Environment, method: MethodId, out: Out<i32>) -> Result {
    method.reading(|body| out.set(body.info().access.bits().into()))
}

pub fn is_native(_: &Environment, method: MethodId, out: Out<bool>) -> Result {
    method.reading(|body| out.set(body.info().access.is_native()))
}

pub fn is_method_synthetic(_: &Environment, method: MethodId, out: Out<bool>) -> Result {
    method.reading(|body| out.set(body.info().access.is_synthetic()))
}

pub fn is_obsolete(_: &Environment, method: MethodId, out: Out<bool>) -> Result {
    method.reading(|body| out.set(body.is_obsolete()))
}

/// Refuses a native method. An abstract one has no code.
fn reading_code(method: MethodId, read: impl FnOnce(&Body, Option<&Code>) -> Result) -> Result {
    method.reading(|body| {
        require(!body.info().access.is_native(), Error::NATIVE_METHOD)?;
        read(body, body.code())
    })
}

pub fn max_locals(_: &Environment, method: MethodId, out: Out<i32>) -> Result {
    reading_code(method, |_, code| out.set(code.map_or(0, |code| code.max_locals.into())))
}

pub fn arguments_size(_: &Environment, method: MethodId, out: Out<i32>) -> Result {
    reading_code(method, |body, _| out.set(body.method().argument_slots().into()))
}

pub fn extent(_: &Environment, method: MethodId, start: Out<i64>, end: Out<i64>) -> Result {
    reading_code(method, |_, code| {
        let length = code.map(|code| code.bytecode.len() as i64);
        start.set(length.map_or(-1, |_| 0))?;
        end.set(length.unwrap_or(0) - 1)
    })
}

pub fn bytecodes(_: &Environment, method: MethodId, count: Out<i32>, out: Out<Out<u8>>) -> Result {
    reading_code(method, |_, code| {
        out.set_array(count, code.map(|code| code.bytecode.to_vec()).unwrap_or_default())
    })
}

#[repr(C)]
pub struct Line {
    start: i64,
    number: i32,
}

pub fn lines(_: &Environment, method: MethodId, count: Out<i32>, out: Out<Out<Line>>) -> Result {
    reading_code(method, |_, code| {
        let entries =
            code.filter(|code| code.has_lines()).ok_or(Error::ABSENT_INFORMATION)?.lines();
        let lines =
            entries.map(|entry| Line { start: entry.start.into(), number: entry.line.into() });
        out.set_array(count, lines.collect())
    })
}

#[repr(C)]
pub struct Variable {
    start: i64,
    length: i32,
    name: Out<u8>,
    descriptor: Out<u8>,
    generic: Out<u8>,
    slot: i32,
}

pub fn variables(
    _: &Environment,
    method: MethodId,
    count: Out<i32>,
    out: Out<Out<Variable>>,
) -> Result {
    reading_code(method, |body, code| {
        count.check().and(out.check())?;
        out.set_array(count, describe_variables(body, code)?)
    })
}

fn describe_variables(body: &Body, code: Option<&Code>) -> Result<Vec<Variable>> {
    // A method without variables has an empty table if its class was compiled with them.
    let mut all_code = body.file().methods.iter().filter_map(|method| method.code.as_ref());
    require(all_code.any(Code::has_local_variables), Error::ABSENT_INFORMATION)?;
    let text = |index| c::text(body.file().pool.utf8(index).unwrap_or_default());
    let describe = |variable: LocalVariable| {
        Ok(Variable {
            start: variable.start.into(),
            length: variable.length.into(),
            name: text(variable.name)?,
            descriptor: text(variable.descriptor)?,
            generic: variable.signature.map_or(Ok(Out::NULL), text)?,
            slot: variable.slot.into(),
        })
    };
    code.into_iter().flat_map(Code::local_variables).map(describe).collect()
}

/// Null takes the prefix away.
pub fn set_native_prefix(env: &Environment, prefix: Text) -> Result {
    *env.native_prefixes.lock() = prefix.read().into_iter().collect();
    Ok(())
}

pub fn set_native_prefixes(env: &Environment, count: Length, prefixes: In<Text>) -> Result {
    let prefixes = prefixes.to_vec(count)?.into_iter().map(Text::read).collect::<Result<_>>()?;
    *env.native_prefixes.lock() = prefixes;
    Ok(())
}
