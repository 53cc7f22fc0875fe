//! The natives of `Unsafe` that deal with classes, objects and threads.

use std::time::Duration;

use super::{class, nothing, object};
use crate::config::config;
use crate::heap::{SharedSlice, Value};
use crate::instrument::allocations::made_directly;
use crate::interpreter::{Arguments, Builtin};
use crate::loading::Origin;
use crate::model::{Class, Field, Loader, Staticness, layout};
use crate::platform::{clock, sys};
use crate::replay;
use crate::replay::Event;
use crate::runtime::{reflection, strings};
use crate::threads::{Exception, Result, Thread};
use crate::{compiled, heap, loading, threads};

pub fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        "registerNatives" => nothing,
        "objectFieldOffset0" => {
            |thread, arguments| Ok(offset(reflected(thread, arguments, Staticness::Instance)?))
        }
        "staticFieldOffset0" => static_offset,
        "objectFieldOffset1" => offset_by_name,
        "staticFieldBase0" => static_base,
        "arrayBaseOffset0" => |thread, arguments| {
            array_class(thread, arguments).map(|_| Value::Int(layout::ELEMENTS as i32))
        },
        "arrayIndexScale0" => |thread, arguments| {
            Ok(Value::Int(array_class(thread, arguments)?.element_size() as i32))
        },
        "shouldBeInitialized0" => {
            |thread, arguments| Ok((!subject(thread, arguments)?.is_initialised()).into())
        }
        "ensureClassInitialized0" => initialise,
        "allocateInstance" => allocate_instance,
        "defineClass0" => define_class,
        "throwException" => throw,
        "park" => park,
        "unpark" => unpark,
        "getLoadAverage0" => load_average,
        _ => return None,
    })
}

/// Skips the `Unsafe` receiver, and reads the `Class` argument after it.
fn subject(thread: &mut Thread, arguments: &mut Arguments) -> Result<&'static Class> {
    arguments.skip();
    class(thread, arguments)
}

fn reflected(
    thread: &mut Thread,
    arguments: &mut Arguments,
    wanted: Staticness,
) -> Result<&'static Field> {
    arguments.skip();
    let field = reflection::field_of(object(thread, arguments)?.get(thread));
    field
        .filter(|field| Staticness::of(field.access()) == wanted)
        .ok_or_else(|| thread.throw_bare(Exception::IllegalArgument))
}

fn offset(field: &Field) -> Value {
    Value::Long(field.offset() as i64)
}

/// A program that asks for the offset of a final field may write it. Code that had folded the old value would
/// then make a replay depend on the tier.
fn static_offset(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    const OWN_FRAMES: usize = 3;
    let field = reflected(thread, arguments, Staticness::Static)?;
    let is_for_program = || {
        let mut bodies = thread.frames().take(OWN_FRAMES).filter_map(|frame| frame.body());
        bodies.any(|body| body.method().class().is_boot_class("sun/misc/Unsafe"))
    };
    if config().counts_ticks && is_for_program() {
        compiled::invalidate_for_write(thread, field);
    }
    Ok(offset(field))
}

fn offset_by_name(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = subject(thread, arguments)?;
    let name = strings::to_rust(object(thread, arguments)?.get(thread));
    let field = class.fields().iter().find(|field| field.name() == name);
    field.map(offset).ok_or_else(|| thread.throw_bare(Exception::Internal))
}

fn static_base(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let field = reflected(thread, arguments, Staticness::Static)?;
    Ok(thread.mirror(field.class()).into())
}

fn array_class(thread: &mut Thread, arguments: &mut Arguments) -> Result<&'static Class> {
    match subject(thread, arguments)? {
        class if class.is_array() => Ok(class),
        other => Err(thread.throw(
            Exception::IllegalArgument,
            format_args!("{} is no array class", other.java_name()),
        )),
    }
}

fn initialise(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = subject(thread, arguments)?;
    loading::initialise(thread, class).map(Value::from)
}

fn allocate_instance(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = subject(thread, arguments)?;
    if !class.is_instantiable() {
        return Err(thread.throw(Exception::InstantiationByReflection, class.java_name()));
    }
    loading::initialise(thread, class)?;
    heap::new_instance(thread, class).map(|object| made_directly(thread, object).into())
}

fn define_class(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let name = arguments.object().map(|name| strings::to_rust(name.get(thread)).replace('.', "/"));
    let array = object(thread, arguments)?;
    let start = arguments.int() as usize;
    let length = arguments.int() as usize;
    let bytes = array.get(thread).elements::<u8>().part(start..start.wrapping_add(length));
    let Some(bytes) = bytes.map(SharedSlice::to_vec) else {
        return Err(thread.throw_bare(Exception::ArrayIndexOutOfBounds));
    };
    let loader = Loader::of(arguments.object().map(|loader| loader.get(thread)));
    let origin = Origin {
        name: name.as_deref(),
        protection_domain: arguments.object(),
        ..Origin::new(loader)
    };
    let class = loading::define(thread, bytes.into(), origin)?;
    Ok(thread.mirror(class).into())
}

fn throw(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let exception = object(thread, arguments)?;
    Err(thread.throw_object(exception))
}

fn park(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let timeout = match (arguments.boolean(), arguments.long()) {
        (false, 0) => None,
        (false, nanos) => Some(Duration::from_nanos(nanos.max(0) as u64)),
        (true, deadline) => Some(Duration::from_millis(
            deadline.saturating_sub(clock::program_millis()).max(0) as u64,
        )),
    };
    threads::park(thread, timeout).map(Value::from)
}

fn unpark(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    if let Some(target) =
        arguments.object().and_then(|object| threads::find(thread, object.get(thread)))
    {
        threads::unpark(&target);
    }
    Ok(Value::Void)
}

fn load_average(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let array = object(thread, arguments)?;
    let mut averages = replay::input(thread, Event::Statistics, sys::load_averages);
    averages.truncate(arguments.int().max(0) as usize);
    array.get(thread).elements().write(0, &averages);
    Ok(Value::Int(averages.len() as i32))
}
