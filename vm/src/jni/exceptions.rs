//! Throwing, inspecting and clearing the pending exception.

use std::io::Write;

use super::arguments::wrong_type;
use super::types::status;
use super::{Ref, Text, entry_points, objects};
use crate::heap::Handle;
use crate::model::known::KnownMethod;
use crate::model::{Class, known};
use crate::runtime::{exceptions, strings};
use crate::threads;
use crate::threads::{Env, Exception, Result, Thread};

static PRINT_STACK_TRACE: KnownMethod =
    KnownMethod::new(&known::THROWABLE, "printStackTrace", "()V");

fn expect_throwable(thread: &mut Thread, class: &Class) -> Result<()> {
    if known::THROWABLE.is_supertype_of(class) {
        Ok(())
    } else {
        Err(wrong_type(thread, class, "a java.lang.Throwable"))
    }
}

fn make(thread: &mut Thread, class: Ref, message: Text) -> Result<Handle> {
    let class = class.class(thread)?;
    expect_throwable(thread, class)?;
    objects::expect_instantiable(thread, class)?;
    match super::strings::from_c(thread, message)? {
        Some(message) => {
            exceptions::construct(thread, class, "(Ljava/lang/String;)V", &[message.into()])
        }
        None => exceptions::construct(thread, class, "()V", &[]),
    }
}

fn make_pending(thread: &mut Thread, exception: Result<Handle>) -> Result<()> {
    let exception = exception?;
    expect_throwable(thread, exception.class(thread))?;
    thread.throw_object(exception);
    Ok(())
}

pub extern "C" fn fatal_error(env: Env, message: Text) -> ! {
    let message =
        format!("FATAL ERROR in native method: {}", message.nullable().unwrap_or_default());
    threads::fatal(&mut env.into_vm(), &message)
}

entry_points! {
    fn throw(thread: &mut Thread, exception: Ref) -> i32 {
        let exception = exception.object(thread);
        status(make_pending(thread, exception))
    }

    fn throw_new(thread: &mut Thread, class: Ref, message: Text) -> i32 {
        thread.context().exception.clear();
        let exception = make(thread, class, message);
        status(make_pending(thread, exception))
    }

    fn occurred(thread: &mut Thread) -> Option<Handle> {
        thread.handle_of(thread.pending_exception())
    }

    fn check(thread: &mut Thread) -> bool {
        thread.check_exception().is_err()
    }

    fn clear(thread: &mut Thread) {
        thread.context().exception.clear();
    }

    fn describe(thread: &mut Thread) {
        let is_silent = thread.has_pending(Exception::ThreadDeath);
        let Some(exception) = thread.take_exception().filter(|_| !is_silent) else { return };
        let name =
            thread.object().and_then(|object| object.get(thread).get_ref(&known::THREAD_NAME));
        let name = name.map(strings::to_rust).unwrap_or_default();
        // Standard error may be full or closed, and neither should stop anyone else.
        let _ = thread.blocking(|| write!(std::io::stderr(), "Exception in thread \"{name}\" "));
        if PRINT_STACK_TRACE.call(thread, &[exception.into()]).is_err() {
            thread.context().exception.clear();
        }
    }
}
