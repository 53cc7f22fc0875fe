//! Calling a method for a tool, on a thread that is at a stop.

use crate::heap::{Handle, Value};
use crate::instrument::{Error, Result, step, stop};
use crate::loading::select;
use crate::model::Method;
use crate::stack::BreakReason;
use crate::threads::{Exception, Interruption, JavaThread, State, Thread};
use crate::{heap, interpreter, loading, threads};

pub struct Call {
    pub method: &'static Method,
    pub receiver: Option<Handle>,
    pub arguments: Vec<Value>,
    pub kind: CallKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CallKind {
    Virtual,
    /// Runs this very method, which may be static.
    Exact,
    /// Makes an object, runs this constructor on it, and returns it.
    Construct,
}

#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    Returned(Value),
    Threw(Handle),
}

/// Runs a call above the thread's frames, and leaves them as they were. Events fire inside it.
///
/// Arguments that do not fit the method give an `IllegalArgumentException`.
pub fn invoke(thread: &mut Thread, call: Call) -> Outcome {
    thread.setting_interruption_aside(|thread| one_level_up(thread, call))
}

/// The exception in flight and the value being returned wait in the VM's own frames, below the break frame.
fn one_level_up(thread: &mut Thread, call: Call) -> Outcome {
    let outer_stop = stop::move_to(thread, None);
    let context = thread.context();
    let outer_depth = context.tools().vm_work_depth.replace(0);
    let level = context.invoke_level.get() + 1;
    context.invoke_level.set(level);
    context.tools().update_request(thread.as_stopped());

    let outcome = thread.setting_exception_aside(|thread| match carry_out(thread, call) {
        Ok(value) => Outcome::Returned(value),
        Err(_) => Outcome::Threw(thread.take_exception().expect("a failure leaves its exception")),
    });

    thread.drop_cancellation(level);
    thread.context().invoke_level.set(level - 1);
    thread.context().tools().vm_work_depth.set(outer_depth);
    step::invoke_ended(thread);
    stop::move_to(thread, outer_stop);
    outcome
}

fn carry_out(thread: &mut Thread, call: Call) -> threads::Result<Value> {
    let Call { mut method, mut receiver, arguments, kind } = call;
    let class = method.class();
    let parameters = fathom_classfile::descriptor::parameters(method.descriptor());
    let fits = |(text, value): (&str, &Value)| {
        super::inspect::check_value(thread, *value, text, class.loader()).is_ok()
    };
    if parameters.clone().count() != arguments.len() || !parameters.zip(&arguments).all(fits) {
        return Err(thread
            .throw(Exception::IllegalArgument, format_args!("wrong arguments for '{method}'")));
    }
    if method.is_static() || kind == CallKind::Construct {
        loading::initialise(thread, class)?;
        receiver = None;
    }
    if kind == CallKind::Construct {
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
    let arguments: Vec<Value> = receiver.map(Value::from).into_iter().chain(arguments).collect();
    let result = interpreter::call(thread, BreakReason::Invoke, method, &arguments)?;
    Ok(if kind == CallKind::Construct { receiver.into() } else { result })
}

/// Throws a `ThreadDeath` into the target's innermost invoke, at its next poll or wait.
pub fn cancel_invoke(thread: &mut Thread, target: &JavaThread) -> Result<()> {
    let cancel = |_: &Thread, target: threads::Stopped| match target.context().invoke_level.get() {
        0 => Err(Error::NoInvoke),
        _ if target.state() == State::Native => Err(Error::InNativeCode),
        level => {
            target.interrupt_with(Interruption::CancelInvoke { level });
            Ok(())
        }
    };
    threads::hold(thread, target, cancel).unwrap_or(Err(Error::ThreadNotAlive))
}
