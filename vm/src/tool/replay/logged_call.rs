//! A Java method that JVMTI calls for an agent, as when it adds to the class path. It goes into a recording like a
//! JNI call.

use fathom_classfile::Kind;
use linkme::distributed_slice;
use serde::{Deserialize, Serialize};

use crate::heap::Value;
use crate::jni::enter_unscoped;
use crate::jni::recorded::agents::{self, ClassName, Description};
use crate::jni::recorded::{self, ENTRY_POINTS, EntryPoint, Plain};
use crate::model::{Method, known};
use crate::replay::{self, Mode, scheduler};
use crate::runtime::strings;
use crate::stack::BreakReason;
use crate::threads::{Env, Result, Thread};
use crate::{interpreter, loading};

#[derive(Clone, Serialize, Deserialize)]
enum Argument {
    /// A primitive or null, with the letter of its kind.
    Bits(u8, u64),
    /// One that JVMTI has made from C's text.
    String(String),
    Object(Description),
}

/// The class and the index of the method, and the arguments with the receiver first.
type LoggedCall = Plain<(ClassName, usize, Vec<Argument>)>;

#[distributed_slice(ENTRY_POINTS)]
#[allow(unsafe_code, reason = "the linker collects the entries")]
static ENTRY: EntryPoint =
    EntryPoint { replay: |thread| recorded::replay_call(thread, call_again) };

/// Calls exactly this method for a tool, and logs that if the VM is recording.
pub fn call(thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> Result<Value> {
    let is_recorded = replay::vm_mode() == Mode::Recording
        && describe(thread, method, arguments)
            .is_some_and(|call| recorded::log_call(thread, &ENTRY, &call));
    if !is_recorded {
        return initialise_and_call(thread, method, arguments);
    }
    let result = initialise_and_call(thread, method, arguments);
    agents::note_result(thread, result.as_ref().ok().and_then(|result| result.object()));
    scheduler::lend_baton(thread);
    result
}

fn initialise_and_call(
    thread: &mut Thread,
    method: &'static Method,
    arguments: &[Value],
) -> Result<Value> {
    if method.is_static() {
        loading::initialise(thread, method.class())?;
    }
    interpreter::call(thread, BreakReason::Invoke, method, arguments)
}

fn describe(thread: &Thread, method: &Method, arguments: &[Value]) -> Option<LoggedCall> {
    let describe = |&value: &Value| match value.object().map(|object| object.get(thread)) {
        None => Some(Argument::Bits(value.kind().letter() as u8, value.to_bits(thread))),
        Some(string) if known::STRING.is(string.class()) => {
            Some(Argument::String(strings::to_rust(string)))
        }
        Some(object) => Description::of(thread, object).map(Argument::Object),
    };
    let arguments = arguments.iter().map(describe).collect::<Option<_>>()?;
    Some(Plain((ClassName::of(method.class())?, method.index(), arguments)))
}

fn call_again(env: Env, Plain((class, index, arguments)): LoggedCall) {
    let call = |thread: &mut Thread| {
        let mut values = Vec::new();
        for argument in arguments {
            values.push(match argument {
                Argument::Bits(letter, bits) => {
                    Value::primitive(Kind::of(&char::from(letter).to_string()), bits)
                }
                // JVMTI made it outside the log.
                Argument::String(text) => {
                    replay::for_tool(thread, |thread| strings::new(thread, &text))?.into()
                }
                Argument::Object(description) => description.find(thread).into(),
            });
        }
        initialise_and_call(
            thread,
            class.find(thread).method_at(index).expect("it was called"),
            &values,
        )
    };
    enter_unscoped(env, |thread| {
        thread.scope(|thread| {
            thread.setting_exception_aside(|thread| {
                let result = call(thread).ok().and_then(Value::object);
                agents::note_result(thread, result);
                thread.take_exception();
            });
        });
    });
}
