//! C's memory and functions.
//!
//! The pointer types come into being only as arguments that an agent passes, or from [`allocate`].
//! JVMTI obliges it to pass null or valid ones, and that promise makes their methods safe.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::ptr;

use fathom_classfile::mutf8;
use fathom_vm::tool::Handle;
use fathom_vm::tool::native::Exports;

use super::error::{Error, Result, require, unsigned};

/// A `jobject`, which is checked when it is used.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref(pub usize);

impl Ref {
    pub const NULL: Self = Self(0);
}

/// Where a result goes.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_wanted(self) -> bool {
        !self.0.is_null()
    }

    pub fn check(self) -> Result {
        require(self.is_wanted(), Error::NULL_POINTER)
    }

    pub fn set(self, value: T) -> Result {
        self.check()?;
        // SAFETY: see the module.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// # Safety
    /// The array has that element.
    pub unsafe fn at(self, index: usize) -> Self {
        Self(self.0.wrapping_add(index))
    }

    /// Fills an array.
    ///
    /// # Safety
    /// It has room for the values.
    pub unsafe fn fill(self, values: impl IntoIterator<Item = T>) -> Result {
        self.check()?;
        // SAFETY: promised by the caller.
        values.into_iter().enumerate().try_for_each(|(at, value)| unsafe { self.at(at) }.set(value))
    }

    /// Has a field of the structure get a local reference when the function returns.
    pub fn export(self, exports: &mut Exports, offset: usize, object: Option<Handle>) -> Result {
        self.check()?;
        assert!(offset + size_of::<Ref>() <= size_of::<T>());
        let place = self.0.wrapping_byte_add(offset).cast::<usize>();
        // SAFETY: the place lies inside the structure, which lasts until the function returns.
        unsafe {
            place.write(0);
            object.inspect(|&object| exports.add(place, object));
        }
        Ok(())
    }

    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    /// Gives the memory back.
    pub fn free(self) {
        // SAFETY: an agent frees only what `allocate` has given it.
        unsafe { libc::free(self.0.cast()) };
    }
}

impl<T> Out<Out<T>> {
    /// Gives the agent an array that it must deallocate, and its length.
    pub fn set_array(self, count: Out<i32>, values: Vec<T>) -> Result {
        self.check()?;
        count.set(values.len() as i32)?;
        self.set(array(values)?)
    }
}

impl Out<Out<u8>> {
    pub fn set_text(self, value: &str) -> Result {
        self.check()?;
        self.set(text(value)?)
    }

    /// For a result that the agent may decline, and that may be null.
    pub fn offer_text(self, value: Option<&str>) -> Result {
        if self.is_wanted() { self.set(value.map_or(Ok(Out::NULL), text)?) } else { Ok(()) }
    }
}

/// Zeroed memory for `Deallocate`. No bytes are null.
pub fn allocate<T>(count: usize) -> Result<Out<T>> {
    if count == 0 {
        return Ok(Out::NULL);
    }
    // SAFETY: any size may be asked for.
    let memory = Out(unsafe { libc::calloc(count, size_of::<T>()) }.cast());
    memory.check().map(|()| memory).map_err(|_| Error::OUT_OF_MEMORY)
}

pub fn array<T>(values: Vec<T>) -> Result<Out<T>> {
    let memory = allocate(values.len().max(1))?;
    // SAFETY: there is room for them.
    unsafe { memory.fill(values) }.map(|()| memory)
}

/// Modified UTF-8 with a zero at its end.
pub fn terminated(value: &str) -> Vec<u8> {
    [&mutf8::from_str(value)[..], &[0]].concat()
}

pub fn text(value: &str) -> Result<Out<u8>> {
    array(terminated(value))
}

/// An agent's array or structure.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn read(self) -> Result<T> {
        Ok(self.to_vec(1)?[0])
    }

    /// `count` is what the agent has given as the length.
    pub fn to_vec(self, count: i32) -> Result<Vec<T>> {
        let count = unsigned(count)?;
        require(!self.0.is_null(), Error::NULL_POINTER)?;
        // SAFETY: see the module.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec())
    }

    /// Gives back memory that came from `Allocate`.
    pub fn free(self) {
        Out(self.0.cast_mut()).free();
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// Agents pass on the bytes of a file's name as the system has them.
    pub fn read_path(self) -> Result<std::path::PathBuf> {
        use std::os::unix::ffi::OsStrExt;
        require(!self.0.is_null(), Error::NULL_POINTER)?;
        // SAFETY: see the module.
        Ok(std::ffi::OsStr::from_bytes(unsafe { CStr::from_ptr(self.0) }.to_bytes()).into())
    }

    pub fn read(self) -> Result<String> {
        require(!self.0.is_null(), Error::NULL_POINTER)?;
        // SAFETY: see the module.
        let text = unsafe { CStr::from_ptr(self.0) };
        Ok(Cow::into_owned(
            mutf8::to_str(text.to_bytes()).unwrap_or_else(|| text.to_string_lossy()),
        ))
    }
}

/// A function of an agent's, all of whose arguments are integers or pointers.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Callback(
    extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) -> i32,
);

pub type Word = usize;

impl Callback {
    /// # Safety
    /// The address is that of such a function.
    pub unsafe fn at(address: usize) -> Option<Self> {
        // SAFETY: promised by the caller.
        unsafe { std::mem::transmute::<usize, Option<Self>>(address) }
    }

    /// In the C convention the caller removes the arguments, so those past the last do no harm.
    pub fn call(self, arguments: &[Word]) -> i32 {
        let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
        self.0(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9))
    }
}

/// The address of something that a callback reads.
pub fn address<T: ?Sized>(value: &T) -> Word {
    ptr::from_ref(value).cast::<u8>() as Word
}

/// The address of something that a callback writes.
pub fn address_mut<T>(value: &mut T) -> Word {
    ptr::from_mut(value) as Word
}
