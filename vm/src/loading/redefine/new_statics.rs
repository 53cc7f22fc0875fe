//! Initialising the static fields that a redefinition has added.
//!
//! It follows class initialisation: the redefining thread runs the initialisers, each class's when it first needs them,
//! and any other thread waits, at [a changed method](super::uncommitted) or else at the field.

use parking_lot::Mutex;

use super::check::take_description;
use super::{Obstacle, RedefineError, slice};
use crate::interpreter;
use crate::loading::initialise::constant_value;
use crate::model::{Class, Field};
use crate::stack::BreakReason;
use crate::threads::{Blocker, Exception, Result, Thread, ThreadId, WaitList};

/// A field that lacks its initial value and is not here will never get it.
static PENDING: Mutex<Vec<Pending>> = Mutex::new(Vec::new());
static ENDED: WaitList = WaitList::new();

struct Pending {
    field: &'static Field,
    thread: ThreadId,
    /// Otherwise the whole static initialiser is still to run, or has failed.
    was_class_initialised: bool,
    has_begun: bool,
}

/// Call it before other threads can run code that names the fields.
pub(super) fn announce(thread: &Thread, fields: &[&'static Field]) {
    for &field in fields {
        field.set_lacks_initial_value(true);
        let was_class_initialised = field.class().is_initialised();
        let thread = thread.id();
        PENDING.lock().push(Pending { field, thread, was_class_initialised, has_begun: false });
    }
}

/// Gives the fields that this thread has announced their values.
pub fn initialise(
    thread: &mut Thread,
    fields: &[&'static Field],
) -> std::result::Result<(), RedefineError> {
    let outcome = thread.setting_exception_aside(|thread| {
        fields.iter().try_for_each(|field| {
            let outcome = thread.scope(|thread| await_initial_value(thread, field));
            outcome.map_err(|_| Obstacle::Initialiser(take_description(thread)).of(field.class()))
        })
    });
    end(fields);
    outcome
}

/// Returns once the field has its initial value, or is being given it by this thread.
#[cold]
pub fn await_initial_value(thread: &mut Thread, field: &'static Field) -> Result<()> {
    let owner = || PENDING.lock().iter().find(|it| it.field == field).map(|it| it.thread);
    if owner() == Some(thread.id()) {
        return initialise_fields_of(thread, field.class());
    }
    let mirror = thread.mirror(field.class());
    ENDED.wait_on(thread, Blocker::ClassInitialisation, Some(mirror), |_| owner().is_none())?;
    if field.lacks_initial_value() {
        let message = format!("the redefinition that added {field:?} has failed");
        return Err(thread.throw(Exception::NoSuchField, message));
    }
    Ok(())
}

fn initialise_fields_of(thread: &mut Thread, class: &'static Class) -> Result<()> {
    let mut fields = Vec::new();
    let mut needs_initialiser = false;
    for pending in PENDING.lock().iter_mut().filter(|it| it.field.class() == class && !it.has_begun)
    {
        pending.has_begun = true;
        needs_initialiser = pending.was_class_initialised;
        fields.push(pending.field);
    }
    let mut outcome = set_constants(thread, class, &fields);
    if needs_initialiser {
        outcome = outcome.and_then(|()| run_initialiser(thread, class, &fields));
    }
    fields.iter().for_each(|field| field.set_lacks_initial_value(outcome.is_err()));
    end(&fields);
    outcome
}

fn end(fields: &[&'static Field]) {
    if !fields.is_empty() {
        PENDING.lock().retain(|pending| !fields.contains(&pending.field));
        ENDED.wake_all();
    }
}

fn set_constants(thread: &mut Thread, class: &'static Class, fields: &[&Field]) -> Result<()> {
    for field in fields {
        let Some((pool, (info, _))) = class.pool().zip(field.info()) else { continue };
        if let Some(value) = constant_value(thread, pool, field, info)? {
            value.store_in_field(thread, class.mirror(thread), field);
        }
    }
    Ok(())
}

/// Runs the statements of the static initialiser that concern `fields`.
fn run_initialiser(thread: &mut Thread, class: &'static Class, fields: &[&Field]) -> Result<()> {
    let Some(method) = class.declared_method("<clinit>", "()V") else { return Ok(()) };
    let whole = method.body();
    if let Err(problem) = whole.analyse() {
        return Err(thread.throw(Exception::Verify, format_args!("{problem} in '{method}'")));
    }
    let Some(info) = slice::for_fields(whole, fields) else { return Ok(()) };
    // Nothing else calls the initialiser of a class that is initialised, so it can lend its method.
    let part = method.new_body(whole.pool(), whole.pool().arena.keep(info));
    part.activate();
    let outcome = interpreter::call(thread, BreakReason::ClassInitialiser, method, &[]);
    if !part.is_obsolete() {
        whole.activate();
    }
    outcome.map(drop)
}
