//! The state of a VM that has been forked from a replay, to run one call for a debugger.
//!
//! Such a VM has one thread. It interprets, never collects, and raises no events. Whatever would need another thread
//! or the outside ends it with a reason. It must take no lock that a thread in a safe state can hold, since nobody would
//! release it.

use std::fmt::Display;
use std::sync::OnceLock;

use serde::Serialize;

use super::event::encode;
use crate::image::Jdk;
use crate::platform::child::Answer;

/// Ends a reason.
pub const NEEDS_JDK: &str = "which takes an installed JDK of the recorded version";

static ANSWER: OnceLock<Answer> = OnceLock::new();
static LOCAL_JDK: OnceLock<Jdk> = OnceLock::new();

pub fn begin(answer: Answer) {
    ANSWER.get_or_init(|| answer);
}

#[inline]
pub fn is_fork() -> bool {
    ANSWER.get().is_some()
}

/// Sends the parent the result, or why there is none, and ends the fork.
pub fn answer<T: Serialize>(result: Result<T, String>) -> ! {
    let mut bytes = Vec::new();
    encode(&mut bytes, &result);
    ANSWER.get().expect("this is a fork").send(&bytes)
}

/// Ends the VM if it is a fork, because the call does something that only the real run could.
#[inline]
pub fn forbid(what: impl Display) {
    if is_fork() {
        answer::<()>(Err(format!("it {what}")));
    }
}

/// Lets forks take classes and native code from an installed JDK of the recorded version.
pub fn offer_jdk(jdk: Jdk) {
    LOCAL_JDK.get_or_init(|| jdk);
}

pub fn local_jdk() -> Option<&'static Jdk> {
    LOCAL_JDK.get()
}
