//! What C passes to an entry point.
//!
//! [`Env`](super::Env), [`Ref`], [`Text`], [`Out`] and [`Items`] are created only as arguments that C passes, and JNI obliges C to
//! pass valid ones. That promise is what makes their methods safe to call.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::ptr;

use fathom_classfile::{Kind, mutf8};

use super::recorded;
use crate::heap::{Handle, Obj, Value};
use crate::model::{Class, Root};
use crate::platform::variadic::VaList;
use crate::replay::{self, Event};
use crate::runtime::strings;
use crate::threads::{Exception, Result, Thread};

/// A `jobject`: null, or the address of a root slot.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Ref(*mut usize);

impl Ref {
    pub const NULL: Self = Self(ptr::null_mut());

    /// # Safety
    /// `slot` is null, or the collector updates it for as long as the result is in use.
    pub unsafe fn at(slot: *mut usize) -> Self {
        Self(slot)
    }

    /// A global or a weak reference. A root's memory is never freed.
    pub fn of_root(root: &'static Root) -> Self {
        Self(root.slot())
    }

    pub fn slot(self) -> *mut usize {
        self.0
    }

    /// The object, until the next safepoint.
    #[inline]
    pub fn peek(self, thread: &Thread) -> Option<Obj<'_>> {
        // SAFETY: the slot is a root, and the token shows that we are in the VM.
        unsafe { Handle::from_slot(self.0) }.map(|handle| handle.get(thread))
    }

    /// A new handle rather than the slot itself, which may be weak or be deleted by a callback.
    #[inline]
    pub fn nullable(self, thread: &Thread) -> Option<Handle> {
        thread.handle_of(self.peek(thread))
    }

    /// The object, or a `NullPointerException`.
    #[inline]
    pub fn object(self, thread: &mut Thread) -> Result<Handle> {
        self.nullable(thread).ok_or_else(|| thread.throw_bare(Exception::NullPointer))
    }

    /// The class that a `jclass` stands for.
    #[inline]
    pub fn class(self, thread: &mut Thread) -> Result<&'static Class> {
        match self.peek(thread).map(|object| object.as_class().ok_or(object.class())) {
            Some(Ok(class)) => Ok(class),
            Some(Err(other)) => Err(wrong_type(thread, other, "a class")),
            None => Err(thread.throw_bare(Exception::NullPointer)),
        }
    }

    /// The text of a `jstring`.
    pub fn string(self, thread: &mut Thread) -> Result<String> {
        let string = self.object(thread)?;
        Ok(strings::to_rust(string.get(thread)))
    }
}

impl From<Handle> for Ref {
    fn from(handle: Handle) -> Self {
        Self(handle.slot())
    }
}

impl From<Option<Handle>> for Ref {
    fn from(handle: Option<Handle>) -> Self {
        handle.map_or(Self::NULL, Self::from)
    }
}

/// Refuses an object that C has passed in place of another kind.
#[cold]
pub fn wrong_type(thread: &mut Thread, found: &Class, wanted: &str) -> crate::threads::Thrown {
    let found = found.source_name();
    thread.throw(
        Exception::IllegalArgument,
        format_args!("native code passed a {found} where {wanted} is needed"),
    )
}

/// A `const char*` in modified UTF-8, or null. It lasts until the entry point returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Self = Self(ptr::null());

    /// # Safety
    /// `text` is null, or a terminated string that outlasts the result.
    pub unsafe fn at(text: *const c_char) -> Self {
        Self(text)
    }

    pub fn of(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn c_str(&self) -> Option<&CStr> {
        // SAFETY: C passes null or a terminated string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// Text that is not modified UTF-8 is read as the standard kind, which C code often passes.
    pub fn nullable(&self) -> Option<Cow<'_, str>> {
        self.c_str()
            .map(|text| mutf8::to_str(text.to_bytes()).unwrap_or_else(|| text.to_string_lossy()))
    }

    /// The text, or a `NullPointerException`.
    pub fn read(&self, thread: &mut Thread) -> Result<Cow<'_, str>> {
        self.nullable().ok_or_else(|| thread.throw_bare(Exception::NullPointer))
    }
}

/// A pointer through which C may ask for a second result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    /// Lends a place to an entry point that the VM calls itself. Entry points never keep their arguments.
    pub fn with<R>(place: &mut T, call: impl FnOnce(Self) -> R) -> R {
        call(Self(place))
    }

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: an `Out` is made only by C, which passes null or room for a `T`.
            unsafe { self.0.write(value) };
        }
    }
}

/// Two arguments in a row: a pointer, and the `jint` number of items there.
///
/// The ABI passes this as it would the two, provided that both are among the first six arguments.
#[repr(C)]
pub struct Items<T> {
    first: *mut T,
    count: i32,
}

impl<T> Items<T> {
    /// # Safety
    /// So many items lie there, and outlast the result.
    pub unsafe fn at(first: *mut T, count: i32) -> Self {
        Self { first, count }
    }

    /// As C gave it, so possibly negative.
    pub fn count(&self) -> i32 {
        self.count
    }

    pub fn as_slice(&self) -> &[T] {
        // SAFETY: C passes that many items, which last until the entry point returns.
        unsafe { super::buffers::view(self.first, self.count.max(0) as usize) }
    }

    /// For items that C wants filled in.
    pub fn set(&mut self, index: usize, item: T) {
        assert!(i32::try_from(index).is_ok_and(|index| index < self.count));
        // SAFETY: C passes room for that many items.
        unsafe { self.first.add(index).write(item) };
    }
}

/// The arguments of a call of a Java method, as C has passed them.
pub enum Passed {
    List(VaList),
    /// An array of `jvalue`.
    Array(*const u64),
}

impl Passed {
    /// In a replay there is no list, and the arguments come from the log.
    pub fn list(list: Option<&VaList>) -> Self {
        list.map_or(Self::Array(ptr::null()), |list| Self::List(*list))
    }

    #[inline]
    pub fn next(&mut self, thread: &Thread, kind: Kind) -> Value {
        if kind != Kind::Reference {
            return Value::primitive(
                kind,
                replay::input(thread, Event::Argument, || self.next_bits(kind)),
            );
        }
        // SAFETY: C passes a reference for such a parameter.
        let read = || unsafe { Ref::at(self.next_bits(kind) as *mut usize) };
        recorded::reference_from_c(thread, Event::Argument, read).nullable(thread).into()
    }

    #[inline]
    fn next_bits(&mut self, kind: Kind) -> u64 {
        // SAFETY: C passes an argument of the right type for each of the method's parameters.
        unsafe {
            match (self, kind) {
                (Passed::List(list), Kind::Float) => (list.next_double() as f32).to_bits().into(),
                (Passed::List(list), Kind::Double) => list.next_double().to_bits(),
                (Passed::List(list), Kind::Boolean) => (list.next_integer() as i32 != 0).into(),
                (Passed::List(list), _) => list.next_integer(),
                (Passed::Array(next), _) => std::mem::replace(next, next.add(1)).read_volatile(),
            }
        }
    }
}
