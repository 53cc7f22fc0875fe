//! What C gets back from an entry point.

use std::ptr;

use super::Ref;
use super::ids::{FieldId, MethodId};
use super::recorded::{self, Namespace};
use crate::heap::Handle;
use crate::model::{Class, Field, Method};
use crate::threads::{Result, Thread};

/// What an entry point may return, and what C gets for it.
pub trait Returned {
    type C;

    /// What C gets when an exception is pending.
    const FAILED: Self::C;

    /// `end_scope` ends the entry point's own handles. It must be called, and reaches no safepoint.
    fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> Self::C;
}

macro_rules! returned {
    ($($type:ty => $c:ty = $failed:expr $(, for $generic:ident)?;)*) => {$(
        impl$(<$generic>)? Returned for $type {
            type C = $c;
            const FAILED: $c = $failed;

            #[inline]
            fn into_c(self, _: &Thread, end_scope: impl FnOnce()) -> $c {
                end_scope();
                self.into()
            }
        }
    )*};
}

returned! {
    () => () = ();
    bool => u8 = 0;
    u8 => u8 = 0;
    i8 => i8 = 0;
    u16 => u16 = 0;
    i16 => i16 = 0;
    i32 => i32 = 0;
    i64 => i64 = 0;
    usize => usize = 0;
    f32 => f32 = 0.0;
    f64 => f64 = 0.0;
    Ref => Ref = Ref::NULL;

    *mut T => *mut T = ptr::null_mut(), for T;
    *const T => *const T = ptr::null(), for T;
}

macro_rules! returned_members {
    ($($member:ident => $id:ident;)*) => {$(
        impl Returned for &'static $member {
            type C = $id;
            const FAILED: $id = $id::NULL;

            fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> $id {
                end_scope();
                let id = $id::from(self);
                recorded::name(thread, Namespace::$member, id.bits());
                id
            }
        }
    )*};
}

returned_members! {
    Method => MethodId;
    Field => FieldId;
}

/// An object becomes a local reference of the native frame.
impl Returned for Handle {
    type C = Ref;
    const FAILED: Ref = Ref::NULL;

    #[inline]
    fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> Ref {
        let object = self.get(thread);
        end_scope();
        thread.local_reference(object)
    }
}

/// A class becomes a `jclass`.
impl Returned for &'static Class {
    type C = Ref;
    const FAILED: Ref = Ref::NULL;

    #[inline]
    fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> Ref {
        end_scope();
        thread.local_reference(self.mirror(thread))
    }
}

impl<R: Returned> Returned for Option<R> {
    type C = R::C;
    const FAILED: R::C = R::FAILED;

    #[inline]
    fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> R::C {
        let Some(value) = self else {
            end_scope();
            return R::FAILED;
        };
        value.into_c(thread, end_scope)
    }
}

impl<R: Returned> Returned for Result<R> {
    type C = R::C;
    const FAILED: R::C = R::FAILED;

    #[inline]
    fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> R::C {
        self.ok().into_c(thread, end_scope)
    }
}
