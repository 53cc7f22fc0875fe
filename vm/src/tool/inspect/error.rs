//! Why an inspection was refused.

use super::category::Category;

/// Why an inspection was refused.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    /// The object is not of this category.
    #[error("the object is not of the category {0:?}")]
    Expected(Category),
    /// The class has been unloaded.
    #[error("the class has been unloaded")]
    ClassUnloaded,
    /// The object or class has no such field.
    #[error("the object or class has no such field")]
    NoSuchField,
    /// The value does not fit the declared type.
    #[error("the value does not fit the declared type")]
    TypeMismatch,
    /// The index lies outside the array.
    #[error("the index lies outside the array")]
    InvalidIndex,
    /// The range ends outside the array.
    #[error("the range ends outside the array")]
    InvalidLength,
    /// The heap has no room for the object.
    #[error("the heap has no room for the object")]
    OutOfMemory,
}

/// The outcome of an inspection.
pub type Result<T> = std::result::Result<T, Error>;
