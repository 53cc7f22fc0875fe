//! Calling Java from C: `Call*Method` and `NewObject`, each in its three forms.
//!
//! A result comes back as a [`Value`], which suits any C type, so one function serves all ten types.

use super::arguments::{Passed, wrong_type};
use super::ids::MethodId;
use super::types::parameter_kinds;
use super::{Ref, entry_points, objects};
use crate::heap::{Handle, Value};
use crate::loading::select;
use crate::model::{Method, Staticness};
use crate::platform::variadic::{VaList, variadic};
use crate::stack::depth::Occasion;
use crate::stack::{BreakReason, depth};
use crate::threads::{Exception, Result, Thread};
use crate::{interpreter, loading};

fn expect_method(
    thread: &mut Thread,
    method: MethodId,
    wanted: Staticness,
) -> Result<&'static Method> {
    let method = method.member(thread)?;
    if Staticness::of(method.access()) != wanted {
        let expected = wanted.word();
        let message = format_args!("Expected {expected} method '{method}'");
        return Err(thread.throw(Exception::IncompatibleClassChange, message));
    }
    Ok(method)
}

fn invoke(
    thread: &mut Thread,
    method: &'static Method,
    receiver: Option<Handle>,
    mut passed: Passed,
) -> Result<Value> {
    /// Most calls have no more arguments than this, and so need no allocation.
    const FEW: usize = 8;
    let mut few = [Value::Void; FEW];
    let mut many;
    let room = match usize::from(method.argument_slots()) {
        ..=FEW => &mut few[..],
        slots => {
            many = vec![Value::Void; slots];
            &mut many[..]
        }
    };
    let mut count = 0;
    if let Some(receiver) = receiver {
        room[0] = receiver.into();
        count = 1;
    }
    for kind in parameter_kinds(method) {
        room[count] = passed.next(thread, kind);
        count += 1;
    }
    depth::verify(&thread.as_stopped(), Occasion::JniCall);
    interpreter::call(thread, BreakReason::Jni, method, &room[..count])
}

/// Runs this very method, whatever overrides it.
fn invoke_exactly(
    thread: &mut Thread,
    receiver: Handle,
    method: MethodId,
    passed: Passed,
) -> Result<Value> {
    let method = expect_method(thread, method, Staticness::Instance)?;
    let class = receiver.class(thread);
    if !class.is_subtype_of(method.class()) {
        return Err(wrong_type(thread, class, &format!("a {}", method.class().java_name())));
    }
    if method.access().is_abstract() {
        return Err(thread.throw(Exception::AbstractMethod, format_args!("'{method}'")));
    }
    invoke(thread, method, Some(receiver), passed)
}

fn virtually(thread: &mut Thread, object: Ref, method: MethodId, passed: Passed) -> Result<Value> {
    let receiver = object.object(thread)?;
    let resolved = expect_method(thread, method, Staticness::Instance)?;
    let selected = select::select(thread, receiver.class(thread), resolved)?;
    invoke(thread, selected, Some(receiver), passed)
}

fn nonvirtually(
    thread: &mut Thread,
    object: Ref,
    method: MethodId,
    passed: Passed,
) -> Result<Value> {
    let receiver = object.object(thread)?;
    invoke_exactly(thread, receiver, method, passed)
}

fn statically(thread: &mut Thread, method: MethodId, passed: Passed) -> Result<Value> {
    let method = expect_method(thread, method, Staticness::Static)?;
    loading::initialise(thread, method.class())?;
    invoke(thread, method, None, passed)
}

fn construct(
    thread: &mut Thread,
    class: Ref,
    constructor: MethodId,
    passed: Passed,
) -> Result<Handle> {
    let class = class.class(thread)?;
    let object = objects::allocate(thread, class)?;
    invoke_exactly(thread, object, constructor, passed).map(|_| object)
}

entry_points! {
    fn call_v(thread: &mut Thread, object: Ref, method: MethodId, list: Option<&VaList>) -> Result<Value> {
        virtually(thread, object, method, Passed::list(list))
    }

    fn call_a(
        thread: &mut Thread,
        object: Ref,
        method: MethodId,
        array: *const u64,
    ) -> Result<Value> {
        virtually(thread, object, method, Passed::Array(array))
    }

    fn call_nonvirtual_v(
        thread: &mut Thread,
        object: Ref,
        _: Ref,
        method: MethodId,
        list: Option<&VaList>,
    ) -> Result<Value> {
        nonvirtually(thread, object, method, Passed::list(list))
    }

    fn call_nonvirtual_a(
        thread: &mut Thread,
        object: Ref,
        _: Ref,
        method: MethodId,
        array: *const u64,
    ) -> Result<Value> {
        nonvirtually(thread, object, method, Passed::Array(array))
    }

    fn call_static_v(
        thread: &mut Thread,
        _: Ref,
        method: MethodId,
        list: Option<&VaList>,
    ) -> Result<Value> {
        statically(thread, method, Passed::list(list))
    }

    fn call_static_a(
        thread: &mut Thread,
        _: Ref,
        method: MethodId,
        array: *const u64,
    ) -> Result<Value> {
        statically(thread, method, Passed::Array(array))
    }

    fn new_object_v(
        thread: &mut Thread,
        class: Ref,
        constructor: MethodId,
        list: Option<&VaList>,
    ) -> Result<Handle> {
        construct(thread, class, constructor, Passed::list(list))
    }

    fn new_object_a(
        thread: &mut Thread,
        class: Ref,
        constructor: MethodId,
        array: *const u64,
    ) -> Result<Handle> {
        construct(thread, class, constructor, Passed::Array(array))
    }
}

variadic!(pub fn call(3, ...) = call_v);
variadic!(pub fn call_nonvirtual(4, ...) = call_nonvirtual_v);
variadic!(pub fn call_static(3, ...) = call_static_v);
variadic!(pub fn new_object(3, ...) = new_object_v);
