//! Calling a method for a tool, on a thread that is at a stop.

use super::thread_state::Level;
use super::{
    BreakReason, Error, Handle, JavaThread, Method, Result, State, Thread, Value, step, stop,
};
use crate::classes::{self, dispatch};
use crate::runtime::{self, Exception};
use crate::threads::{self, Interruption};
use crate::{heap, interpreter};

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

fn one_level_up(thread: &mut Thread, call: Call) -> Outcome {
    let tools = &thread.context().tool;
    let level = Level { place: stop::move_to(thread, None), veils: tools.veils.replace(0) };
    tools.levels.borrow_mut().push(level);
    tools.update_request(thread);

    let outcome = thread.setting_exception_aside(|thread| match carry_out(thread, call) {
        Ok(value) => Outcome::Returned(value),
        Err(_) => Outcome::Threw(thread.take_exception().expect("a failure leaves its exception")),
    });

    let tools = &thread.context().tool;
    thread.drop_cancellation(tools.invoke_level());
    let level = tools.levels.borrow_mut().pop().expect("the level was pushed above");
    tools.veils.set(level.veils);
    step::invoke_ended(thread);
    stop::move_to(thread, level.place);
    outcome
}

fn carry_out(thread: &mut Thread, call: Call) -> runtime::Result<Value> {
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
        classes::initialise(thread, class)?;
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
            method = dispatch::select(thread, object.class(thread), method)?;
        }
    }
    let arguments: Vec<Value> = receiver.map(Value::from).into_iter().chain(arguments).collect();
    let result = interpreter::call(thread, BreakReason::Invoke, method, &arguments)?;
    Ok(if kind == CallKind::Construct { receiver.into() } else { result })
}

/// Throws a `ThreadDeath` into the target's innermost invoke, at its next poll or wait.
pub fn cancel_invoke(thread: &mut Thread, target: &JavaThread) -> Result<()> {
    let cancel = |_: &Thread, target: threads::Stopped| match target.context().tool.invoke_level() {
        0 => Err(Error::NoInvoke),
        _ if target.state() == State::Native => Err(Error::InNativeCode),
        level => {
            target.interrupt_with(Interruption::CancelInvoke { level });
            Ok(())
        }
    };
    threads::hold(thread, target, cancel).unwrap_or(Err(Error::ThreadNotAlive))
}
