//! Finding fields and methods by name, in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4). Nothing
//! here loads or throws.

use super::{Class, Field, Method};
pub fn find_field(class: &'static Class, name: &str, descriptor: &str) -> Option<&'static Field> {
    let inherited = || {
        let mut supertypes = class.interfaces().iter().copied().chain(class.superclass());
        supertypes.find_map(|parent| find_field(parent, name, descriptor))
    };
    class.declared_field(name, descriptor).or_else(inherited)
}

/// The method of this name in a class or interface or in their supertypes.
pub fn find_method(class: &'static Class, name: &str, descriptor: &str) -> Option<&'static Method> {
    if name == "<init>" {
        return class.declared_method(name, descriptor);
    }
    let is_inherited = |method: &&Method| {
        !class.is_interface()
            || method.class() == class
            || method.access().is_public() && !method.is_static()
    };
    let in_classes = class
        .superclass_chain()
        .find_map(|class| class.declared_method(name, descriptor).filter(is_inherited));
    in_classes.or_else(|| {
        let candidates = maximally_specific(class, name, descriptor);
        candidates
            .iter()
            .find(|method| !method.access().is_abstract())
            .or(candidates.first())
            .copied()
    })
}

/// The native method that stands for every descriptor of this name, as `MethodHandle.invoke` does.
pub fn find_polymorphic(class: &'static Class, name: &str) -> Option<&'static Method> {
    let has_any = class.is_boot_class("java/lang/invoke/MethodHandle")
        || class.is_boot_class("java/lang/invoke/VarHandle");
    let is_polymorphic = |method: &&Method| {
        method.name() == name && method.is_native() && method.access().is_varargs()
    };
    has_any.then(|| class.methods().iter().find(is_polymorphic)).flatten()
}

pub(crate) fn maximally_specific(
    class: &'static Class,
    name: &str,
    descriptor: &str,
) -> Vec<&'static Method> {
    let declared = class
        .all_interfaces()
        .iter()
        .filter_map(|interface| interface.declared_method(name, descriptor));
    let all: Vec<_> =
        declared.filter(|method| !method.is_static() && !method.access().is_private()).collect();
    let is_hidden = |method: &Method| {
        all.iter().any(|other| *other != method && other.class().is_subtype_of(method.class()))
    };
    all.iter().copied().filter(|method| !is_hidden(method)).collect()
}
