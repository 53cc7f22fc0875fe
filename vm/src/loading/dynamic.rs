//! Linking `invokedynamic`, method handles and dynamic constants, by asking `MethodHandleNatives`.
//!
//! The JDK's lambda forms do the work. The VM supplies only the [`Intrinsic`]s that they end in.

use fathom_classfile::{Constant, InvokeKind, Kind, MemberRef, descriptor};

use super::{array_of, class_of_descriptor};
use crate::heap;
use crate::heap::{Handle, Obj, Value};
use crate::image::release;
use crate::model::pool::Pool;
use crate::model::{Class, Linkage, Method, known, lookup};
use crate::runtime::{boxing, strings};
use crate::stack::BreakReason::Linking;
use crate::threads::{Exception, Result, Thread};

/// The method that a resolved `MemberName` stands for.
#[inline]
pub fn target_of(member_name: Obj) -> Option<&'static Method> {
    member_name.metadata(&known::MEMBER_NAME_TARGET)
}

pub fn set_target(member_name: Obj, method: &'static Method) {
    member_name.set_metadata(&known::MEMBER_NAME_TARGET, method);
}

/// The method that `invokeBasic` runs for this method handle.
#[inline]
pub fn entry_of(handle: Obj) -> Option<&'static Method> {
    target_of(handle.get_ref(&known::METHOD_HANDLE_FORM)?.get_ref(&known::LAMBDA_FORM_ENTRY)?)
}

fn object_array(
    thread: &mut Thread,
    component: &known::KnownClass,
    length: usize,
) -> Result<Handle> {
    let component = component.loaded(thread)?;
    let class = array_of(thread, component)?;
    heap::new_array(thread, class, length)
}

fn mirror_of(thread: &mut Thread, caller: &'static Class, text: &str) -> Result<Handle> {
    let names_caller = caller.is_hidden()
        && caller.file().is_some_and(|file| text == format!("L{};", file.name()));
    let class =
        if names_caller { caller } else { class_of_descriptor(thread, caller.loader(), text)? };
    super::access::check_class(thread, caller, class)?;
    Ok(thread.mirror(class))
}

pub fn method_type(thread: &mut Thread, caller: &'static Class, text: &str) -> Result<Handle> {
    let parameters = object_array(thread, &known::CLASS, descriptor::parameters(text).count())?;
    for (index, parameter) in descriptor::parameters(text).enumerate() {
        let mirror = mirror_of(thread, caller, parameter)?;
        parameters.get(thread).set_element(index, Some(mirror.get(thread)));
    }
    let result = mirror_of(thread, caller, descriptor::result(text))?;
    let method_type =
        known::FIND_METHOD_TYPE.call_for(thread, Linking, &[result.into(), parameters.into()])?;
    present(thread, method_type)
}

fn present(thread: &mut Thread, value: Value) -> Result<Handle> {
    value
        .object()
        .ok_or_else(|| thread.throw(Exception::Internal, "MethodHandleNatives returned null"))
}

pub(super) fn method_handle(
    thread: &mut Thread,
    pool: &Pool,
    kind: u8,
    index: u16,
) -> Result<Handle> {
    let caller = pool.owner();
    let member = pool.member_ref(thread, index)?;
    let class = pool.class(thread, member.class_index)?;
    let member_type = match pool.file().pool.get(index) {
        Some(Constant::Field { .. }) => mirror_of(thread, caller, member.descriptor)?,
        _ => {
            super::resolve::expect_interface(thread, class, member.is_interface)?;
            check_staticness(thread, pool, class, member, kind)?;
            method_type(thread, caller, member.descriptor)?
        }
    };
    let name = strings::new_interned(thread, member.name)?;
    let caller = thread.mirror(caller);
    let class = thread.mirror(class);
    let arguments =
        [caller.into(), i32::from(kind).into(), class.into(), name.into(), member_type.into()];
    let handle = known::LINK_METHOD_HANDLE.call_for(thread, Linking, &arguments)?;
    present(thread, handle)
}

/// Throws if a method handle's kind disagrees with whether its method is static. Left to the JDK, that mismatch would
/// be reported as an access error.
fn check_staticness(
    thread: &mut Thread,
    pool: &Pool,
    class: &'static Class,
    member: MemberRef,
    reference_kind: u8,
) -> Result<()> {
    // JVMS table 5.4.3.5-A.
    let kind = match reference_kind {
        5 => InvokeKind::Virtual,
        6 => InvokeKind::Static,
        9 => InvokeKind::Interface,
        _ => InvokeKind::Special,
    };
    let found = lookup::find_as_of(
        pool.as_of(),
        lookup::find_method,
        class,
        member.name,
        member.descriptor,
    );
    let Some(method) = found.filter(|method| method.is_static() != (kind == InvokeKind::Static))
    else {
        return Ok(());
    };
    super::access::check_method(thread, pool.owner(), class, method)?;
    super::resolve::expect_callable_by(thread, method, kind)
}

