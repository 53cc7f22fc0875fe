//! The three types that stand for a thread.
//!
//! [`JavaThread`] is what any thread may read. [`Context`] has the frames, handles and other state that only the
//! thread itself may touch, or another that is holding it. [`Thread`] is the token with which a thread proves that
//! it is in the VM.

#![expect(unsafe_code, reason = "a thread's context is shared only at safepoints")]

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use super::async_exceptions::AsyncExceptions;
use super::continuation::{Mount, Mounted};
use super::lock_records::LockRecords;
use super::mailbox::Mailbox;
use super::native_state::NativeState;
use super::parker::Parker;
use super::state::Control;
use super::statistics::Statistics;
use super::{Attachment, PendingException, Request, upcalls};
use crate::heap::{Handle, HandleArea, Obj, ThreadRoot, Tlab};
use crate::model::{Class, Definition};
use crate::replay::{Ticks, hunt};
use crate::stack::Stack;

/// Numbers threads in the order of their creation. Never reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ThreadId(pub u64);

/// The state that running Java code needs. Only the thread itself touches it while in the VM, or
/// another thread that has it [`Stopped`](super::Stopped).
#[repr(C)]
pub(crate) struct Context {
    /// What a `JNIEnv*` points at. It must stay the first field.
    pub jni_functions: Cell<*const c_void>,
    pub stack: Stack,
    pub tlab: Tlab,
    pub handles: HandleArea,
    pub exception: PendingException,
    /// The monitors held, oldest first.
    pub locks: RefCell<LockRecords>,
    /// The `java.lang.Thread`.
    pub object: ThreadRoot,
    pub ticks: Ticks,
    hash_seed: Cell<u32>,
    /// For the VM's own random choices, which must not use up identity hashes.
    random_seed: Cell<u32>,
    /// The classes whose supertypes are being loaded, to detect a cycle.
    pub defining: RefCell<Vec<Definition>>,
    pub native: NativeState,
    /// Steps, forced returns and the like.
    pub instrumentation: Attachment,
    /// How many of a tool's invokes are in progress.
    pub invoke_level: Cell<usize>,
    pub(super) mount: Mount,
    pub stack_usage: crate::stack::usage::Usage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Platform,
    /// One of the VM's own, which programs and debuggers do not see.
    Hidden,
    Continuation,
}

/// A thread as other threads see it.
#[repr(C)]
pub struct JavaThread {
    context: Context,
    id: ThreadId,
    /// How many platform threads that are not hidden were made before this one, if it is one of them.
    number: Option<u64>,
    /// The small number that names this thread in lock words. Reused after the thread ends.
    pub(super) owner_number: AtomicU32,
    pub(crate) control: Control,
    pub(super) parker: Parker,
    pub(super) async_exceptions: Mutex<AsyncExceptions>,
    pub(crate) statistics: Statistics,
    pub(crate) mailbox: Mailbox,
    pub(super) mounted: Mounted,
    role: Role,
}

// SAFETY: the context is reached only through a `Thread` token or a `Stopped` proof, which exclude
// each other in time and are ordered by the state word. The rest is made of atomics and locks.
unsafe impl Sync for JavaThread {}
// SAFETY: as above.
unsafe impl Send for JavaThread {}

impl JavaThread {
    pub(super) fn new(id: ThreadId, stack: Stack, role: Role) -> Self {
        static PLATFORM_THREADS: AtomicU64 = AtomicU64::new(0);
        let count = || PLATFORM_THREADS.fetch_add(1, Ordering::Relaxed);
        let number = (role == Role::Platform).then(count);
        number.inspect(|&number| hunt::note_thread(number));
        let context = Context {
            jni_functions: Cell::new((upcalls::get().jni_function_table)()),
            stack,
            tlab: Tlab::default(),
            handles: HandleArea::default(),
            exception: PendingException::default(),
            locks: RefCell::default(),
            object: ThreadRoot::default(),
            ticks: Ticks::default(),
            hash_seed: Cell::default(),
            random_seed: Cell::default(),
            defining: RefCell::default(),
            native: NativeState::default(),
            instrumentation: Attachment::default(),
            invoke_level: Cell::new(0),
            mount: Mount::default(),
            stack_usage: Default::default(),
        };
        let control = Control::default();
        if crate::config::config().print_stack_usage {
            control.request(Request::MEASURE_CALLS);
        }
        let mut thread = Self {
            context,
            id,
            number,
            owner_number: AtomicU32::new(0),
            control,
            parker: Parker::default(),
            async_exceptions: Mutex::default(),
            statistics: Statistics::default(),
            mailbox: Mailbox::default(),
            mounted: Mounted::default(),
            role,
        };
        thread.set_id(id);
        thread
    }

    /// Makes an ended continuation's thread as good as new, but for its id.
    pub(super) fn clear(&mut self) {
        *self = Self::new(self.id, self.context.stack.take_blank(), self.role);
    }

    /// For a thread that has not run.
    pub(super) fn set_id(&mut self, id: ThreadId) {
        self.id = id;
        self.context.hash_seed.set(seed_from(self.number.map_or(!id.0, |number| number + 1)));
        self.context.random_seed.set(seed_from(id.0));
    }

    /// The id, which no other thread ever has. It is not Java's `Thread.getId`.
    pub fn id(&self) -> ThreadId {
        self.id
    }

    /// Unlike the id, it does not depend on the hidden threads that the compiler and tools start.
    pub(crate) fn number(&self) -> Option<u64> {
        self.number
    }

