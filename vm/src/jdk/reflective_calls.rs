//! `Method.invoke` and `Constructor.newInstance`, until the JDK generates an accessor class.
//!
//! The JDK has checked access. What the callee throws is wrapped, and a bad argument is not.

use fathom_classfile::Kind;

use crate::heap::{Handle, Obj, Value};
use crate::instrument::allocations::made_directly;
use crate::loading::select;
use crate::model::{Class, Method};
use crate::runtime::boxing;
use crate::runtime::reflection::{method_of, parameter_types};
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread};
use crate::{heap, interpreter, loading};

/// Calls a `Method`, and boxes its result.
pub fn invoke_method(
    thread: &mut Thread,
    reflected: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Option<Handle>> {
    let mut method = initialised_target(thread, reflected)?;
    let receiver = match receiver {
        _ if method.is_static() => None,
        None => return Err(thread.throw_bare(Exception::NullPointer)),
        Some(receiver) if receiver.get(thread).is_instance_of(method.class()) => Some(receiver),
        Some(_) => {
            return Err(thread.throw(
                Exception::IllegalArgument,
                "object is not an instance of declaring class",
            ));
        }
    };
    if let Some(class) = receiver.map(|receiver| receiver.class(thread)) {
        method = select::select(thread, class, method)
            .map_err(|_| thread.wrap_pending(Exception::InvocationTarget))?;
    }
    let result = call(thread, reflected, method, receiver, arguments)?;
    boxing::to_object(thread, result)
}

/// Makes an object with a `Constructor`.
pub fn invoke_constructor(
    thread: &mut Thread,
    reflected: Handle,
    arguments: Option<Handle>,
) -> Result<Handle> {
    let constructor = initialised_target(thread, reflected)?;
    let class = constructor.class();
    if !class.is_instantiable() {
        return Err(thread.throw(Exception::InstantiationByReflection, class.java_name()));
    }
    let object = heap::new_instance(thread, class).map(|object| made_directly(thread, object))?;
    call(thread, reflected, constructor, Some(object), arguments)?;
    Ok(object)
}

fn initialised_target(thread: &mut Thread, reflected: Handle) -> Result<&'static Method> {
    let method = method_of(reflected.get(thread))
        .ok_or_else(|| thread.throw(Exception::Internal, "invoke"))?;
    loading::initialise(thread, method.class())?;
    Ok(method)
}

fn call(
    thread: &mut Thread,
    reflected: Handle,
    method: &'static Method,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Value> {
    let types =
        parameter_types(reflected.get(thread)).into_iter().flat_map(Obj::reference_elements);
    let types: Vec<_> = types.filter_map(|mirror| mirror?.as_class()).collect();
    if types.len() != arguments.map_or(0, |arguments| arguments.get(thread).length()) {
        return Err(thread.throw(Exception::IllegalArgument, "wrong number of arguments"));
    }
    let mut values = Vec::from_iter(receiver.map(Value::from));
    for (index, parameter) in types.into_iter().enumerate() {
        let value = match arguments.and_then(|arguments| arguments.get(thread).element(index)) {
            None if parameter.is_primitive() => {
                return Err(thread.throw_bare(Exception::IllegalArgument));
            }
            None => Some(Value::NULL),
            Some(argument) => convert(thread, argument, parameter),
        };
        values.push(
            value.ok_or_else(|| {
                thread.throw(Exception::IllegalArgument, "argument type mismatch")
            })?,
        );
    }
    interpreter::call(thread, BreakReason::Reflection, method, &values)
        .map_err(|_| thread.wrap_pending(Exception::InvocationTarget))
}

fn convert(thread: &Thread, argument: Obj, parameter: &Class) -> Option<Value> {
    match parameter.kind() {
        Kind::Reference => {
            argument.is_instance_of(parameter).then(|| thread.handle(argument).into())
        }
        kind => boxing::widen(boxing::to_primitive(thread, argument)?, kind),
    }
}
