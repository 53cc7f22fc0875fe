//! `java.lang.Thread`.

use std::sync::Arc;
use std::time::Duration;

use crate::heap::{Global, Handle};
use crate::image::release;
use crate::jni::{Ref, exported, exported_as_is};
use crate::model::known;
use crate::platform::sys;
use crate::replay::hunt;
use crate::runtime::{arrays, java_threads};
use crate::threads;
use crate::threads::{
    AsyncException, Exception, JavaThread, Result, Status, Thread, fields, monitor,
};

fn alive(thread: &Thread, object: Ref) -> Option<Arc<JavaThread>> {
    threads::find(thread, object.peek(thread)?)
}

fn sleep(thread: &mut Thread, time: i64, nanos_per_unit: u32) -> Result<()> {
    match u64::try_from(time) {
        Ok(time) => {
            threads::sleep(thread, Duration::from_nanos(time).saturating_mul(nanos_per_unit))
        }
        Err(_) => Err(thread.throw(Exception::IllegalArgument, "timeout value is negative")),
    }
}

exported_as_is! {
    fn JVM_Yield() {
        hunt::note_yield();
        std::thread::yield_now();
    }
}

exported! {
    fn JVM_CurrentThread(thread: &mut Thread, _: Ref) -> Option<Handle> {
        thread.current_object()
    }

    fn JVM_StartThread(thread: &mut Thread, object: Ref) -> Result<()> {
        let object = object.object(thread)?;
        if Status::of(object.get(thread)) != Status::New {
            return Err(thread.throw_bare(Exception::IllegalThreadState));
        }
        java_threads::start(thread, object)
    }

    fn JVM_StopThread(thread: &mut Thread, object: Ref, exception: Ref) -> Result<()> {
        let exception = exception.object(thread)?;
        match alive(thread, object) {
            Some(target) if target.id() == thread.id() => {
                return Err(thread.throw_object(exception));
            }
            Some(target) => {
                target.throw_async(AsyncException::Throw(Global::new(thread, exception)))
            }
            None => object.object(thread)?.get(thread).set(&known::THREAD_STILLBORN, 1_u8),
        }
        Ok(())
    }

    fn JVM_SuspendThread(thread: &mut Thread, object: Ref) {
        let Some(target) = alive(thread, object) else { return };
        target.suspend_once();
        // Wait for the target to stop: the hold returns only once it is in a safe state.
        threads::hold(thread, &target, |_, _| ());
    }

    fn JVM_ResumeThread(thread: &mut Thread, object: Ref) {
        alive(thread, object).inspect(|target| _ = target.resume_once());
    }

    /// As in HotSpot on Linux, the scheduler is not told.
    fn JVM_SetThreadPriority(thread: &mut Thread, object: Ref, priority: i32) -> Result<()> {
        fields::THREAD_PRIORITY.set(object.object(thread)?.get(thread), priority);
        Ok(())
    }

    fn JVM_Sleep(thread: &mut Thread, _: Ref, time: i64) -> Result<()> {
        sleep(thread, time, release::sleep_unit())
    }

    fn JVM_SleepNanos(thread: &mut Thread, _: Ref, time: i64) -> Result<()> {
        sleep(thread, time, 1)
    }

    /// The JDK has set the interrupt status, which the target may have seen and cleared already.
    fn JVM_Interrupt(thread: &mut Thread, object: Ref) {
        if let Some(target) = alive(thread, object) {
            threads::unpark(&target);
        }
    }

    fn JVM_HoldsLock(thread: &mut Thread, _: Ref, object: Ref) -> Result<bool> {
        let object = object.object(thread)?;
        Ok(monitor::is_held_by(thread, object.get(thread)))
    }

    fn JVM_GetAllThreads(thread: &mut Thread, _: Ref) -> Result<Handle> {
        let started = threads::visible_objects(thread).into_iter();
        let started: Vec<_> = started.map(|object| thread.handle(object)).collect();
        arrays::collect(thread, &known::THREAD, started, |_, object| Ok(object))
    }

    /// A thread can rename only its own OS thread.
    fn JVM_SetNativeThreadName(thread: &mut Thread, object: Ref, name: Ref) -> Result<()> {
        if alive(thread, object).is_some_and(|target| target.id() == thread.id()) {
            sys::set_thread_name(&name.string(thread)?);
        }
        Ok(())
    }
}
