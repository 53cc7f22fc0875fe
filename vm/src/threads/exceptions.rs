//! Java exceptions in Rust code. The exception itself is pending in the thread, and [`Thrown`] says so.
//!
//! Making the exception's object runs Java code, which is `runtime::exceptions`' job.

use std::cell::Cell;
use std::fmt::Display;

use super::{Thread, upcalls};
use crate::heap::{Handle, Obj, ThreadRoot};
use crate::model::Class;

/// Shows that the thread has a pending exception.
#[derive(Debug)]
pub struct Thrown(());

pub type Result<T> = std::result::Result<T, Thrown>;

macro_rules! exceptions {
    ($($variant:ident = $class:literal,)*) => {
        /// The exceptions that the VM itself throws.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Exception {
            $($variant,)*
        }

        impl Exception {
            pub fn class_name(self) -> &'static str {
                match self {
                    $(Exception::$variant => concat!("java/lang/", $class),)*
                }
            }
        }
    };
}

exceptions! {
    AbstractMethod = "AbstractMethodError",
    Arithmetic = "ArithmeticException",
    ArrayIndexOutOfBounds = "ArrayIndexOutOfBoundsException",
    ArrayStore = "ArrayStoreException",
    ClassCast = "ClassCastException",
    ClassCircularity = "ClassCircularityError",
    ClassFormat = "ClassFormatError",
    ClassNotFound = "ClassNotFoundException",
    CloneNotSupported = "CloneNotSupportedException",
    Error = "Error",
    IllegalAccess = "IllegalAccessError",
    IllegalArgument = "IllegalArgumentException",
    IllegalMonitorState = "IllegalMonitorStateException",
    IllegalState = "IllegalStateException",
    IllegalThreadState = "IllegalThreadStateException",
    IncompatibleClassChange = "IncompatibleClassChangeError",
    IndexOutOfBounds = "IndexOutOfBoundsException",
    InInitializer = "ExceptionInInitializerError",
    Instantiation = "InstantiationError",
    InstantiationByReflection = "InstantiationException",
    Internal = "InternalError",
    Interrupted = "InterruptedException",
    InvocationTarget = "reflect/InvocationTargetException",
    Linkage = "LinkageError",
    NegativeArraySize = "NegativeArraySizeException",
    NoClassDefFound = "NoClassDefFoundError",
    NoSuchField = "NoSuchFieldError",
    NoSuchMethod = "NoSuchMethodError",
    NullPointer = "NullPointerException",
    OutOfMemory = "OutOfMemoryError",
    Runtime = "RuntimeException",
    Security = "SecurityException",
    StackOverflow = "StackOverflowError",
    StringIndexOutOfBounds = "StringIndexOutOfBoundsException",
    ThreadDeath = "ThreadDeath",
    UnsatisfiedLink = "UnsatisfiedLinkError",
    UnsupportedClassVersion = "UnsupportedClassVersionError",
    UnsupportedOperation = "UnsupportedOperationException",
    Verify = "VerifyError",
    VirtualMachine = "VirtualMachineError",
}

#[derive(Default)]
pub struct PendingException {
    object: ThreadRoot,
    /// Whether tools have been told of this throw, which may cross many frames.
    pub is_reported: Cell<bool>,
    /// Set while an error is built without running Java code. If that fails too, a preallocated error is thrown.
    pub is_throwing_without_java: Cell<bool>,
}

impl PendingException {
    fn set(&self, exception: Obj, is_reported: bool) -> Thrown {
        self.object.set(Some(exception));
        self.is_reported.set(is_reported);
        Thrown(())
    }

    pub fn slot(&self) -> *mut usize {
        self.object.slot()
    }

    pub fn get<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.object.get(thread)
    }

    pub fn clear(&self) {
        self.object.set(None);
    }
}

impl Thread {
    /// Makes `exception` pending, in place of any other.
    pub fn throw_object(&self, exception: Handle) -> Thrown {
        self.context().exception.set(exception.get(self), false)
    }

    /// Like [`Thread::throw_object`], for a throw that tools are not to be told of.
    pub(crate) fn throw_without_report(&self, exception: Obj) -> Thrown {
        self.context().exception.set(exception, true)
    }

    /// Fails if an exception is pending.
    #[inline]
    pub fn check_exception(&self) -> Result<()> {
        if self.context().exception.object.address() == 0 { Ok(()) } else { Err(Thrown(())) }
    }

    pub(crate) fn pending_exception(&self) -> Option<Obj<'_>> {
        self.context().exception.get(self)
    }

    pub fn take_exception(&self) -> Option<Handle> {
        let exception = self.handle_of(self.pending_exception());
        self.context().exception.clear();
        exception
    }

    /// Whether the pending exception is of this class or a subclass.
    pub(crate) fn has_pending(&self, exception: Exception) -> bool {
        let is_wanted = |class: &Class| class.name() == exception.class_name();
        self.pending_exception()
            .is_some_and(|pending| pending.class().superclass_chain().any(is_wanted))
    }

    /// Runs `work` with no exception pending, then puts back the one that was, in place of any new one.
    pub(crate) fn setting_exception_aside<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let was_reported = self.context().exception.is_reported.get();
        let Some(exception) = self.take_exception() else { return work(self) };
        let result = work(self);
        self.throw_object(exception);
        self.context().exception.is_reported.set(was_reported);
        result
    }

    #[cold]
    pub(crate) fn throw(&mut self, exception: Exception, message: impl Display) -> Thrown {
        (upcalls::get().throw)(self, exception, Some(&message.to_string()))
    }

    /// Throws an exception that has no message.
    #[cold]
    pub(crate) fn throw_bare(&mut self, exception: Exception) -> Thrown {
        (upcalls::get().throw)(self, exception, None)
    }

    /// Runs no Java code, and needs no free memory.
    #[cold]
    pub(crate) fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        (upcalls::get().throw_without_java)(self, Exception::OutOfMemory, Some(message))
    }

    /// Runs no Java code, and so needs no room on the stack.
    #[cold]
    pub(crate) fn throw_stack_overflow(&mut self) -> Thrown {
        (upcalls::get().throw_without_java)(self, Exception::StackOverflow, None)
    }
}
