//! The natives of `CRC32` that read only the heap. As builtins they cost a recording no events.

use super::object;
use crate::heap::Value;
use crate::interpreter::{Arguments, Builtin};
use crate::threads::{Exception, Result, Thread};

pub fn find(name: &str) -> Option<Builtin> {
    match name {
        "update" => Some(add_byte),
        "updateBytes0" => Some(add_bytes),
        _ => None,
    }
}

fn add_byte(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let mut hasher = crc32fast::Hasher::new_with_initial(arguments.int().cast_unsigned());
    hasher.update(&[arguments.int() as u8]);
    Ok(Value::Int(hasher.finalize().cast_signed()))
}

fn add_bytes(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let mut hasher = crc32fast::Hasher::new_with_initial(arguments.int().cast_unsigned());
    let array = object(thread, arguments)?;
    let from = arguments.int().cast_unsigned() as usize;
    let count = arguments.int().cast_unsigned() as usize;
    let Some(bytes) = array.get(thread).elements::<u8>().part(from..from + count) else {
        return Err(thread.throw_bare(Exception::ArrayIndexOutOfBounds));
    };
    bytes.in_pieces(|piece| hasher.update(piece));
    Ok(Value::Int(hasher.finalize().cast_signed()))
}
