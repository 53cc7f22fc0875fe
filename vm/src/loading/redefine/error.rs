//! The reasons for which a redefinition is refused.

use crate::model::Class;

/// Why a class cannot take a new definition.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum RedefineError {
    /// The class is not [modifiable](crate::model::Class::is_modifiable).
    #[error("arrays, primitive types, hidden classes and unloaded classes cannot be redefined")]
    Unmodifiable,
    /// The class file is malformed.
    #[error("{0}")]
    Format(String),
    /// The running JDK does not support the class file's version.
    #[error("{0}")]
    UnsupportedVersion(String),
    /// The verifier has rejected the new version.
    #[error("{0}")]
    Verification(String),
    /// The class file declares a class of another name.
    #[error("the class file is of another class")]
    NamesDiffer,
    /// The direct superinterfaces of a boot class differ.
    #[error("the interfaces have changed")]
    HierarchyChanged,
    /// A boot class's `NestMembers`, `Record` or `PermittedSubclasses` differs.
    #[error("the nest, the record components or the permitted subclasses have changed")]
    AttributeChanged,
    /// A field of a boot class has been added, removed or changed.
    #[error("the fields have changed")]
    SchemaChanged,
    /// The new version of a boot class declares a method that the old one does not.
    #[error("a method has been added")]
    MethodAdded,
    /// The new version of a boot class lacks a method of the old one.
    #[error("a method has been deleted")]
    MethodDeleted,
    /// The access flags of a boot class's method differ in more than `native`.
    #[error("the modifiers of a method have changed")]
    MethodModifiersChanged,
    /// The heap has no room for the objects that the new version needs.
    #[error("the heap is full")]
    OutOfMemory,
    /// The class with this name cannot change its shape in this way.
    #[error("cannot redefine {0}: {1}")]
    Shape(String, Obstacle),
}

/// What stands in the way of a change of shape.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Obstacle {
    /// Verified code and the layout of objects rely on it.
    #[error("its superclass cannot change")]
    Superclass,
    /// Verified code relies on them.
    #[error("its modifiers cannot change")]
    Modifiers,
    /// Code that has been linked relies on it for private access.
    #[error("the class that it is nested in cannot change")]
    NestHost,
    /// Ordinals are spread through the heap, in maps, sets and the tables of switches.
    #[error("the constants of an enum cannot change")]
    EnumConstants,
    /// The compiler has most likely given its number to another class.
    #[error(
        "an anonymous class cannot change its interface, its enclosing method or what it captures"
    )]
    AnonymousClass,
    /// An interface cannot be loaded or implemented, or a sealed type no longer permits a loaded subtype.
    #[error("{0}")]
    Supertype(String),
    /// This final method would be overridden.
    #[error("it would override the final method {0}")]
    FinalMethod(String),
    /// Two loaders disagree on this class, which an overriding method takes or returns.
    #[error("an override would violate the loader constraint on {0}")]
    LoaderConstraint(String),
    /// The live instances are not registered for finalisation.
    #[error("a finalize method cannot be added")]
    Finalizer,
    /// The class would have had more fields or methods than ids can number.
    #[error("it would have had over 65,535 fields or methods")]
    TooManyMembers,
    /// The old static initialiser is running.
    #[error("a static field cannot be added while the class is being initialised")]
    BeingInitialised,
    /// The initialiser of a new static field has thrown this.
    #[error("the initialiser of a new static field threw {0}")]
    Initialiser(String),
}

impl Obstacle {
    pub(super) fn of(self, class: &Class) -> RedefineError {
        RedefineError::Shape(class.java_name(), self)
    }
}
