//! Loader constraints (JVMS 5.3.4), with HotSpot's words for a violation.
//!
//! The verifier compares types by name. So wherever a value passes between classes of two loaders,
//! both must take its name to mean one class, now or when they come to load it.

use fathom_classfile::descriptor;
use rustc_hash::FxHashMap;

use super::access;
use crate::model::{Class, Field, Loader, Method, constraint_table, dispatch, lookup};
use crate::threads::{Exception, Result, Thread};

/// Records `class` in `loader`, and returns the class that has its name there from now on.
pub(super) fn record(
    thread: &mut Thread,
    loader: &'static Loader,
    class: &'static Class,
) -> Result<&'static Class> {
    let agreed = match constraint_table::record(loader, class) {
        Ok(recorded) => return Ok(recorded),
        Err(agreed) => agreed,
    };
    let message = format!(
        "loader constraint violation: loader {} wants to load {} {}. A different {} with the same name \
         was previously loaded by {}. ({})",
        loader.describe(thread),
        access::kind_of_class(class),
        class.java_name(),
        access::kind_of_class(agreed),
        agreed.loader().describe(thread),
        access::describe_with_parent_loader(thread, agreed),
    );
    Err(thread.throw(Exception::Linkage, message))
}

/// The classes in a field's or a method's descriptor that two loaders could disagree on.
fn names_in(text: &'static str) -> impl Iterator<Item = &'static str> {
    let last = if text.starts_with('(') { descriptor::result(text) } else { text };
    descriptor::parameters(text)
        .chain([last])
        .filter_map(|part| part.trim_start_matches('[').strip_prefix('L')?.strip_suffix(';'))
        // Only the JDK's own loaders define these, each in packages of its own.
        .filter(|name| !name.starts_with("java/"))
}

/// Imposes the constraints of a descriptor, and gives the first name for which that fails.
fn disagreement(text: &'static str, one: &Class, other: &Class) -> Option<&'static str> {
    let loaders = [one.loader(), other.loader()];
    (loaders[0] != loaders[1])
        .then(|| names_in(text).find(|name| !constraint_table::impose(name, loaders)))
        .flatten()
}

fn violation(thread: &mut Thread, text: String, [one, other]: [&Class; 2]) -> Result<()> {
    let [one, other] = [one, other].map(|class| access::describe_with_parent_loader(thread, class));
    Err(thread.throw(
        Exception::Linkage,
        format_args!("loader constraint violation{text} ({one}; {other})"),
    ))
}

pub(super) fn check_field(thread: &mut Thread, user: &Class, field: &'static Field) -> Result<()> {
    let owner = field.class();
    let Some(name) = disagreement(field.descriptor(), user, owner) else { return Ok(()) };
    let name = name.replace('/', ".");
    let text = format!(
        ": when resolving field \"{}\" of type {name}, the class loader {} of the current class, {}, and the \
         class loader {} for the field's defining {}, {}, have different Class objects for type {name}",
        field.name(),
        user.loader().describe(thread),
        user.java_name(),
        owner.loader().describe(thread),
        access::kind_of_class(owner),
        owner.java_name(),
    );
    violation(thread, text, [user, owner])
}

pub(super) fn check_call(
    thread: &mut Thread,
    user: &Class,
    through: &Class,
    method: &Method,
) -> Result<()> {
    let owner = method.class();
    let Some(name) = disagreement(method.descriptor(), user, owner) else { return Ok(()) };
    let text = format!(
        ": when resolving {}method '{}' the class loader {} of the current class, {}, and the class loader {} \
         for the method's defining class, {}, have different Class objects for the type {name} used in the signature",
        if through.is_interface() { "interface " } else { "" },
        crate::model::method_text(Some(through), method.name(), method.descriptor()),
        user.loader().describe(thread),
        user.name(),
        owner.loader().describe(thread),
        owner.name(),
    );
    violation(thread, text, [user, owner])
}

/// Checks every method that a call may select in `class` against the one that it stands in for (JVMS 5.4.2).
pub(super) fn check_overrides(thread: &mut Thread, class: &'static Class) -> Result<()> {
    if class.loader().is_boot() || class.is_interface() {
        return Ok(());
    }
    for (inherited, method) in dispatch::overridden(class) {
        let parent = inherited.class();
        let Some(name) = disagreement(method.descriptor(), class, parent) else { continue };
        let text = format!(
            " for class {0}: when selecting overriding method '{method}' the class loader {1} of the selected \
             method's type {0}, and the class loader {2} for its super type {3} have different Class objects \
             for the type {4} used in the signature",
            class.java_name(),
            class.loader().describe(thread),
            parent.loader().describe(thread),
            parent.java_name(),
            name.replace('/', "."),
        );
        return violation(thread, text, [class, parent]);
    }
    let declared = class.all_interfaces().iter().flat_map(|interface| interface.methods());
    let is_at_risk = |method: &&Method| {
        !method.is_static()
            && !method.access().is_private()
            && names_in(method.descriptor()).next().is_some()
    };
    declared.filter(is_at_risk).try_for_each(|method| check_implementation(thread, class, method))
}

/// Imposes constraints between all the methods of a class and its supertypes that could stand in for each other,
/// retired ones too. Gives the first name for which that fails. It reaches no safepoint.
pub(super) fn disagreement_in_hierarchy(class: &'static Class) -> Option<&'static str> {
    let types = class.superclass_chain().chain(class.all_interfaces().iter().copied());
    let mut methods =
        types.flat_map(Class::all_methods).filter(|it| dispatch::can_be_overridden(it));
    let mut owners = FxHashMap::default();
    methods.find_map(|method| {
        let first = owners.entry((method.name(), method.descriptor())).or_insert(method.class());
        disagreement(method.descriptor(), first, method.class())
    })
}

fn check_implementation(thread: &mut Thread, class: &'static Class, method: &Method) -> Result<()> {
    let interface = method.class();
    let text = method.descriptor();
    let selected = dispatch::declared_by_class(class, method).or_else(|| {
        let candidates = lookup::maximally_specific(class, method.name(), text);
        candidates.into_iter().find(|candidate| !candidate.access().is_abstract())
    });
    let Some(owner) = selected.map(Method::class) else { return Ok(()) };
    let Some(name) = disagreement(text, owner, interface) else { return Ok(()) };
    let text = format!(
        " in interface itable initialization for class {}: when selecting method '{method}' the class loader {} \
         for super interface {}, and the class loader {} of the selected method's {}, {} have different Class \
         objects for the type {} used in the signature",
        class.java_name(),
        interface.loader().describe(thread),
        interface.java_name(),
        owner.loader().describe(thread),
        access::kind_of_class(owner),
        owner.java_name(),
        name.replace('/', "."),
    );
    violation(thread, text, [interface, owner])
}
