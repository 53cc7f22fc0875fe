//! The three types that make the interface sound: the thread's token, handles, and access to metadata.
//!
//! Inside the VM a handle has no lifetime. Here both the token and its handles carry that of a handle
//! scope. A token is only ever lent, for as long as the VM's own token is borrowed, so the scope cannot
//! close meanwhile. [`Thread::scope`] borrows it mutably, so only the innermost token makes handles.

#![expect(unsafe_code, reason = "it gives the VM's handles their lifetimes")]

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use super::callback::without_unwinding;
use crate::heap::{self, Obj, Reach};
use crate::model::{Body, Class, metaspace};
use crate::threads::{self, JavaThread, Operation, Stopped, World};

/// Permission to be shown classes, methods, fields and bodies.
///
/// Those are handed out as `&'static`, although the VM frees the metadata of unloaded and redefined
/// classes. So whatever leads to them needs this value, or a [`Thread`], which implies it.
#[derive(Clone, Copy, Debug)]
pub struct MetadataAccess(());

impl MetadataAccess {
    /// From now on, classes are still unloaded but no metadata is freed.
    pub fn keep_forever() -> Self {
        metaspace::keep_forever();
        // Either a collection sees the flag, or the caller's next look-up sees that the class is gone.
        fence(Ordering::SeqCst);
        Self(())
    }

    /// Lets metadata go on being freed, for a tool that watches programs which load classes without end.
    ///
    /// # Safety
    /// The code that gets this value, or anything obtained with it, uses metadata past a safepoint or
    /// outside the VM only while the collector cannot free it: while it holds a handle to the class's
    /// mirror, after [`Thread::keep`], or in the ways that a [`Retained`](super::Retained) allows.
    pub const unsafe fn while_loaded() -> Self {
        Self(())
    }
}

/// The token of the calling thread, which shows that it is in the VM. `'s` is its handle scope.
///
/// No collection can run while it is borrowed. Whatever may reach a safepoint takes it mutably.
#[repr(transparent)]
pub struct Thread<'s> {
    raw: threads::Thread,
    scope: PhantomData<&'s ()>,
}

impl Deref for Thread<'_> {
    type Target = JavaThread;

    fn deref(&self) -> &JavaThread {
        &self.raw
    }
}

impl<'s> Thread<'s> {
    /// Lends the VM's token to a tool that has [`MetadataAccess`].
    pub(crate) fn lend(raw: &'s mut threads::Thread) -> &'s mut Self {
        // SAFETY: the wrapper is transparent.
        unsafe { &mut *ptr::from_mut(raw).cast() }
    }

    /// `raw` is this token, as a function that opens no handle scope has passed it back.
    pub(super) fn rewrap(raw: &threads::Thread) -> &Self {
        // SAFETY: the wrapper is transparent.
        unsafe { &*ptr::from_ref(raw).cast() }
    }

    pub(super) fn raw(&self) -> &threads::Thread {
        &self.raw
    }

    pub(super) fn raw_mut(&mut self) -> &mut threads::Thread {
        &mut self.raw
    }

    /// `raw` belongs to the current scope or an outer one.
    pub(super) fn wrap(&self, raw: heap::Handle) -> Handle<'s> {
        Handle { raw, scope: PhantomData }
    }

    pub(super) fn handle(&self, object: Obj) -> Handle<'s> {
        self.wrap(self.raw.handle(object))
    }

    pub(super) fn handle_of(&self, object: Option<Obj>) -> Option<Handle<'s>> {
        object.map(|object| self.handle(object))
    }

    /// [`threads::stop_the_world`], with a token for `work`.
    pub(super) fn with_world<R>(&mut self, work: impl FnOnce(&Self, &World) -> R) -> R {
        threads::stop_the_world(&mut self.raw, Operation::Inspection, |world| {
            work(Self::rewrap(world.current()), world)
        })
    }

    /// [`threads::hold`], with a token for `work`.
    pub(super) fn with_held<R>(
        &mut self,
        target: &JavaThread,
        work: impl FnOnce(&Self, Stopped) -> R,
    ) -> Option<R> {
        threads::hold(&mut self.raw, target, |raw, stopped| work(Self::rewrap(raw), stopped))
    }

    /// [`heap::each_object`], with a token for `visit`.
    pub(super) fn walk_heap(&mut self, reach: Reach, mut visit: impl FnMut(&Self, Obj)) {
        heap::each_object(&mut self.raw, reach, |raw, object| visit(Self::rewrap(raw), object));
    }

    /// Runs `work`, and frees the handles that it made.
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Thread<'_>) -> R) -> R {
        self.raw.scope(|raw| work(Thread::lend(raw)))
    }

    /// Runs `work`, which may take any time, while the collector and debuggers go ahead.
    pub fn blocking<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.raw.blocking(|| without_unwinding(work))
    }

    /// A safepoint: waits here if the thread is held or suspended.
    pub fn poll(&mut self) {
        self.raw.poll();
    }

    /// This thread as others see it.
    pub fn shared(&self) -> Arc<JavaThread> {
        self.raw.shared()
    }

    /// The `java.lang.Thread`. A hidden thread has none until it runs Java code.
    pub fn object(&self) -> Option<Handle<'s>> {
        // The VM's handle is the thread's own root, which is cleared when the thread ends.
        self.handle_of(self.raw.object().map(|object| object.get(&self.raw)))
    }

    /// Keeps the body from being freed, and its class loaded, until the scope ends.
    pub fn keep(&self, body: &Body) {
        body.keep(&self.raw);
    }

    /// The permission that this token was obtained with.
    pub fn access(&self) -> MetadataAccess {
        MetadataAccess(())
    }
}

/// A reference to a Java object that survives collections, until the scope `'s` ends.
///
/// To keep an object longer, or to pass it to another thread, make a [`Global`](super::Global).
#[derive(Clone, Copy, Debug)]
pub struct Handle<'s> {
    raw: heap::Handle,
    scope: PhantomData<&'s ()>,
}

const _: () = assert!(size_of::<Option<Handle>>() == size_of::<usize>());

impl Handle<'_> {
    pub(super) fn raw(self) -> heap::Handle {
        self.raw
    }

    pub(super) fn get<'t>(self, thread: &'t Thread) -> Obj<'t> {
        self.raw.get(&thread.raw)
    }

    /// The object's class.
    pub fn class(self, thread: &Thread) -> &'static Class {
        self.get(thread).class()
    }

    /// Whether both refer to one object.
    pub fn is_same(self, thread: &Thread, other: Handle) -> bool {
        self.get(thread) == other.get(thread)
    }
}
