//! Why a tool's request is refused.

use super::MAX_INVOKE_LEVELS;

/// Why a request of a tool was refused.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    #[error("the thread has ended")]
    ThreadNotAlive,
    #[error("the thread is not at a stop where it can run a job")]
    NotStopped,
    #[error("the thread already has a job, or a forced return, waiting")]
    Busy,
    #[error("invokes nest at most {MAX_INVOKE_LEVELS} deep")]
    TooDeep,
    #[error("the thread is not inside an invoke")]
    NoInvoke,
    #[error("the thread is running native code")]
    InNativeCode,
    #[error("the frame is native, or was called by the VM or by native code")]
    OpaqueFrame,
    #[error("the thread has no frame at that depth")]
    NoMoreFrames,
    #[error("the frame has no value in that local")]
    InvalidSlot,
    #[error("the value is of another type")]
    TypeMismatch,
    #[error("no instruction of the method starts there")]
    InvalidLocation,
    #[error("the key is in use")]
    DuplicateKey,
    #[error("the tool is already stepping the thread")]
    DuplicateStep,
}

pub type Result<T> = std::result::Result<T, Error>;
