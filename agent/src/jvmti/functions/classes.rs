//! Reading and redefining classes.

use fathom_classfile::{Access, ClassFile};
use fathom_vm::tool::{self, Class, ClassState, inspect, native};

use crate::jvmti::c::{self, In, Length, Out, Ref};
use crate::jvmti::context::Context;
use crate::jvmti::error::{Error, Result, require};
use crate::jvmti::ids::{FieldId, MethodId};

fn give_classes(
    cx: &mut Context,
    count: Out<i32>,
    out: Out<Out<Ref>>,
    classes: &[&Class],
) -> Result {
    let mirrors: Vec<_> = classes.iter().filter_map(|class| cx.mirror(class).ok()).collect();
    cx.give_all(count, out, &mirrors)
}

fn file(cx: &Context, class: Ref) -> Result<&'static ClassFile<'static>> {
    cx.class(class)?.file().ok_or(Error::ABSENT_INFORMATION)
}

fn prepared(cx: &Context, class: Ref) -> Result<&'static Class> {
    let class = cx.class(class)?;
    require(class.state() != ClassState::Loaded, Error::CLASS_NOT_PREPARED).map(|()| class)
}

pub fn loaded(cx: &mut Context, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    give_classes(cx, count, out, &tool::classes(cx.thread))
}

pub fn of_loader(cx: &mut Context, loader: Ref, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    let classes = inspect::visible_classes(cx.thread, cx.nullable(loader)?)?;
    give_classes(cx, count, out, &classes)
}

pub fn signature(
    cx: &mut Context,
    class: Ref,
    plain: Out<Out<u8>>,
    generic: Out<Out<u8>>,
) -> Result {
    let class = cx.class(class)?;
    plain.offer_text(Some(&class.signature()))?;
    generic.offer_text(class.generic_signature())
}

bitflags::bitflags! {
    struct ClassStatus: i32 {
        const VERIFIED = 1;
        const PREPARED = 2;
        const INITIALISED = 4;
        const ERROR = 8;
        const ARRAY = 16;
        const PRIMITIVE = 32;
    }
}

pub fn status(cx: &mut Context, class: Ref, out: Out<i32>) -> Result {
    let class = cx.class(class)?;
    let prepared = ClassStatus::VERIFIED | ClassStatus::PREPARED;
    let status = match class.state() {
        _ if class.is_array() => ClassStatus::ARRAY,
        _ if class.is_primitive() => ClassStatus::PRIMITIVE,
        ClassState::Loaded => ClassStatus::empty(),
        ClassState::Linked | ClassState::Initialising => prepared,
        ClassState::Failed => prepared | ClassStatus::ERROR,
        ClassState::Initialised => prepared | ClassStatus::INITIALISED,
    };
    out.set(status.bits())
}

pub fn source_file(cx: &mut Context, class: Ref, out: Out<Out<u8>>) -> Result {
    out.set_text(cx.class(class)?.source_file().ok_or(Error::ABSENT_INFORMATION)?)
}

pub fn debug_extension(cx: &mut Context, class: Ref, out: Out<Out<u8>>) -> Result {
    out.check()?;
    let text = file(cx, class)?.source_debug_extension.ok_or(Error::ABSENT_INFORMATION)?;
    out.set(c::array([text, &[0]].concat())?)
}

pub fn modifiers(cx: &mut Context, class: Ref, out: Out<i32>) -> Result {
    let class = cx.class(class)?;
    out.set((class.modifiers() | (class.access() & Access::SUPER).bits()).into())
}

pub fn methods(cx: &mut Context, class: Ref, count: Out<i32>, out: Out<Out<MethodId>>) -> Result {
    out.set_array(count, prepared(cx, class)?.methods().iter().map(MethodId::of).collect())
}

pub fn fields(cx: &mut Context, class: Ref, count: Out<i32>, out: Out<Out<FieldId>>) -> Result {
    out.set_array(
        count,
        prepared(cx, class)?
            .fields()
            .iter()
            .map(|field| FieldId(native::field_id(field)))
            .collect(),
    )
}

pub fn interfaces(cx: &mut Context, class: Ref, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    let class = prepared(cx, class)?;
    give_classes(cx, count, out, if class.is_array() { &[] } else { class.interfaces() })
}

pub fn is_interface(cx: &mut Context, class: Ref, out: Out<bool>) -> Result {
    out.set(cx.class(class)?.is_interface())
}

pub fn is_array(cx: &mut Context, class: Ref, out: Out<bool>) -> Result {
    out.set(cx.class(class)?.is_array())
}

pub fn is_modifiable(cx: &mut Context, class: Ref, out: Out<bool>) -> Result {
    out.set(cx.class(class)?.is_modifiable())
}

pub fn loader(cx: &mut Context, class: Ref, out: Out<Ref>) -> Result {
    cx.give(out, inspect::loader_object(cx.thread, cx.class(class)?.loader()))
}

pub fn version(cx: &mut Context, class: Ref, minor: Out<i32>, major: Out<i32>) -> Result {
    let file = file(cx, class)?;
    minor.set(file.minor_version.into())?;
    major.set(file.major_version.into())
}

pub fn constant_pool(
    cx: &mut Context,
    class: Ref,
    entries: Out<i32>,
    size: Out<i32>,
    out: Out<Out<u8>>,
) -> Result {
    let pool = &file(cx, class)?.pool;
    entries.set(pool.len() as i32)?;
    out.set_array(size, pool.raw_bytes().to_vec())
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Definition {
    class: Ref,
    length: Length,
    bytes: In<u8>,
}

pub fn redefine(cx: &mut Context, count: Length, definitions: In<Definition>) -> Result {
    let read = |each: Definition| Ok((cx.class(each.class)?, each.bytes.to_vec(each.length)?));
    let definitions = definitions.to_vec(count)?.into_iter().map(read).collect::<Result<_>>()?;
    Ok(tool::redefine(cx.thread, definitions)?)
}

pub fn retransform(cx: &mut Context, count: Length, classes: In<Ref>) -> Result {
    let classes = classes.to_vec(count)?.into_iter().map(|class| cx.class(class));
    let classes: Vec<_> = classes.collect::<Result<_>>()?;
    Ok(tool::retransform(cx.thread, &classes)?)
}
