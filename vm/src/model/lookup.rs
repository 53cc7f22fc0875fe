//! Finding fields and methods by name, in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4). Nothing
//! here loads or throws.

use super::{Class, Epoch, Field, Member, Method};

/// What `find` gives. Code that sees the classes as they were in an epoch gets the member that it would have found
/// then, and failing all else the latest retired one.
#[inline]
pub fn find_as_of<M: Member>(
    as_of: Option<Epoch>,
    find: fn(&'static Class, &str, &str) -> Option<&'static M>,
    class: &'static Class,
    name: &str,
    descriptor: &str,
) -> Option<&'static M> {
    let Some(epoch) = as_of else { return find(class, name, descriptor) };
    let candidates = || {
        let types = class.superclass_chain().chain(class.all_interfaces().iter().copied());
        let types = types.take(if name == "<init>" { 1 } else { usize::MAX });
        types.flat_map(M::all_of).filter(|member| member.is(name, descriptor))
    };
    let last = |member: &&M| member.lifetime().last();
    let former = candidates().find(|member| member.lifetime().covers(epoch));
    (former.filter(|member| last(member).is_some()))
        .or_else(|| find(class, name, descriptor))
        .or_else(|| candidates().filter(|member| last(member).is_some()).max_by_key(last))
}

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
