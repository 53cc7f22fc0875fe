//! Verification errors, and the helpers that raise them.

/// Why a class did not pass. The messages start as HotSpot's do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyError {
    /// A `java.lang.VerifyError`.
    Refused(String),
    /// A `ClassFormatError`: one of a method's tables is malformed.
    Malformed(String),
    /// [`Hierarchy::load`](super::Hierarchy::load) has failed, and knows why.
    Unloadable,
}

/// A [`VerifyError`] without its method and bytecode index.
pub(super) enum Problem {
    Refused {
        message: String,
        reason: Option<String>,
    },
    Malformed(String),
    /// A stack map that cannot be parsed. HotSpot never falls back on inference for that.
    Unreadable(String),
    Unloadable,
}

pub(super) type Check<T = ()> = Result<T, Box<Problem>>;

#[cold]
pub(super) fn refuse<T>(message: impl ToString) -> Check<T> {
    Err(Box::new(Problem::Refused { message: message.to_string(), reason: None }))
}

#[cold]
pub(super) fn malformed<T>(message: impl ToString) -> Check<T> {
    Err(Box::new(Problem::Malformed(message.to_string())))
}

#[inline]
pub(super) fn require(condition: bool, message: impl ToString) -> Check {
    if condition { Ok(()) } else { refuse(message) }
}
