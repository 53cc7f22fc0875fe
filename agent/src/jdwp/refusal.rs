//! The error code that answers a command, and the one place where the VM's errors become codes.

use fathom_protocol::{DecodeError, ErrorCode};
use fathom_vm::tool;
use fathom_vm::tool::inspect::{self, Category};

#[derive(Clone, Copy, Debug)]
pub struct Refusal(pub ErrorCode);

pub type Result<T> = std::result::Result<T, Refusal>;

/// Refuses with `code` unless the condition holds.
pub fn require(condition: bool, code: ErrorCode) -> Result<()> {
    if condition { Ok(()) } else { Err(Refusal(code)) }
}

impl From<ErrorCode> for Refusal {
    fn from(code: ErrorCode) -> Self {
        Self(code)
    }
}

impl From<DecodeError> for Refusal {
    fn from(error: DecodeError) -> Self {
        Self(error.into())
    }
}

impl From<inspect::Error> for Refusal {
    fn from(error: inspect::Error) -> Self {
        use inspect::Error::*;
        Self(match error {
            Expected(Category::Array) => ErrorCode::INVALID_ARRAY,
            Expected(Category::String) => ErrorCode::INVALID_STRING,
            Expected(Category::Loader) => ErrorCode::INVALID_CLASS_LOADER,
            Expected(Category::Module) => ErrorCode::INVALID_MODULE,
            Expected(Category::Thread) => ErrorCode::INVALID_THREAD,
            Expected(Category::ThreadGroup) => ErrorCode::INVALID_THREAD_GROUP,
            Expected(Category::Class | Category::Throwable | Category::Other) | ClassUnloaded => {
                ErrorCode::INVALID_OBJECT
            }
            NoSuchField => ErrorCode::INVALID_FIELDID,
            TypeMismatch => ErrorCode::TYPE_MISMATCH,
            InvalidIndex => ErrorCode::INVALID_INDEX,
            InvalidLength => ErrorCode::INVALID_LENGTH,
            OutOfMemory => ErrorCode::OUT_OF_MEMORY,
        })
    }
}

impl From<tool::Error> for Refusal {
    fn from(error: tool::Error) -> Self {
        use tool::Error::*;
        Self(match error {
            ThreadNotAlive | NotStopped | NoInvoke => ErrorCode::INVALID_THREAD,
            Busy | TooDeep => ErrorCode::ALREADY_INVOKING,
            InNativeCode => ErrorCode::NATIVE_METHOD,
            OpaqueFrame => ErrorCode::OPAQUE_FRAME,
            NoMoreFrames => ErrorCode::NO_MORE_FRAMES,
            InvalidSlot => ErrorCode::INVALID_SLOT,
            TypeMismatch => ErrorCode::TYPE_MISMATCH,
            InvalidLocation => ErrorCode::INVALID_LOCATION,
            ClassUnloaded => ErrorCode::INVALID_CLASS,
            DuplicateKey | DuplicateStep => ErrorCode::DUPLICATE,
        })
    }
}
