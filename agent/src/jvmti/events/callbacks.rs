//! Calling an agent's event callbacks.

use fathom_vm::tool::{Class, Handle, Thread, Value, inspect, native};

use crate::jvmti::c::{Callback, Word, address};
use crate::jvmti::environment::Environment;
use crate::jvmti::event_kind::Kind;

/// What a callback is passed after its environment.
#[derive(Clone, Copy)]
pub enum Argument<'s> {
    Jni,
    Thread,
    Word(Word),
    Value(Value<'s>),
    Class(&'static Class),
}

impl Argument<'_> {
    pub const NULL: Self = Self::Word(0);

    fn to_word(self, thread: &Thread, jni: Word) -> Word {
        let local = |object: Option<Handle>| {
            object.map_or(0, |object| native::local_reference(thread, object))
        };
        match self {
            Self::Jni => jni,
            Self::Thread => local(thread.object()),
            Self::Word(word) => word,
            Self::Value(Value::Object(object)) => local(object),
            Self::Value(primitive) => native::value_bits(thread, primitive) as Word,
            Self::Class(class) => local(inspect::mirror(thread, class).ok()),
        }
    }
}

impl From<Word> for Argument<'_> {
    fn from(word: Word) -> Self {
        Self::Word(word)
    }
}

impl Environment {
    fn callback(&self, kind: Kind) -> Option<Callback> {
        let is_allowed = !self.is_disposed()
            && kind.is_sent_in(self.phase())
            && kind.capability().is_none_or(|needed| self.has(needed));
        self.events.callbacks.read().get(kind.slot()).copied().flatten().filter(|_| is_allowed)
    }

    /// Calls the agent if it has enabled the event here. It may call back into Java.
    pub fn post(&self, thread: &mut Thread, kind: Kind, arguments: &[Argument]) {
        let Some(callback) =
            self.callback(kind).filter(|_| self.events.is_enabled(kind, thread.id()))
        else {
            return;
        };
        native::with_local_references(thread, |thread| {
            let jni = native::jni_env(thread);
            let rest = arguments.iter().map(|argument| argument.to_word(thread, jni));
            let words: Vec<_> = [address(self)].into_iter().chain(rest).collect();
            native::in_c(thread, || callback.call(&words));
        });
    }

    /// Calls the agent from a collection, without leaving the VM.
    pub(super) fn post_in_pause(&self, kind: Kind) {
        if let Some(callback) =
            self.callback(kind).filter(|_| self.events.is_enabled_everywhere(kind))
        {
            callback.call(&[address(self)]);
        }
    }
}
