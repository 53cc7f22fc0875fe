//! Constructing the exceptions that the VM throws.

use std::fmt::Display;
use std::sync::OnceLock;

use super::{backtrace, strings};
use crate::heap::{Global, Handle, Obj, Value};
use crate::model::{Class, known};
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread, Thrown};
use crate::{heap, interpreter, loading, model};

impl Exception {
    pub fn loaded_class(self, thread: &mut Thread) -> Result<&'static Class> {
        loading::load(thread, model::Loader::boot(), self.class_name())
    }
}

impl Thread {
    /// Replaces the pending exception by one that is constructed around it.
    pub(crate) fn wrap_pending(&mut self, wrapper: Exception) -> Thrown {
        let cause = self.take_exception();
        self.throw_new(|thread| {
            let class = wrapper.loaded_class(thread)?;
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
        if let Some(cause) = cause.filter(|_| self.has_pending(exception))
            && let Some(pending) = self.pending_exception()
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
    loading::initialise(thread, class)?;
    let constructor = loading::resolve::method(thread, None, class, "<init>", descriptor, None)?;
    let object = heap::new_instance(thread, class)?;
    let arguments = [&[object.into()], arguments].concat();
    interpreter::call(thread, BreakReason::Vm, constructor, &arguments)?;
    Ok(object)
}

/// Thrown when there is not even room for a new error. It has no stack trace.
static PREALLOCATED: OnceLock<Global> = OnceLock::new();

/// Readies the errors that must be thrown without running any Java code.
pub fn prepare(thread: &mut Thread) -> Result<()> {
    use Exception::*;
    // As on HotSpot, debuggers can name the commonest exceptions from the start.
    let common =
        [NullPointer, ClassCast, ArrayStore, Arithmetic, IllegalMonitorState, IllegalArgument];
    for exception in [StackOverflow, OutOfMemory, Internal].into_iter().chain(common) {
        let class = exception.loaded_class(thread)?;
        loading::initialise(thread, class)?;
    }
    let error = without_constructor(thread, Exception::OutOfMemory, Some("Java heap space"))?;
    PREALLOCATED.get_or_init(|| Global::new(thread, error));
    Ok(())
}

pub fn without_constructor(
    thread: &mut Thread,
    exception: Exception,
    message: Option<&str>,
) -> Result<Handle> {
    let class = exception.loaded_class(thread)?;
    let error = heap::new_instance(thread, class)?;
    let message = message.map(|message| strings::new(thread, message)).transpose()?;
    error
        .get(thread)
        .set_ref(&known::THROWABLE_MESSAGE, message.map(|message| message.get(thread)));
    Ok(error)
}

/// Throws a new exception, or whatever stops the thread from making it.
pub fn throw(thread: &mut Thread, exception: Exception, message: Option<&str>) -> Thrown {
    thread.throw_new(|thread| {
        let class = exception.loaded_class(thread)?;
        let Some(message) = message else { return construct(thread, class, "()V", &[]) };
        let message = strings::new(thread, message)?;
        construct(thread, class, "(Ljava/lang/String;)V", &[message.into()])
    })
}

/// Like [`throw`], but no constructor runs. Without room for the error, a preallocated one is thrown.
pub fn throw_without_java(
    thread: &mut Thread,
    exception: Exception,
    message: Option<&str>,
) -> Thrown {
    if thread.context().exception.is_throwing_without_java.replace(true) {
        let Some(error) = PREALLOCATED.get() else {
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
    thread.context().exception.is_throwing_without_java.set(false);
    thrown
}

/// An exception's class and message, read without running Java code.
pub fn describe(exception: Obj) -> String {
    let class = exception.class().java_name();
    match exception.get_ref(&known::THROWABLE_MESSAGE) {
        Some(message) => format!("{class}: {}", strings::to_rust(message)),
        None => class,
    }
}