    /// The `java.lang.Thread`, which is missing while the thread is being set up and after its end.
    pub(crate) fn java_object<'t>(&self, current: &'t Thread) -> Option<Obj<'t>> {
        self.context.object.get(current)
    }

    pub(super) fn set_java_object(&self, object: Option<Obj>) {
        self.context.object.set(object);
    }

    /// Whether this is one of the VM's own threads, which programs and debuggers do not see.
    pub fn is_hidden(&self) -> bool {
        self.role == Role::Hidden
    }

    /// Whether it runs on a carrier, and not on an OS thread of its own.
    pub fn is_virtual(&self) -> bool {
        self.role == Role::Continuation
    }

    #[inline(always)]
    pub(crate) fn owner_number(&self) -> u32 {
        self.owner_number.load(Ordering::Relaxed)
    }

    /// # Safety
    /// The caller is this thread, or this thread is safe and cannot leave that state.
    #[inline(always)]
    pub(crate) unsafe fn context_unchecked(&self) -> &Context {
        &self.context
    }
}

/// The token of the calling thread, which shows that it is in the VM.
///
/// While it is borrowed no collection can run. Whatever may reach a safepoint takes it mutably.
pub struct Thread(NonNull<JavaThread>);

impl Deref for Thread {
    type Target = JavaThread;

    #[inline(always)]
    fn deref(&self) -> &JavaThread {
        // SAFETY: the registry keeps a thread alive until it has detached itself.
        unsafe { self.0.as_ref() }
    }
}

impl Thread {
    /// # Safety
    /// `thread` came from an `Arc` and is the calling thread's own, and no other token for it is used
    /// while this one lives. Until the thread has entered the VM the token is used only to do so.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(thread: NonNull<JavaThread>) -> Self {
        Self(thread)
    }

    /// This thread's address, which is also its `JNIEnv*`.
    #[inline(always)]
    pub(crate) fn as_raw(&self) -> NonNull<JavaThread> {
        self.0
    }

    pub fn shared(&self) -> Arc<JavaThread> {
        // SAFETY: the pointer came from an `Arc` that is still alive.
        unsafe {
            Arc::increment_strong_count(self.0.as_ptr());
            Arc::from_raw(self.0.as_ptr())
        }
    }

    #[inline(always)]
    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    #[inline]
    pub(crate) fn handle(&self, object: Obj) -> Handle {
        self.context.handles.push(object)
    }

    #[inline]
    pub(crate) fn handle_of(&self, object: Option<Obj>) -> Option<Handle> {
        object.map(|object| self.handle(object))
    }

    /// Runs `work`, and ends the handles that it made.
    #[inline]
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let scope = self.context.handles.open();
        let result = work(self);
        self.context.handles.close(scope);
        result
    }

    /// The `java.lang.Thread`, which is missing only while the thread is being set up.
    #[inline]
    pub fn object(&self) -> Option<Handle> {
        self.context.object.handle(self)
    }

    #[inline]
    pub(crate) fn mirror(&self, class: &Class) -> Handle {
        self.handle(class.mirror(self))
    }

    /// The next identity hash: 31 bits, and never zero.
    pub(crate) fn next_identity_hash(&self) -> u32 {
        xorshift(&self.context.hash_seed)
    }

    /// Gives a virtual thread identity hashes that follow from those of its first carrier.
    pub(crate) fn seed_identity_hashes(&self, seed: u32) {
        self.context.hash_seed.set(seed_from(seed.into()));
    }

    /// 31 random bits, and never zero.
    pub(crate) fn next_random(&self) -> u32 {
        xorshift(&self.context.random_seed)
    }
}

fn seed_from(number: u64) -> u32 {
    (number as u32).wrapping_mul(0x9E37_79B9) | 1
}

fn xorshift(state: &Cell<u32>) -> u32 {
    let mut bits = state.get();
    bits ^= bits << 13;
    bits ^= bits >> 17;
    bits ^= bits << 5;
    state.set(bits);
    (bits >> 1).max(1)
}

/// Where compiled code finds things, in bytes from the start of its thread.
pub(crate) mod offsets {
    use std::mem::offset_of;

    use super::{Control, JavaThread, Mount, Stack, Ticks, Tlab};

    pub const REQUESTS: usize = offset_of!(JavaThread, control) + Control::REQUESTS;
    pub const CALL_LIMIT: usize = offset_of!(JavaThread, control) + Control::CALL_LIMIT;
    pub const NATIVE_LIMIT: usize = offset_of!(JavaThread, context.stack) + Stack::NATIVE_LIMIT;
    pub const DEOPT_WATERMARK: usize =
        offset_of!(JavaThread, context.stack) + Stack::DEOPT_WATERMARK;
    pub const BUFFER_TOP: usize = offset_of!(JavaThread, context.tlab) + Tlab::TOP;
    pub const BUFFER_END: usize = offset_of!(JavaThread, context.tlab) + Tlab::END;
    pub const TICK_BUDGET: usize = offset_of!(JavaThread, context.ticks) + Ticks::BUDGET;
    pub const OWNER_NUMBER: usize = offset_of!(JavaThread, owner_number);
    pub const JNI_ENV: usize = offset_of!(JavaThread, context.native.env);
    pub const ID: usize = offset_of!(JavaThread, id);
    pub const OBJECT: usize = offset_of!(JavaThread, context.object);
    pub const CURRENT_OBJECT: usize = offset_of!(JavaThread, context.mount) + Mount::CURRENT;

    /// The offset of the lock records. It is the same in every thread, but `offset_of!` cannot see inside a `RefCell`.
    pub fn lock_records(any: &JavaThread) -> usize {
        any.context.locks.as_ptr() as usize - std::ptr::from_ref(any) as usize
    }
}
