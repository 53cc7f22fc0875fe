//! The classes that have no class file: primitive types and arrays.

use std::sync::OnceLock;

use fathom_classfile::{Access, Kind};

use super::class::{ClassInfo, FieldLayout};
use super::metaspace::Arena;
use super::{Class, Loader, Shape, known};

const KINDS: [Kind; 9] = [
    Kind::Boolean,
    Kind::Byte,
    Kind::Char,
    Kind::Short,
    Kind::Int,
    Kind::Long,
    Kind::Float,
    Kind::Double,
    Kind::Void,
];

static PRIMITIVES: OnceLock<[&'static Class; KINDS.len()]> = OnceLock::new();

/// Makes the classes of the primitive types and of `void`, unless that has been done.
pub fn create_primitives() -> &'static [&'static Class] {
    PRIMITIVES.get_or_init(|| {
        KINDS.map(|kind| synthetic(kind.java_name().into(), Shape::Primitive(kind), None))
    })
}

/// A primitive type or an array class.
pub fn synthetic(name: String, shape: Shape, component: Option<&'static Class>) -> &'static Class {
    let visibility = component.map_or(Access::PUBLIC, |it| it.access() & Access::PUBLIC);
    let boot =
        |class: &known::KnownClass| class.if_loaded().expect("array supertypes are loaded first");
    let arena = Arena::default();
    let info = ClassInfo {
        name: arena.keep(name),
        access: Access::ABSTRACT | Access::FINAL | visibility,
        shape,
        loader: component.map_or(Loader::boot(), Class::loader),
        superclass: component.map(|_| boot(&known::OBJECT)),
        interfaces: component
            .map_or(Vec::new(), |_| vec![boot(&known::CLONEABLE), boot(&known::SERIALIZABLE)])
            .into(),
        component,
        file: None,
        is_hidden: false,
        has_finalizer: false,
        is_class_loader: false,
        storage: FieldLayout::default().into(),
    };
    let class = Class::new(info, arena);
    class.tables.build(class);
    class
}

/// The class of a primitive kind, or of `void`.
pub fn primitive(kind: Kind) -> &'static Class {
    let index = KINDS.iter().position(|&other| other == kind).expect("the kind is primitive");
    PRIMITIVES.get().expect("primitives are made first")[index]
}

pub fn primitive_array(kind: Kind) -> &'static Class {
    primitive(kind).array.get().expect("primitive arrays are made first")
}
