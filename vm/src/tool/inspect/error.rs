//! Why an inspection was refused.

use super::Category;

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    #[error("the object is not of the category {0:?}")]
    Expected(Category),
    #[error("the class has been unloaded")]
    ClassUnloaded,
    #[error("the object or class has no such field")]
    NoSuchField,
    #[error("the value does not fit the declared type")]
    TypeMismatch,
    #[error("the index lies outside the array")]
    InvalidIndex,
    #[error("the range ends outside the array")]
    InvalidLength,
    #[error("the heap has no room for the object")]
    OutOfMemory,
}

pub type Result<T> = std::result::Result<T, Error>;
