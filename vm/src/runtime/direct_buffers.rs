//! Making a `ByteBuffer` over memory outside the heap.

use super::exceptions;
use crate::heap::{Handle, Value};
use crate::image::release;
use crate::model::known::KnownClass;
use crate::threads::{Result, Thread};
pub fn new(thread: &mut Thread, address: usize, capacity: i32) -> Result<Handle> {
    static DIRECT_BYTE_BUFFER: KnownClass = KnownClass::new("java/nio/DirectByteBuffer");
    let class = DIRECT_BYTE_BUFFER.loaded(thread)?;
    let (descriptor, capacity) = if release::has_long_buffer_capacity() {
        ("(JJ)V", Value::Long(capacity.into()))
    } else {
        ("(JI)V", Value::Int(capacity))
    };
    exceptions::construct(thread, class, descriptor, &[Value::Long(address as i64), capacity])
}
