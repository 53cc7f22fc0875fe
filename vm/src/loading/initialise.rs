//! Linking a class, and running its static initialiser exactly once (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering;

use fathom_classfile::FieldInfo;

use super::{constraints, verify};
use crate::heap::{Obj, Value};
use crate::instrument::raise;
use crate::model::pool::Pool;
use crate::model::{Class, ClassState, Field, known};
use crate::runtime::{exceptions, strings};
use crate::stack::BreakReason;
use crate::threads::{Blocker, Exception, Result, Thread, Thrown, WaitList};
use crate::{compiled, interpreter};

static INITIALISATION_ENDED: WaitList = WaitList::new();

pub fn link(thread: &mut Thread, class: &'static Class) -> Result<()> {
    if class.state() != ClassState::Loaded {
        return Ok(());
    }
    for parent in class.superclass().into_iter().chain(class.interfaces().iter().copied()) {
        link(thread, parent)?;
    }
    thread.scope(|thread| {
        verify::verify(thread, class)?;
        constraints::check_overrides(thread, class)?;
        set_constant_fields(thread, class)
    })?;
    compiled::invalidate_for_subclass(thread, class);
    // Others wait in `initialise` until tools have seen the class, so that none runs past a deferred breakpoint.
    let me = thread.id().0;
    if class.initialiser.compare_exchange(0, me, Ordering::SeqCst, Ordering::SeqCst).is_ok() {
        if class.advance(ClassState::Loaded, ClassState::Linked) {
            raise::class_prepared(thread, class);
        }
        class.initialiser.store(0, Ordering::SeqCst);
        INITIALISATION_ENDED.wake_all();
        return Ok(());
    }
    let is_linked = || class.state() != ClassState::Loaded;
    INITIALISATION_ENDED.wait_until(thread, Blocker::Internal, is_linked)
}

fn set_constant_fields(thread: &mut Thread, class: &'static Class) -> Result<()> {
    let Some(pool) = class.pool() else { return Ok(()) };
    for (field, info) in
        class.fields().iter().zip(&pool.file().fields).filter(|(field, _)| field.is_static())
    {
        let Some(value) = constant_value(thread, pool, field, info)? else { continue };
        if class.state() == ClassState::Loaded {
            value.store_in_field(thread, class.mirror(thread), field);
        }
    }
    Ok(())
}

/// What the `ConstantValue` attribute gives a static field.
pub(super) fn constant_value(
    thread: &mut Thread,
    pool: &Pool,
    field: &Field,
    info: &FieldInfo,
) -> Result<Option<Value>> {
    let Some(index) = info.constant_value else { return Ok(None) };
    let value = match pool.constant(thread, index)? {
        Value::Int(int) => Value::primitive(field.kind(), int as u64),
        other => other,
    };
    Ok((value.kind() == field.kind()).then_some(value))
}

/// Returns once the class is initialised, or is being initialised by this thread.
#[inline]
pub fn initialise(thread: &mut Thread, class: &'static Class) -> Result<()> {
    if class.is_initialised() {
        Ok(())
    } else {
        thread.scope(|thread| initialise_slowly(thread, class))
    }
}

fn initialise_slowly(thread: &mut Thread, class: &'static Class) -> Result<()> {
    thread.check_native_stack()?;
    link(thread, class)?;
    let me = thread.id().0;
    let previous_owner = loop {
        let owner = class
            .initialiser
            .compare_exchange(0, me, Ordering::SeqCst, Ordering::SeqCst)
            .unwrap_or_else(|owner| owner);
        if owner == 0 || owner == me {
            break owner;
        }
        let mirror = thread.mirror(class);
        let is_free = |_: &Thread| class.initialiser.load(Ordering::SeqCst) == 0;
        INITIALISATION_ENDED.wait_on(
            thread,
            Blocker::ClassInitialisation,
            Some(mirror),
            is_free,
        )?;
    };
    let result = match class.state() {
        ClassState::Failed => Err(failed_earlier(thread, class)),
        _ if class.advance(ClassState::Linked, ClassState::Initialising) => {
            let result = run_initialisers(thread, class);
            class.advance(
                ClassState::Initialising,
                if result.is_ok() { ClassState::Initialised } else { ClassState::Failed },
            );
            result
        }
        _ => Ok(()),
    };
    if previous_owner == 0 {
        class.initialiser.store(0, Ordering::SeqCst);
        INITIALISATION_ENDED.wake_all();
    }
    result
}

fn run_initialisers(thread: &mut Thread, class: &'static Class) -> Result<()> {
    let mut run = || {
        if !class.is_interface() {
            class.superclass().map_or(Ok(()), |parent| initialise(thread, parent))?;
            initialise_interfaces_with_defaults(thread, class)?;
        }
        let initialiser = class
            .declared_method("<clinit>", "()V")
            .filter(|method| method.body().code().is_some());
        initialiser.map_or(Ok(()), |method| {
            interpreter::call(thread, BreakReason::ClassInitialiser, method, &[]).map(drop)
        })
    };
    run().map_err(|thrown| {
        if let Some(failure) = thread.handle_of(thread.pending_exception()) {
            thread.setting_exception_aside(|thread| remember_failure(thread, class, failure));
        }
        if thread.has_pending(Exception::Error) {
            thrown
        } else {
            thread.wrap_pending(Exception::InInitializer)
        }
    })
}

fn initialise_interfaces_with_defaults(thread: &mut Thread, class: &'static Class) -> Result<()> {
    for &interface in class.interfaces() {
        initialise_interfaces_with_defaults(thread, interface)?;
        if interface
            .methods()
            .iter()
            .any(|method| !method.is_static() && !method.access().is_abstract())
        {
            initialise(thread, interface)?;
        }
    }
    Ok(())
}

/// Keeps a description of the failure, and not the exception, which could hold anything alive.
fn remember_failure(thread: &mut Thread, class: &'static Class, failure: crate::heap::Handle) {
    let name = thread.object().and_then(|object| object.get(thread).get_ref(&known::THREAD_NAME));
    let name = name.map(strings::to_rust).unwrap_or_default();
    let message =
        format!("Exception {} [in thread \"{name}\"]", exceptions::describe(failure.get(thread)));
    thread.throw(Exception::InInitializer, message);
    if let Some(summary) =
        thread.pending_exception().filter(|_| thread.has_pending(Exception::InInitializer))
    {
        let failure: Obj = failure.get(thread);
        summary.set_ref(&known::THROWABLE_BACKTRACE, failure.get_ref(&known::THROWABLE_BACKTRACE));
        summary.set(&known::THROWABLE_DEPTH, failure.get::<i32>(&known::THROWABLE_DEPTH));
        class.failure.get_or_init(|| class.own(Some(summary)));
    }
}

fn failed_earlier(thread: &mut Thread, class: &Class) -> Thrown {
    let cause = class.failure.get().and_then(|failure| failure.handle(thread));
    thread.throw_caused(
        Exception::NoClassDefFound,
        format_args!("Could not initialize class {}", class.java_name()),
        cause,
    )
}

impl Class {
    /// The thread that is linking or initialising this class, if any.
    pub fn initialising_thread(&self) -> Option<crate::threads::ThreadId> {
        Some(self.initialiser.load(Ordering::SeqCst))
            .filter(|&id| id != 0)
            .map(crate::threads::ThreadId)
    }
}
