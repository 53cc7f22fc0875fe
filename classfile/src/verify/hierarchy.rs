//! The verifier's view of the classes around the one that it verifies. The VM implements it.

/// What the verifier asks about the classes around the one that it verifies.
pub trait Hierarchy {
    /// A loaded class.
    type Class: Copy + PartialEq;

    /// The class being verified.
    fn current(&self) -> Self::Class;

    /// Whether that class is hidden, so that its name in a descriptor means another.
    fn is_hidden(&self) -> bool;

    /// Whether the bytes after a stack map's count of zero frames are ignored.
    fn skips_empty_stack_maps(&self) -> bool;

    /// Loads a class as the current one would. `None` ends in [`Unloadable`](super::VerifyError::Unloadable).
    fn load(&mut self, name: &str) -> Option<Self::Class>;

    /// A class's name in internal form.
    fn name(&self, class: Self::Class) -> &str;

    /// Absent for `java.lang.Object`.
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    /// Whether the class is an interface.
    fn is_interface(&self, class: Self::Class) -> bool;

    /// Whether the field or method that `class` has or inherits is protected, and declared outside
    /// the current class's run-time package.
    fn is_protected_elsewhere(&self, class: Self::Class, name: &str, descriptor: &str) -> bool;
}
