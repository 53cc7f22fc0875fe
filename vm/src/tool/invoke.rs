//! Calling a method for a tool, on top of whatever the thread was running.

use fathom_classfile::descriptor;

use super::inspect;
use super::replay::{forked_call, logged_call};
use super::thread::{Handle, Thread};
use super::value::Value;
use crate::instrument::{Error, Result, step, stop};
use crate::loading::select;
use crate::model::Method;
use crate::runtime::java_threads;
use crate::threads::{AsyncException, Exception, JavaThread, State};
use crate::{heap, loading, threads};

/// What to [`invoke`].
pub struct Call<'h> {
    /// The method or the constructor.
    pub method: &'static Method,
    /// It is ignored for a static method, and by [`CallKind::Construct`].
    pub receiver: Option<Handle<'h>>,
    /// One for each parameter, of exactly its kind.
    pub arguments: Vec<Value<'h>>,
    /// How the method is chosen.
    pub kind: CallKind,
}

/// How a [`Call`] finds the code to run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CallKind {
    /// Runs the receiver's override of the method.
    Virtual,
    /// Runs this very method, which may be static.
    Exact,
    /// Makes an object, runs this constructor on it, and returns it.
    Construct,
}

/// How an invoke has ended.
#[derive(Clone, Copy, Debug)]
pub enum Outcome<'s> {
    /// With this result.
    Returned(Value<'s>),
    /// With this exception.
    Threw(Handle<'s>),
}

/// The name of the `java.lang.Thread` that a hidden thread gets when it first runs Java code.
pub(super) const DEFAULT_THREAD_NAME: &str = "Tool";

/// Runs a call above the thread's frames, and leaves them as they were. Events fire inside it.
///
/// Arguments that do not fit the method, and a method of an unloaded class, give an
/// `IllegalArgumentException`.
pub fn invoke<'s>(thread: &mut Thread<'s>, call: Call) -> Outcome<'s> {
    let result = thread.raw_mut().setting_async_exceptions_aside(|raw| at_next_level(raw, call));
    match result {
        Ok(value) => Outcome::Returned(Value::from_raw(thread, value)),
        Err(exception) => Outcome::Threw(thread.wrap(exception)),
    }
}

/// An exception in flight or a value being returned stays in the Rust frames below the break frame.
fn at_next_level(
    thread: &mut threads::Thread,
    call: Call,
) -> std::result::Result<heap::Value, heap::Handle> {
    let outer_stop = stop::move_to(thread, None);
    let context = thread.context();
    let outer_depth = context.tools().vm_work_depth.replace(0);
    let level = context.invoke_level.get() + 1;
    context.invoke_level.set(level);
    context.tools().update_request(thread.as_stopped());

    let result = thread.setting_exception_aside(|thread| {
        call_here_or_in_fork(thread, &call)
            .map_err(|_| thread.take_exception().expect("a failure leaves its exception"))
    });

    thread.drop_cancellation(level);
    thread.context().invoke_level.set(level - 1);
    thread.context().tools().vm_work_depth.set(outer_depth);
    step::invoke_ended(thread);
    stop::move_to(thread, outer_stop);
    result
}

/// Gives a hidden thread its `java.lang.Thread`, since Java code relies on having one.
pub(super) fn ensure_thread_object(
    thread: &mut threads::Thread,
    name: &str,
) -> threads::Result<()> {
    if !thread.is_hidden() || thread.object().is_some() {
        return Ok(());
    }
    let group = java_threads::main_thread_group(thread);
    java_threads::create_hidden_object(thread, group, name)
}

fn call_here_or_in_fork(thread: &mut threads::Thread, call: &Call) -> threads::Result<heap::Value> {
    if !crate::replay::is_replay() {
        return check_and_call(thread, call);
    }
    let objects =
        call.receiver.into_iter().chain(call.arguments.iter().filter_map(|value| value.object()));
    let subjects: Vec<_> = objects.map(Handle::raw).collect();
    forked_call::run(thread, &subjects, |thread| check_and_call(thread, call))
}

fn check_and_call(thread: &mut threads::Thread, call: &Call) -> threads::Result<heap::Value> {
    let Call { mut method, receiver, ref arguments, kind } = *call;
    let mut receiver = receiver.map(Handle::raw);
    let class = method.class();
    // The handle keeps the class loaded from here on.
    let mirror = inspect::mirror(Thread::lend(thread), class).map(Handle::raw);
    ensure_thread_object(thread, DEFAULT_THREAD_NAME)?;
    if mirror.is_err() {
        return Err(thread.throw(Exception::IllegalArgument, "the method's class is unloaded"));
    }
    if !accepts(Thread::lend(thread), method, arguments) {
        return Err(thread
            .throw(Exception::IllegalArgument, format_args!("wrong arguments for '{method}'")));
    }
    if method.is_static() || kind == CallKind::Construct {
        receiver = None;
    }
    if kind == CallKind::Construct {
        loading::initialise(thread, class)?;
        if !class.is_instantiable() || !method.is_constructor() {
            return Err(thread.throw(Exception::InstantiationByReflection, class.java_name()));
        }
        receiver = Some(heap::new_instance(thread, class)?);
    }
    if !method.is_static() {
        let Some(object) = receiver else { return Err(thread.throw_bare(Exception::NullPointer)) };
        if !object.class(thread).is_subtype_of(class) {
            return Err(thread
                .throw(Exception::IllegalArgument, format_args!("wrong receiver for '{method}'")));
        }
        if kind == CallKind::Virtual {
            method = select::select(thread, object.class(thread), method)?;
        }
    }
    let arguments = arguments.iter().copied().map(Value::raw);
    let arguments: Vec<_> = receiver.map(heap::Value::from).into_iter().chain(arguments).collect();
    let result = logged_call::call(thread, method, &arguments)?;
    Ok(if kind == CallKind::Construct { receiver.into() } else { result })
}

fn accepts(thread: &Thread, method: &Method, arguments: &[Value]) -> bool {
    let parameters = descriptor::parameters(method.descriptor());
    let fits = |(parameter, &value): (&str, &Value)| {
        inspect::check_value(thread, value, parameter, method.class().loader()).is_ok()
    };
    parameters.clone().count() == arguments.len() && parameters.zip(arguments).all(fits)
}

/// Throws a `ThreadDeath` into the target's innermost invoke, at its next poll or wait.
pub fn cancel_invoke(thread: &mut Thread, target: &JavaThread) -> Result<()> {
    let outcome = thread.with_held(target, |_, target| match target.context().invoke_level.get() {
        0 => Err(Error::NoInvoke),
        _ if target.state() == State::Native => Err(Error::InNativeCode),
        level => {
            target.throw_async(AsyncException::CancelInvoke { level });
            Ok(())
        }
    });
    outcome.unwrap_or(Err(Error::ThreadNotAlive))
}
