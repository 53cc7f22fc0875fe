//! How each type of argument that C passes to the VM goes into the log, and comes out of it.
//!
//! A replay trusts its log as a live VM trusts C.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::ffi::{CStr, CString};
use std::ptr;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::agents::{self, Description};
use super::names::{Namespace, look_up};
use crate::jni::arguments::{Items, Out, Ref, Text};
use crate::jni::ids::{FieldId, MethodId};
use crate::model::Root;
use crate::replay::Logged;
use crate::threads::Thread;

pub trait Argument: Sized {
    type Saved: Logged;

    fn save(&self, thread: &Thread) -> Self::Saved;

    /// The result may point into `saved`, which outlasts the call.
    fn restore(saved: &Self::Saved, thread: &Thread) -> Self;
}

macro_rules! as_they_are {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type Saved = Self;

            fn save(&self, _: &Thread) -> Self {
                *self
            }

            fn restore(saved: &Self, _: &Thread) -> Self {
                *saved
            }
        }
    )*};
}

as_they_are!(u8, i32, i64, u64, usize);

/// Any value that the log can hold as it is.
pub struct Plain<T>(pub T);

impl<T: Logged + Clone> Argument for Plain<T> {
    type Saved = T;

    fn save(&self, _: &Thread) -> T {
        self.0.clone()
    }

    fn restore(saved: &T, _: &Thread) -> Self {
        Self(saved.clone())
    }
}

/// These lead to C's memory, which a replay lacks. What the VM reads there is logged as it is read.
macro_rules! null_in_a_replay {
    ($($type:ty = $null:expr;)*) => {$(
        impl<T> Argument for $type {
            type Saved = ();

            fn save(&self, _: &Thread) {}

            fn restore((): &(), _: &Thread) -> Self {
                $null
            }
        }
    )*};
}

null_in_a_replay! {
    *mut T = ptr::null_mut();
    *const T = ptr::null();
    Option<&T> = None;
    Out<T> = Out::NULL;
}

#[derive(Serialize, Deserialize)]
pub enum SavedRef {
    Null,
    /// An argument of a native method, by its offset in the Java stack. Frames lie alike in every tier.
    Argument(usize),
    Named(usize),
    /// A weak reference whose object has been collected. In a replay it has been strong so far.
    Cleared(usize),
    /// One that JVMTI has made.
    Described(Description),
}

impl Argument for Ref {
    type Saved = SavedRef;

    fn save(&self, thread: &Thread) -> SavedRef {
        let stack = &thread.context().stack;
        match self.slot().addr() {
            0 => SavedRef::Null,
            slot if stack.contains(slot) => SavedRef::Argument(slot - stack.start()),
            slot if agents::is_unlogged(slot) => {
                let description =
                    self.peek(thread).and_then(|object| Description::of(thread, object));
                description.map_or(SavedRef::Null, SavedRef::Described)
            }
            slot if self.peek(thread).is_some() => SavedRef::Named(slot),
            slot if Root::find(self.slot()).is_some() => SavedRef::Cleared(slot),
            _ => SavedRef::Null,
        }
    }

    fn restore(saved: &SavedRef, thread: &Thread) -> Self {
        let slot = match *saved {
            SavedRef::Null => 0,
            SavedRef::Described(ref description) => return description.find(thread).into(),
            SavedRef::Argument(offset) => thread.context().stack.start() + offset,
            SavedRef::Named(slot) | SavedRef::Cleared(slot) => {
                look_up(thread, Namespace::Address, slot)
            }
        } as *mut usize;
        if let SavedRef::Cleared(_) = saved {
            Root::find(slot).inspect(|root| root.set(None));
        }
        // SAFETY: the slot stands for one that was a root when C passed it.
        unsafe { Ref::at(slot) }
    }
}

impl Argument for Text {
    type Saved = Option<CString>;

    fn save(&self, _: &Thread) -> Option<CString> {
        self.c_str().map(CStr::to_owned)
    }

    fn restore(saved: &Option<CString>, _: &Thread) -> Self {
        // SAFETY: the text outlasts the call.
        unsafe { Text::at(saved.as_deref().map_or(ptr::null(), CStr::as_ptr)) }
    }
}

impl Argument for Items<u8> {
    type Saved = (i32, ByteBuf);

    fn save(&self, _: &Thread) -> Self::Saved {
        (self.count(), self.as_slice().to_vec().into())
    }

    fn restore((count, items): &Self::Saved, _: &Thread) -> Self {
        // SAFETY: the items outlast the call, and no entry point that is logged writes to them.
        unsafe { Items::at(items.as_ptr().cast_mut(), *count) }
    }
}

impl Argument for Items<u16> {
    type Saved = (i32, Vec<u16>);

    fn save(&self, _: &Thread) -> Self::Saved {
        (self.count(), self.as_slice().to_vec())
    }

    fn restore((count, items): &Self::Saved, _: &Thread) -> Self {
        // SAFETY: as for bytes.
        unsafe { Items::at(items.as_ptr().cast_mut(), *count) }
    }
}

macro_rules! ids {
    ($($type:ty: $namespace:ident),*) => {$(
        impl Argument for $type {
            type Saved = usize;

            fn save(&self, _: &Thread) -> usize {
                self.bits()
            }

            fn restore(saved: &usize, thread: &Thread) -> Self {
                Self::from_bits(look_up(thread, Namespace::$namespace, *saved))
            }
        }
    )*};
}

ids!(MethodId: Method, FieldId: Field, Named: Address);

/// The address of something of the VM's, which has gone out through [`name`](super::name).
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Named(usize);

impl Named {
    /// What this process has for an address that Java code holds.
    pub fn own(thread: &Thread, recorded: usize) -> Self {
        if crate::replay::is_replay() { Self::restore(&recorded, thread) } else { Self(recorded) }
    }

    pub fn bits(self) -> usize {
        self.0
    }

    pub fn from_bits(address: usize) -> Self {
        Self(address)
    }
}

macro_rules! tuples {
    () => { tuple!(); };
    ($first:ident $($rest:ident)*) => {
        tuple!($first $($rest)*);
        tuples!($($rest)*);
    };
}

macro_rules! tuple {
    ($($each:ident)*) => {
        #[allow(non_snake_case, unused_variables, clippy::unused_unit, reason = "each type names its value too")]
        impl<$($each: Argument),*> Argument for ($($each,)*) {
            type Saved = ($($each::Saved,)*);

            fn save(&self, thread: &Thread) -> Self::Saved {
                let ($($each,)*) = self;
                ($($each.save(thread),)*)
            }

            fn restore(($($each,)*): &Self::Saved, thread: &Thread) -> Self {
                ($($each::restore($each, thread),)*)
            }
        }
    };
}

tuples!(A B C D E F G H);
