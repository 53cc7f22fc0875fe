//! C's memory and functions.
//!
//! The pointer types and [`Length`] come into being only as arguments that an agent passes, or from an
//! [`Array`]. JVMTI obliges the agent to pass null or valid pointers, and true lengths. That promise makes
//! their methods safe.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;

use fathom_classfile::mutf8;
use fathom_vm::tool::native::{self, Exports};
use fathom_vm::tool::{Handle, Thread};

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

    /// Has a field of the structure get a local reference when the function returns.
    pub fn export<'s>(
        self,
        exports: &mut Exports<'s>,
        offset: usize,
        object: Option<Handle<'s>>,
    ) -> Result {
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

    /// Gives the memory back.
    pub fn free(self) {
        // SAFETY: an agent frees only what an `Array` has given it.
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

/// Zeroed memory that the agent is going to deallocate. An empty one is null.
pub struct Array<T> {
    start: *mut T,
    length: usize,
}

impl<T> Array<T> {
    pub fn new(length: usize) -> Result<Self> {
        if length == 0 {
            return Ok(Self { start: ptr::null_mut(), length });
        }
        // SAFETY: any size may be asked for.
        let start = unsafe { libc::calloc(length, size_of::<T>()) }.cast::<T>();
        require(!start.is_null(), Error::OUT_OF_MEMORY).map(|()| Self { start, length })
    }

    /// Two arrays in one block, which is deallocated through the first.
    pub fn followed_by<U>(length: usize, second: usize) -> Result<(Self, Array<U>)> {
        const { assert!(size_of::<T>().is_multiple_of(align_of::<U>())) };
        let sizes = length.checked_mul(size_of::<T>()).zip(second.checked_mul(size_of::<U>()));
        let total = sizes.and_then(|(first, second)| first.checked_add(second));
        let start = Array::<u8>::new(total.ok_or(Error::OUT_OF_MEMORY)?)?.start.cast::<T>();
        let rest = Array { start: start.wrapping_add(length).cast(), length: second };
        Ok((Self { start, length }, rest))
    }

    /// The pointer to give to the agent.
    pub fn start(&self) -> Out<T> {
        Out(self.start)
    }

    pub fn at(&self, index: usize) -> Out<T> {
        assert!(index < self.length);
        Out(self.start.wrapping_add(index))
    }

    /// Fills the first elements, and leaves the array as the rest. Returns the old start.
    pub fn take_filled(&mut self, values: Vec<T>) -> Result<Out<T>> {
        let start = self.start();
        let count = values.len();
        values.into_iter().enumerate().try_for_each(|(index, value)| self.at(index).set(value))?;
        *self = Self { start: self.start.wrapping_add(count), length: self.length - count };
        Ok(start)
    }
}

/// A copy that the agent is going to deallocate. It is not null, even if it is empty.
pub fn array<T>(values: Vec<T>) -> Result<Out<T>> {
    Array::new(values.len().max(1))?.take_filled(values)
}

/// The length that an agent gives with an array.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Length(i32);

impl Length {
    pub const ZERO: Self = Self(0);

    /// Refuses a negative one.
    pub fn get(self) -> Result<usize> {
        unsigned(self.0)
    }

    /// Takes a negative one for zero.
    pub fn or_zero(self) -> Self {
        Self(self.0.max(0))
    }
}

/// An agent's array for results.
#[repr(transparent)]
pub struct Buffer<T>(*mut T);

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Buffer<T> {}

impl<T> Buffer<T> {
    pub fn check(&self) -> Result {
        Out(self.0).check()
    }

    /// `length` is the argument that goes with the buffer.
    pub fn fill(self, length: Length, values: Vec<T>) -> Result {
        self.check()?;
        Array { start: self.0, length: length.get()? }.take_filled(values).map(drop)
    }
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
        Ok(self.copy(1)?[0])
    }

    /// `length` is the argument that goes with the array.
    pub fn to_vec(self, length: Length) -> Result<Vec<T>> {
        self.copy(length.get()?)
    }

    /// At most `most` elements, of an array whose length is given in bytes.
    pub fn prefix(self, bytes: Length, most: usize) -> Result<Vec<T>> {
        self.copy((bytes.get()? / size_of::<T>()).min(most))
    }

    fn copy(self, count: usize) -> Result<Vec<T>> {
        require(!self.0.is_null(), Error::NULL_POINTER)?;
        // SAFETY: see the module.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec())
    }

    /// Gives back memory that came from `Allocate`.
    pub fn free(self) {
        Out(self.0.cast_mut()).free();
    }
}

/// An agent's `jniNativeInterface`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct JniTable(In<Word>);

impl JniTable {
    /// Has every thread use a copy of it.
    pub fn install(self, thread: &mut Thread) -> Result {
        let copy = self.0.copy(native::jni_functions().len())?;
        // SAFETY: see the module.
        unsafe { native::set_jni_functions(thread, copy.leak()) };
        Ok(())
    }
}

/// A `const char*`, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// A file's name, which is in the system's encoding and not in modified UTF-8.
    pub fn read_path(self) -> Result<PathBuf> {
        require(!self.0.is_null(), Error::NULL_POINTER)?;
        // SAFETY: see the module.
        Ok(OsStr::from_bytes(unsafe { CStr::from_ptr(self.0) }.to_bytes()).into())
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

    /// In the C convention the caller removes the arguments, so passing too many does no harm.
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