/// The caller, pool index, bootstrap method, name, type and static arguments of a dynamic entry.
fn bootstrap_arguments(thread: &mut Thread, pool: &Pool, index: u16) -> Result<Vec<Value>> {
    let file = pool.file();
    let entry = file.pool.dynamic(index);
    let found = entry.and_then(|(number, name, text)| {
        Some((file.bootstrap_methods.get(usize::from(number))?, name, text))
    });
    let Some((bootstrap, name, text)) = found else { return Err(pool.wrong_entry(thread, index)) };
    // A constant may depend on itself.
    thread.check_native_stack()?;
    let handle = pool.constant(thread, bootstrap.handle)?;
    let caller = pool.owner();
    let entry_type = if text.starts_with('(') {
        method_type(thread, caller, text)
    } else {
        mirror_of(thread, caller, text)
    }?;
    let arguments = object_array(thread, &known::OBJECT, bootstrap.arguments.len())?;
    for (position, &argument) in bootstrap.arguments.iter().enumerate() {
        let constant = pool.constant(thread, argument)?;
        let boxed = boxing::to_object(thread, constant)?;
        arguments.get(thread).set_element(position, boxed.map(|boxed| boxed.get(thread)));
    }
    let name = strings::new_interned(thread, name)?;
    let index = release::links_with_pool_index().then_some(i32::from(index).into());
    let rest = [handle, name.into(), entry_type.into(), arguments.into()];
    Ok([thread.mirror(caller).into()].into_iter().chain(index).chain(rest).collect())
}

pub(super) fn constant(thread: &mut Thread, pool: &Pool, index: u16) -> Result<Value> {
    let arguments = bootstrap_arguments(thread, pool, index)?;
    let linker = if release::links_with_pool_index() {
        &known::LINK_DYNAMIC_CONSTANT
    } else {
        &known::LINK_CONSTANT_WITHOUT_INDEX
    };
    let value = linker.call_for(thread, Linking, &arguments)?;
    match pool.file().pool.dynamic(index).map(|(_, _, text)| Kind::of(text)) {
        Some(Kind::Reference) => Ok(value),
        _ => {
            let boxed = present(thread, value)?;
            boxing::to_primitive(thread, boxed.get(thread))
                .ok_or_else(|| pool.wrong_entry(thread, index))
        }
    }
}

pub fn link_call_site(thread: &mut Thread, pool: &Pool, index: u16) -> Result<&'static Linkage> {
    let arguments = bootstrap_arguments(thread, pool, index)?;
    let linker = if release::links_with_pool_index() {
        &known::LINK_CALL_SITE
    } else {
        &known::LINK_CALL_SITE_WITHOUT_INDEX
    };
    link(thread, pool, linker, arguments)
}

pub(super) fn link_polymorphic(
    thread: &mut Thread,
    pool: &Pool,
    method: &Method,
    text: &str,
) -> Result<&'static Linkage> {
    const INVOKE_VIRTUAL: i32 = 5;
    let call_type = method_type(thread, pool.owner(), text)?;
    let name = strings::new_interned(thread, method.name())?;
    let caller = thread.mirror(pool.owner());
    let class = thread.mirror(method.class());
    let arguments =
        vec![caller.into(), INVOKE_VIRTUAL.into(), class.into(), name.into(), call_type.into()];
    link(thread, pool, &known::LINK_METHOD, arguments)
}

fn link(
    thread: &mut Thread,
    caller: &Pool,
    linker: &known::KnownMethod,
    mut arguments: Vec<Value>,
) -> Result<&'static Linkage> {
    let appendix = object_array(thread, &known::OBJECT, 1)?;
    arguments.push(appendix.into());
    let invoker = linker.call_for(thread, Linking, &arguments)?;
    let invoker = present(thread, invoker)?;
    let Some(target) = target_of(invoker.get(thread)) else {
        return Err(
            thread.throw(Exception::Internal, "MethodHandleNatives returned an unresolved invoker")
        );
    };
    super::initialise(thread, target.class())?;
    // The invoker's class is hidden, and would be unloaded with nothing to hold it.
    caller.own(Some(invoker.get(thread)));
    let appendix = appendix.get(thread).element(0).map(|appendix| caller.own(Some(appendix)));
    Ok(caller.arena.keep(Linkage { target, appendix }))
}
