//! Java exceptions in Rust code. The exception itself waits in the thread; [`Thrown`] says so.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::OnceLock;

use super::{Value, strings};
use crate::classes::{self, Class, known};
use crate::heap::{self, Global, Handle, Obj};
use crate::interpreter;
use crate::stack::{BreakReason, backtrace};
use crate::threads::Thread;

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

impl Exception {
    pub fn class(self, thread: &mut Thread) -> Result<&'static Class> {
        classes::load(thread, classes::Loader::boot(), self.class_name())
    }
}

#[derive(Default)]
pub struct PendingException {
    object: Cell<usize>,
    /// Whether tools have been told of this throw, which may cross many frames.
    pub is_reported: Cell<bool>,
    /// Set while an error is being made from nothing, which must not need another.
    is_improvising: Cell<bool>,
}

impl PendingException {
    pub fn slot(&self) -> *mut usize {
        self.object.as_ptr()
    }

    pub fn clear(&self) {
        self.object.set(0);
    }
}

impl Thread {
    /// Makes `exception` pending, in place of any other.
    pub fn throw_object(&self, exception: Handle) -> Thrown {
        let pending = &self.context().exception;
        pending.object.set(exception.get(self).address());
        pending.is_reported.set(false);
        Thrown(())
    }

    /// Fails if an exception is pending.
    #[inline]
    pub fn check_exception(&self) -> Result<()> {
        if self.context().exception.object.get() == 0 { Ok(()) } else { Err(Thrown(())) }
    }

    pub(crate) fn pending_exception(&self) -> Option<Obj<'_>> {
        // SAFETY: the slot is a root of this thread.
        unsafe { Obj::at(self.context().exception.object.get()) }
    }

    pub fn take_exception(&self) -> Option<Handle> {
        let exception = self.handle_of(self.pending_exception());
        self.context().exception.clear();
        exception
    }

    /// Whether the pending exception is of this class or a subclass.
    pub(crate) fn has_pending(&self, exception: Exception) -> bool {
        let is_wanted = |class: &Class| class.name() == exception.class_name();
        self.pending_exception().is_some_and(|pending| pending.class().lineage().any(is_wanted))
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
        let message = message.to_string();
        self.throw_new(|thread| {
            let (class, message) = (exception.class(thread)?, strings::new(thread, &message)?);
            construct(thread, class, "(Ljava/lang/String;)V", &[message.into()])
        })
    }

    /// Throws an exception that has no message.
    #[cold]
    pub(crate) fn throw_bare(&mut self, exception: Exception) -> Thrown {
        self.throw_new(|thread| {
            exception.class(thread).and_then(|class| construct(thread, class, "()V", &[]))
        })
    }

    /// Replaces the pending exception by one that is constructed around it.
    pub(crate) fn wrap_pending(&mut self, wrapper: Exception) -> Thrown {
        let cause = self.take_exception();
        self.throw_new(|thread| {
            let class = wrapper.class(thread)?;
            construct(thread, class, "(Ljava/lang/Throwable;)V", &[cause.into()])
        })
    }

    pub(crate) fn throw_caused(
        &mut self,
        exception: Exception,
        message: impl Display,
        cause: Option<Handle>,
    ) -> Thrown {
        let thrown = self.throw(exception, message);
        if let (true, Some(pending), Some(cause)) =
            (self.has_pending(exception), self.pending_exception(), cause)
        {
            pending.set_ref(&known::THROWABLE_CAUSE, Some(cause.get(self)));
        }
        thrown
    }

    /// Throws what `make` makes, or whatever stops it from doing so.
    fn throw_new(&mut self, make: impl FnOnce(&mut Thread) -> Result<Handle>) -> Thrown {
        self.context().exception.clear();
        self.scope(|thread| {
            make(thread).map_or_else(|thrown| thrown, |exception| thread.throw_object(exception))
        })
    }
}

/// Makes an object and runs the constructor with this descriptor.
pub fn construct(
    thread: &mut Thread,
    class: &'static Class,
    descriptor: &str,
    arguments: &[Value],
) -> Result<Handle> {
    classes::initialise(thread, class)?;
    let constructor = classes::resolve::method(thread, None, class, "<init>", descriptor)?;
    let object = heap::new_instance(thread, class)?;
    let arguments = [&[object.into()], arguments].concat();
    interpreter::call(thread, BreakReason::Vm, constructor, &arguments)?;
    Ok(object)
}

/// Thrown when there is not even room for a new error. It has no stack trace.
static LAST_RESORT: OnceLock<Global> = OnceLock::new();

/// Readies the errors that must be thrown without running any Java code.
pub fn prepare(thread: &mut Thread) -> Result<()> {
    use Exception::*;
    // As on HotSpot, debuggers can name the commonest exceptions from the start.
    let common =
        [NullPointer, ClassCast, ArrayStore, Arithmetic, IllegalMonitorState, IllegalArgument];
    for exception in [StackOverflow, OutOfMemory].into_iter().chain(common) {
        let class = exception.class(thread)?;
        classes::initialise(thread, class)?;
    }
    let error = without_constructor(thread, Exception::OutOfMemory, Some("Java heap space"))?;
    LAST_RESORT.get_or_init(|| Global::new(thread, error));
    Ok(())
}

fn without_constructor(
    thread: &mut Thread,
    exception: Exception,
    message: Option<&str>,
) -> Result<Handle> {
    let class = exception.class(thread)?;
    let error = heap::new_instance(thread, class)?;
    let message = message.map(|message| strings::new(thread, message)).transpose()?;
    error
        .get(thread)
        .set_ref(&known::THROWABLE_MESSAGE, message.map(|message| message.get(thread)));
    Ok(error)
}

fn improvise(thread: &mut Thread, exception: Exception, message: Option<&str>) -> Thrown {
    if thread.context().exception.is_improvising.replace(true) {
        let Some(error) = LAST_RESORT.get() else {
            crate::error_line!(
                "Error occurred during initialization of VM\nToo small maximum heap"
            );
            std::process::exit(1);
        };
        return thread.scope(|thread| thread.throw_object(error.handle(thread)));
    }
    let thrown = thread.throw_new(|thread| {
        let error = without_constructor(thread, exception, message)?;
        backtrace::fill(thread, error)?;
        Ok(error)
    });
    thread.context().exception.is_improvising.set(false);
    thrown
}

#[cold]
pub fn out_of_memory(thread: &mut Thread, message: &str) -> Thrown {
    improvise(thread, Exception::OutOfMemory, Some(message))
}

#[cold]
pub fn stack_overflow(thread: &mut Thread) -> Thrown {
    improvise(thread, Exception::StackOverflow, None)
}

/// An exception's class and message, read without running Java code.
pub fn describe(exception: Obj) -> String {
    let class = exception.class().java_name();
    match exception.get_ref(&known::THROWABLE_MESSAGE) {
        Some(message) => format!("{class}: {}", strings::to_rust(message)),
        None => class,
    }
}
