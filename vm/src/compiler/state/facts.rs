//! What is known of a value at compile time. The facts form a semilattice under [`Facts::meet`].

use fathom_classfile::Kind;

use crate::model::{self, Class, Loader, Root};

#[derive(Clone, Copy)]
pub enum Constant {
    /// A primitive as a slot holds it, or null.
    Bits(u64),
    /// An object, and the class that keeps it alive. That class also keeps what is folded from it.
    Object(&'static Root, &'static Class),
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bits(one), Self::Bits(other)) => one == other,
            (Self::Object(one, _), Self::Object(other, _)) => one.address() == other.address(),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Facts {
    pub constant: Option<Constant>,
    pub is_non_null: bool,
    /// If the value is not null, it is an instance of this.
    pub class: Option<&'static Class>,
    /// And not of a subclass.
    pub is_exact: bool,
    /// It is a constant array whose elements never change once they are set.
    pub is_stable: bool,
}

impl Facts {
    pub const NONE: Self =
        Self { constant: None, is_non_null: false, class: None, is_exact: false, is_stable: false };

    /// The facts for a value whose static type is `class`.
    pub fn instance_of(class: &'static Class) -> Self {
        // The verifier lets any object pass for an interface.
        let element = class.element_type();
        let class = Some(class).filter(|_| !element.is_interface());
        Self { class, is_exact: class.is_some() && element.access().is_final(), ..Self::default() }
    }

    pub fn exactly(class: &'static Class) -> Self {
        Self { class: Some(class), is_exact: true, is_non_null: true, ..Self::default() }
    }

    /// The facts for a value that is declared with this descriptor. It loads no class.
    pub fn declared(descriptor: &str, loader: &Loader) -> Self {
        fn class_of(text: &str, loader: &Loader) -> Option<&'static Class> {
            match (text.split_at_checked(1)?, Kind::of(text)) {
                (("[", component), _) => class_of(component, loader)?.existing_array(),
                ((_, name), Kind::Reference) => loader.find_loaded(name.strip_suffix(';')?),
                (_, kind) => Some(model::primitive(kind)),
            }
        }
        class_of(descriptor, loader)
            .filter(|class| !class.is_primitive())
            .map(Self::instance_of)
            .unwrap_or_default()
    }

    pub fn is_null(self) -> bool {
        self.constant == Some(Constant::Bits(0))
    }

    /// What holds of a value that is either of the two.
    pub fn meet(self, other: Self) -> Self {
        let (class, is_exact) = match (self.class, other.class) {
            (one, two) if one == two => (one, self.is_exact && other.is_exact),
            (_, class) if self.is_null() => (class, other.is_exact),
            (class, _) if other.is_null() => (class, self.is_exact),
            (Some(one), Some(two)) => {
                (one.superclass_chain().find(|common| two.is_subtype_of(common)), false)
            }
            _ => (None, false),
        };
        let constant = self.constant.filter(|_| self.constant == other.constant);
        let is_stable = constant.is_some() && self.is_stable && other.is_stable;
        Self {
            constant,
            is_non_null: self.is_non_null && other.is_non_null,
            class,
            is_exact,
            is_stable,
        }
    }
}
