//! JVMTI's error codes, and which of them the VM's errors become.

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, Obstacle, RedefineError};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Error(pub u32);

pub type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! errors {
    ($($name:ident = $code:literal,)*) => {
        impl Error {
            $(pub const $name: Self = Self($code);)*

            /// Without the prefix `JVMTI_ERROR_`.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some(stringify!($name)),)*
                    _ => None,
                }
            }
        }
    };
}

errors! {
    NONE = 0,
    INVALID_THREAD = 10,
    INVALID_THREAD_GROUP = 11,
    INVALID_PRIORITY = 12,
    THREAD_NOT_SUSPENDED = 13,
    THREAD_SUSPENDED = 14,
    THREAD_NOT_ALIVE = 15,
    INVALID_OBJECT = 20,
    INVALID_CLASS = 21,
    CLASS_NOT_PREPARED = 22,
    INVALID_METHODID = 23,
    INVALID_LOCATION = 24,
    INVALID_FIELDID = 25,
    INVALID_MODULE = 26,
    NO_MORE_FRAMES = 31,
    OPAQUE_FRAME = 32,
    TYPE_MISMATCH = 34,
    INVALID_SLOT = 35,
    DUPLICATE = 40,
    NOT_FOUND = 41,
    INVALID_MONITOR = 50,
    NOT_MONITOR_OWNER = 51,
    INTERRUPT = 52,
    INVALID_CLASS_FORMAT = 60,
    CIRCULAR_CLASS_DEFINITION = 61,
    FAILS_VERIFICATION = 62,
    UNSUPPORTED_REDEFINITION_METHOD_ADDED = 63,
    UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED = 64,
    INVALID_TYPESTATE = 65,
    UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED = 66,
    UNSUPPORTED_REDEFINITION_METHOD_DELETED = 67,
    UNSUPPORTED_VERSION = 68,
    NAMES_DONT_MATCH = 69,
    UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED = 70,
    UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED = 71,
    UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED = 72,
    UNSUPPORTED_OPERATION = 73,
    UNMODIFIABLE_CLASS = 79,
    UNMODIFIABLE_MODULE = 80,
    NOT_AVAILABLE = 98,
    MUST_POSSESS_CAPABILITY = 99,
    NULL_POINTER = 100,
    ABSENT_INFORMATION = 101,
    INVALID_EVENT_TYPE = 102,
    ILLEGAL_ARGUMENT = 103,
    NATIVE_METHOD = 104,
    CLASS_LOADER_UNSUPPORTED = 106,
    OUT_OF_MEMORY = 110,
    ACCESS_DENIED = 111,
    WRONG_PHASE = 112,
    INTERNAL = 113,
    UNATTACHED_THREAD = 115,
    INVALID_ENVIRONMENT = 116,
}

pub fn require(holds: bool, otherwise: Error) -> Result {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// A count, depth or size, which may not be negative.
pub fn unsigned(number: impl TryInto<usize>) -> Result<usize> {
    number.try_into().map_err(|_| Error::ILLEGAL_ARGUMENT)
}

pub fn code(result: Result) -> u32 {
    result.err().unwrap_or(Error::NONE).0
}

impl From<tool::Error> for Error {
    fn from(error: tool::Error) -> Self {
        use tool::Error::*;
        match error {
            ThreadNotAlive => Self::THREAD_NOT_ALIVE,
            OpaqueFrame | Busy => Self::OPAQUE_FRAME,
            NoMoreFrames => Self::NO_MORE_FRAMES,
            InvalidSlot => Self::INVALID_SLOT,
            TypeMismatch => Self::TYPE_MISMATCH,
            InvalidLocation => Self::INVALID_LOCATION,
            ClassUnloaded => Self::INVALID_CLASS,
            DuplicateKey | DuplicateStep => Self::DUPLICATE,
            NotStopped | TooDeep | NoInvoke | InNativeCode => Self::INTERNAL,
        }
    }
}

impl From<inspect::Error> for Error {
    fn from(error: inspect::Error) -> Self {
        use inspect::Error::*;
        match error {
            Expected(Category::Thread) => Self::INVALID_THREAD,
            Expected(Category::ThreadGroup) => Self::INVALID_THREAD_GROUP,
            Expected(Category::Class) | ClassUnloaded => Self::INVALID_CLASS,
            Expected(Category::Module) => Self::INVALID_MODULE,
            Expected(Category::Loader) | InvalidIndex | InvalidLength => Self::ILLEGAL_ARGUMENT,
            Expected(_) => Self::INVALID_OBJECT,
            NoSuchField => Self::INVALID_FIELDID,
            TypeMismatch => Self::TYPE_MISMATCH,
            OutOfMemory => Self::OUT_OF_MEMORY,
        }
    }
}

impl From<RedefineError> for Error {
    fn from(error: RedefineError) -> Self {
        use Obstacle::*;
        use RedefineError::*;
        match error {
            Unmodifiable => Self::UNMODIFIABLE_CLASS,
            Format(_) => Self::INVALID_CLASS_FORMAT,
            UnsupportedVersion(_) => Self::UNSUPPORTED_VERSION,
            Verification(_) | Shape(_, FinalMethod(_) | LoaderConstraint(_)) => {
                Self::FAILS_VERIFICATION
            }
            NamesDiffer => Self::NAMES_DONT_MATCH,
            HierarchyChanged | Shape(_, Superclass | AnonymousClass | Supertype(_)) => {
                Self::UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED
            }
            Shape(_, Modifiers) => Self::UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED,
            AttributeChanged | Shape(_, NestHost) => {
                Self::UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED
            }
            OutOfMemory => Self::OUT_OF_MEMORY,
            SchemaChanged
            | Shape(_, EnumConstants | TooManyMembers | BeingInitialised | Initialiser(_)) => {
                Self::UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED
            }
            MethodAdded | Shape(_, Finalizer) => Self::UNSUPPORTED_REDEFINITION_METHOD_ADDED,
            MethodDeleted => Self::UNSUPPORTED_REDEFINITION_METHOD_DELETED,
            MethodModifiersChanged => Self::UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED,
        }
    }
}
