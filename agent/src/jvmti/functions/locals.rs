//! Local variables.

use fathom_classfile::Kind;
use fathom_vm::tool::{self, Value};

use crate::jvmti::c::{Out, Ref};
use crate::jvmti::context::Context;
use crate::jvmti::error::{Error, Result};

/// The C type of a local. The narrower integers are read as `int`.
pub trait Local: Sized {
    const KIND: Kind;

    fn of(value: Value) -> Option<Self>;
}

macro_rules! locals {
    ($($type:ty: $kind:ident),*) => {$(
        impl Local for $type {
            const KIND: Kind = Kind::$kind;

            fn of(value: Value) -> Option<Self> {
                if let Value::$kind(value) = value { Some(value) } else { None }
            }
        }
    )*};
}

locals!(i32: Int, i64: Long, f32: Float, f64: Double);

fn index(slot: i32) -> tool::Result<u16> {
    slot.try_into().map_err(|_| tool::Error::InvalidSlot)
}

pub fn get<T: Local>(cx: &mut Context, thread: Ref, depth: i32, slot: i32, out: Out<T>) -> Result {
    let value = cx.with_frame(thread, depth, |frame| frame.local(index(slot)?, T::KIND))?;
    out.set(T::of(value).ok_or(Error::TYPE_MISMATCH)?)
}

pub fn get_object(cx: &mut Context, thread: Ref, depth: i32, slot: i32, out: Out<Ref>) -> Result {
    let value = cx.with_frame(thread, depth, |frame| frame.local(index(slot)?, Kind::Reference))?;
    cx.give(out, value.object())
}

pub fn this(cx: &mut Context, thread: Ref, depth: i32, out: Out<Ref>) -> Result {
    let this =
        cx.with_frame(thread, depth, |frame| match frame.location().method().is_static() {
            true => Err(tool::Error::InvalidSlot),
            false => Ok(frame.this()),
        })?;
    cx.give(out, this)
}

pub fn set<T: Into<Value<'static>>>(
    cx: &mut Context,
    thread: Ref,
    depth: i32,
    slot: i32,
    value: T,
) -> Result {
    cx.with_frame(thread, depth, |frame| frame.set_local(index(slot)?, value.into()))
}

pub fn set_object(cx: &mut Context, thread: Ref, depth: i32, slot: i32, object: Ref) -> Result {
    let object = cx.nullable(object)?;
    cx.with_frame(thread, depth, |frame| frame.set_local(index(slot)?, object.into()))
}
