//! The natives of `java.lang` that every program uses: those of `Object`, `Class`, `System` and the like.

use std::time::Duration;

use super::{class, object};
use crate::heap::Value;
use crate::interpreter::{Arguments, Builtin};
use crate::jdk::entry;
use crate::model::known;
use crate::replay;
use crate::replay::Clock;
use crate::runtime::strings;
use crate::threads::monitor::Notify;
use crate::threads::{Exception, Result, Thread, monitor};

pub fn find(owner: &str, name: &str) -> Option<Builtin> {
    Some(match (owner.strip_prefix("java/lang/")?, name) {
        ("invoke/VarHandle", _) if crate::image::release::binds_access_methods() => |thread, _| {
            let message = "VarHandle access mode methods cannot be invoked reflectively";
            Err(thread.throw(Exception::UnsupportedOperation, message))
        },
        ("Object", "getClass") => get_class,
        ("Object", "hashCode") | ("System", "identityHashCode") => identity_hash,
        ("Object", "clone") => clone,
        ("Object", "wait" | "wait0") => wait,
        ("Object", "notify") => |thread, arguments| notify(thread, arguments, Notify::One),
        ("Object", "notifyAll") => |thread, arguments| notify(thread, arguments, Notify::All),
        ("System", "arraycopy") => copy_array,
        ("System", "nanoTime") => {
            |thread, _| Ok(replay::read_clock(thread, Clock::MonotonicNanos).into())
        }
        ("System", "currentTimeMillis") => {
            |thread, _| Ok(replay::read_clock(thread, Clock::EpochMillis).into())
        }
        ("Thread", "currentThread") => |thread, _| Ok(thread.current_object().into()),
        ("Thread", "currentCarrierThread") => |thread, _| Ok(thread.carrier_object().into()),
        ("Class", "isInstance") => is_instance,
        ("Class", "isAssignableFrom") => is_assignable_from,
        ("Class", "getSuperclass") => superclass,
        ("Class", "isArray") => |thread, arguments| Ok(class(thread, arguments)?.is_array().into()),
        ("Class", "isPrimitive") => {
            |thread, arguments| Ok(class(thread, arguments)?.is_primitive().into())
        }
        ("Class", "isInterface") => {
            |thread, arguments| Ok(class(thread, arguments)?.is_interface().into())
        }
        ("Class", "getModifiers") => {
            |thread, arguments| Ok(Value::Int(class(thread, arguments)?.modifiers().into()))
        }
        ("Class", "isHidden") => {
            |thread, arguments| Ok(class(thread, arguments)?.is_hidden().into())
        }
        ("Float", "floatToRawIntBits") => {
            |_, arguments| Ok(Value::Int(arguments.float().to_bits() as i32))
        }
        ("Float", "intBitsToFloat") => {
            |_, arguments| Ok(f32::from_bits(arguments.int() as u32).into())
        }
        ("Double", "doubleToRawLongBits") => {
            |_, arguments| Ok(Value::Long(arguments.double().to_bits() as i64))
        }
        ("Double", "longBitsToDouble") => {
            |_, arguments| Ok(f64::from_bits(arguments.long() as u64).into())
        }
        ("StrictMath", "sqrt") => |_, arguments| Ok(arguments.double().sqrt().into()),
        ("String", "intern") => intern,
        ("reflect/Array", "getLength") => array_length,
        ("reflect/Array", "newArray") => new_array,
        ("ref/Reference" | "ref/PhantomReference", "refersTo0") => refers_to,
        ("invoke/MethodHandle", "invoke" | "invokeExact") => refuse_reflective_call,
        _ => return None,
    })
}

fn get_class(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = object(thread, arguments)?.class(thread);
    Ok(class.mirror_root().handle(thread).into())
}

fn identity_hash(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    Ok(Value::Int(
        arguments.object().map_or(0, |object| object.get(thread).identity_hash(thread) as i32),
    ))
}

fn clone(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let original = object(thread, arguments)?;
    entry::clone(thread, original).map(Value::from)
}

fn wait(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let lock = object(thread, arguments)?;
    let Ok(millis) = u64::try_from(arguments.long()) else {
        return Err(thread.throw(Exception::IllegalArgument, "timeout value is negative"));
    };
    monitor::wait(thread, lock, (millis != 0).then(|| Duration::from_millis(millis)))
        .map(Value::from)
}

fn notify(thread: &mut Thread, arguments: &mut Arguments, whom: Notify) -> Result<Value> {
    let lock = object(thread, arguments)?;
    monitor::notify(thread, lock, whom).map(Value::from)
}

fn copy_array(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let source = arguments.object();
    let from = arguments.int();
    let target = arguments.object();
    let to = arguments.int();
    entry::arraycopy(thread, source, from, target, to, arguments.int()).map(Value::from)
}

fn is_instance(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = class(thread, arguments)?;
    Ok(arguments.object().is_some_and(|object| object.class(thread).is_subtype_of(class)).into())
}

fn is_assignable_from(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let target = class(thread, arguments)?;
    Ok(class(thread, arguments)?.is_subtype_of(target).into())
}

fn superclass(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = class(thread, arguments)?;
    Ok(class
        .superclass()
        .filter(|_| !class.is_interface())
        .map(|parent| thread.mirror(parent))
        .into())
}

fn intern(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let string = object(thread, arguments)?;
    Ok(strings::intern(thread, string).into())
}

fn array_length(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let array = object(thread, arguments)?;
    if !array.class(thread).is_array() {
        return Err(thread.throw(Exception::IllegalArgument, "Argument is not an array"));
    }
    Ok(Value::Int(array.get(thread).length() as i32))
}

fn new_array(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let component = class(thread, arguments)?;
    entry::new_array(thread, component, arguments.int()).map(Value::from)
}

fn refers_to(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let referent = object(thread, arguments)?.get(thread).get_ref(&known::REFERENCE_REFERENT);
    Ok((referent == arguments.object().map(|other| other.get(thread))).into())
}

/// Bytecode that calls these is linked to an invoker, so only reflection and JNI come here.
fn refuse_reflective_call(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let message =
        format!("MethodHandle.{} cannot be invoked reflectively", arguments.method().name());
    Err(thread.throw(Exception::UnsupportedOperation, message))
}
