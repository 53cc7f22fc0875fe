//! The text of a value.

/// A value, for people and for programs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shown {
    /// A primitive's type or an object's class, as in source code. Of `null`, the declared type.
    pub type_name: String,
    /// A string or a character as it is. Anything else as in `display`.
    pub text: String,
    /// With strings and characters as literals.
    pub display: String,
    /// Whether something was left out for lack of room.
    pub is_shortened: bool,
}
