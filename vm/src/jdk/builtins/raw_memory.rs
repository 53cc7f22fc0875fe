//! `Unsafe`'s blocks of memory. The JDK has checked the sizes, and its callers vouch for the addresses.

use std::ffi::c_void;

use super::raw_access::{Site, in_mapped_memory};
use crate::interpreter::{Arguments, Builtin};
use crate::runtime::{Result, Value};
use crate::threads::Thread;

pub fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        "allocateMemory0" => allocate,
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => fill,
        "copyMemory0" => |thread, arguments| copy(thread, arguments, Swap::No),
        "copySwapMemory0" => |thread, arguments| copy(thread, arguments, Swap::Elements),
        _ => return None,
    })
}

fn allocate(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    // SAFETY: any size may be asked for.
    Ok(Value::Long(unsafe { libc::malloc(arguments.long() as usize) } as i64))
}

fn reallocate(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let (block, size) = (arguments.long() as *mut c_void, arguments.long() as usize);
    // SAFETY: the block came from `allocate`.
    Ok(Value::Long(unsafe { libc::realloc(block, size) } as i64))
}

fn free(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    // SAFETY: the block came from `allocate`, and is not used again.
    unsafe { libc::free(arguments.long() as *mut c_void) };
    Ok(Value::Void)
}

fn fill(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let (start, size) = (Site::next(arguments).address(thread), arguments.long() as usize);
    let byte = arguments.int() as u8;
    // SAFETY: the range is the caller's, and nothing moves while we are in the VM.
    in_mapped_memory(thread, |_| unsafe { start.write_bytes(byte, size) })?;
    Ok(Value::Void)
}

enum Swap {
    No,
    /// Reverse the bytes of each element, whose size is the last argument.
    Elements,
}

fn copy(thread: &mut Thread, arguments: &mut Arguments, swap: Swap) -> Result<Value> {
    arguments.skip();
    let (source, target) =
        (Site::next(arguments).address(thread), Site::next(arguments).address(thread));
    let size = arguments.long() as usize;
    // SAFETY: both ranges are the caller's, and nothing moves while we are in the VM.
    let copied = in_mapped_memory(thread, |_| unsafe {
        target.copy_from(source, size);
        std::slice::from_raw_parts_mut(target, size)
    })?;
    if let Swap::Elements = swap {
        copied.chunks_exact_mut(arguments.long() as usize).for_each(<[u8]>::reverse);
    }
    Ok(Value::Void)
}
