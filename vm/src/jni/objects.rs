//! Objects, their monitors, and direct buffers.

use std::ffi::c_void;

use super::types::status;
use super::{Ref, entry_points};
use crate::heap::{Handle, Obj};
use crate::model::Class;
use crate::model::known::known_classes;
use crate::runtime::direct_buffers;
use crate::threads::{Exception, Result, Thread, monitor};
use crate::{heap, loading};

known_classes! {
    BUFFER = "java/nio/Buffer" {
        BUFFER_ADDRESS = "address",
        BUFFER_CAPACITY = "capacity",
    }
    DIRECT_BUFFER = "sun/nio/ch/DirectBuffer" {}
}

pub fn expect_instantiable(thread: &mut Thread, class: &Class) -> Result<()> {
    if class.is_instantiable() {
        return Ok(());
    }
    Err(thread.throw(Exception::InstantiationByReflection, class.java_name()))
}

/// An instance on which no constructor has run.
pub fn allocate(thread: &mut Thread, class: &'static Class) -> Result<Handle> {
    expect_instantiable(thread, class)?;
    loading::initialise(thread, class)?;
    heap::new_instance(thread, class)
}

fn direct_buffer(thread: &Thread, buffer: Ref) -> Option<Obj<'_>> {
    let is_direct = |class| DIRECT_BUFFER.is_supertype_of(class) && BUFFER.is_supertype_of(class);
    buffer.peek(thread).filter(|buffer| is_direct(buffer.class()))
}

entry_points! {
    fn alloc_object(thread: &mut Thread, class: Ref) -> Result<Handle> {
        let class = class.class(thread)?;
        allocate(thread, class)
    }

    fn get_object_class(thread: &mut Thread, object: Ref) -> Result<&'static Class> {
        Ok(object.object(thread)?.class(thread))
    }

    fn is_instance_of(thread: &mut Thread, object: Ref, class: Ref) -> Result<bool> {
        let class = class.class(thread)?;
        Ok(object.peek(thread).is_none_or(|object| object.is_instance_of(class)))
    }

    fn monitor_enter(thread: &mut Thread, object: Ref) -> i32 {
        status(object.object(thread).and_then(|object| monitor::enter(thread, object, None)))
    }

    fn monitor_exit(thread: &mut Thread, object: Ref) -> i32 {
        status(object.object(thread).and_then(|object| monitor::exit(thread, object)))
    }

    fn new_direct_byte_buffer(
        thread: &mut Thread,
        address: usize,
        capacity: i64,
    ) -> Result<Handle> {
        let Ok(capacity) = i32::try_from(capacity) else {
            return Err(thread.throw(
                Exception::IllegalArgument,
                format_args!("a buffer cannot hold {capacity} bytes"),
            ));
        };
        direct_buffers::new(thread, address, capacity)
    }

    fn is_virtual_thread(thread: &mut Thread, object: Ref) -> bool {
        object.peek(thread).is_some_and(crate::threads::is_virtual)
    }

    fn get_direct_buffer_address(thread: &mut Thread, buffer: Ref) -> Option<*mut c_void> {
        direct_buffer(thread, buffer)
            .map(|buffer| buffer.get::<i64>(&BUFFER_ADDRESS) as *mut c_void)
    }

    fn get_direct_buffer_capacity(thread: &mut Thread, buffer: Ref) -> i64 {
        direct_buffer(thread, buffer)
            .map_or(-1, |buffer| buffer.get::<i32>(&BUFFER_CAPACITY).into())
    }
}
