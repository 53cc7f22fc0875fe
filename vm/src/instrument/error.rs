//! Why a tool's request is refused.

use super::MAX_INVOKE_LEVELS;

/// Why a request of a tool was refused.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    /// The thread has ended.
    #[error("the thread has ended")]
    ThreadNotAlive,
    /// The thread is not at a stop where it can run a job.
    #[error("the thread is not at a stop where it can run a job")]
    NotStopped,
    /// The thread already has a job, or a forced return, waiting.
    #[error("the thread already has a job, or a forced return, waiting")]
    Busy,
    /// Invokes are nested [`MAX_INVOKE_LEVELS`] deep already.
    #[error("invokes nest at most {MAX_INVOKE_LEVELS} deep")]
    TooDeep,
    /// The thread is not inside an invoke.
    #[error("the thread is not inside an invoke")]
    NoInvoke,
    /// The thread is running native code.
    #[error("the thread is running native code")]
    InNativeCode,
    /// The frame is native, or was called by the VM or by native code.
    #[error("the frame is native, or was called by the VM or by native code")]
    OpaqueFrame,
    /// The thread has no frame at that depth.
    #[error("the thread has no frame at that depth")]
    NoMoreFrames,
    /// The frame has no value in that local.
    #[error("the frame has no value in that local")]
    InvalidSlot,
    /// The value is of another type.
    #[error("the value is of another type")]
    TypeMismatch,
    /// No instruction of the method starts there.
    #[error("no instruction of the method starts there")]
    InvalidLocation,
    /// The class has been unloaded.
    #[error("the class has been unloaded")]
    ClassUnloaded,
    /// The key is in use.
    #[error("the key is in use")]
    DuplicateKey,
    /// The tool is already stepping the thread.
    #[error("the tool is already stepping the thread")]
    DuplicateStep,
}

/// The outcome of a tool's request.
pub type Result<T> = std::result::Result<T, Error>;
