//! Memory that is handed to C, or that C hands over.
//!
//! Under `-Xcheck:jni` each copy is recorded, and has a known pattern on either side of it.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::collections::BTreeMap;
use std::ffi::c_void;

use parking_lot::Mutex;

use super::Ref;
use crate::config::config;
use crate::heap::{Obj, SharedSlice};
use crate::model::Weak;
use crate::platform::copy;
use crate::replay;
use crate::threads::{Result, Thread};

/// The sort of function that has lent memory to C, and that must get it back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loan {
    Elements,
    Critical,
    Chars,
    Utf,
}

type Margin = [u8; 32];
const MARGIN: Margin = [0xAB; _];

struct Record {
    loan: Loan,
    bytes: usize,
    owner: Option<Weak>,
}

static RECORDS: Mutex<BTreeMap<usize, Record>> = Mutex::new(BTreeMap::new());

/// Room for `count` items of `owner`, which C gives back to [`free`]. It is null only in a replay, which has no C.
pub fn allocate<T>(thread: &mut Thread, count: usize, loan: Loan, owner: Ref) -> Result<*mut T> {
    if replay::lacks_c() {
        return Ok(std::ptr::null_mut());
    }
    let bytes = count * size_of::<T>();
    let margin = if config().check_jni { MARGIN.len() } else { 0 };
    // SAFETY: any size may be asked for.
    let memory = unsafe { libc::malloc((bytes + 2 * margin).max(1)) };
    if memory.is_null() {
        return Err(thread.throw_out_of_memory("no native memory for a JNI copy"));
    }
    let copy = memory.wrapping_byte_add(margin);
    if margin > 0 {
        // SAFETY: both lie in the allocation.
        margins(copy.cast(), bytes).into_iter().for_each(|place| unsafe { place.write(MARGIN) });
        let owner = owner.peek(thread).map(Weak::of);
        RECORDS.lock().insert(copy as usize, Record { loan, bytes, owner });
    }
    Ok(copy.cast())
}

fn margins(copy: *mut u8, bytes: usize) -> [*mut Margin; 2] {
    [copy.wrapping_sub(MARGIN.len()).cast(), copy.wrapping_add(bytes).cast()]
}

/// A copy that the VM frees when it is dropped. C may be writing to it at any time.
pub struct OwnedCopy {
    start: *mut u8,
    length: usize,
}

impl OwnedCopy {
    pub fn new(thread: &mut Thread, bytes: &[u8], loan: Loan, owner: Ref) -> Result<Self> {
        let copy = Self { start: allocate(thread, bytes.len(), loan, owner)?, length: bytes.len() };
        copy.bytes().write(0, bytes);
        Ok(copy)
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    pub fn bytes(&self) -> SharedSlice<'_, u8> {
        // SAFETY: this value owns so many bytes.
        unsafe { SharedSlice::new(self.start, self.length) }
    }
}

impl Drop for OwnedCopy {
    fn drop(&mut self) {
        // SAFETY: this value owns the allocation.
        unsafe { free(self.start.cast()) };
    }
}

/// What `-Xcheck:jni` finds out about a copy.
#[derive(Clone, Copy)]
pub struct Findings {
    pub loan: Loan,
    pub is_intact: bool,
    pub is_owners: bool,
}

/// `None` if C has no copy at this address.
pub fn examine(thread: &Thread, copy: *mut u8, owner: Obj) -> Option<Findings> {
    let records = RECORDS.lock();
    let record = records.get(&(copy as usize))?;
    Some(Findings {
        loan: record.loan,
        // SAFETY: a copy is not freed while it has a record.
        is_intact: margins(copy, record.bytes)
            .iter()
            .all(|place| unsafe { place.read() } == MARGIN),
        is_owners: record.owner.as_ref().and_then(|own| own.get(thread)) == Some(owner),
    })
}

/// A copy of `items` with a zero after them.
pub fn terminated_copy<T: Copy + Default>(
    thread: &mut Thread,
    items: &[T],
    loan: Loan,
    owner: Ref,
) -> Result<*mut T> {
    let copy = allocate::<T>(thread, items.len() + 1, loan, owner)?;
    // SAFETY: there is room for the items and one more.
    unsafe {
        fill(copy, items);
        fill(copy.wrapping_add(items.len()), &[T::default()]);
    }
    Ok(copy)
}

/// # Safety
/// `copy` is null or came from [`allocate`], and is not used again.
pub unsafe fn free(copy: *mut c_void) {
    let has_margins = config().check_jni && RECORDS.lock().remove(&(copy as usize)).is_some();
    // SAFETY: promised by the caller.
    unsafe { libc::free(if has_margins { copy.byte_sub(MARGIN.len()) } else { copy }) }
}

/// # Safety
/// Unless the VM is replaying, `buffer` has room for `items`. It need not be aligned.
pub unsafe fn fill<T: Copy>(buffer: *mut T, items: &[T]) {
    if replay::lacks_c() {
        return;
    }
    // SAFETY: promised by the caller.
    unsafe {
        copy::elements(size_of::<T>())(buffer.cast(), items.as_ptr().cast(), size_of_val(items))
    };
}

/// # Safety
/// Unless `count` is zero, `buffer` holds that many items for as long as the result is in use.
pub unsafe fn view<'c, T>(buffer: *const T, count: usize) -> &'c [T] {
    // SAFETY: promised by the caller.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(buffer, count) } }
}
