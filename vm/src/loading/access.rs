//! Access control (JVMS 5.4.4), with HotSpot's words for a refusal.

use fathom_classfile::Access;

use crate::model::modules::Module;
use crate::model::{Class, Field, Method};
use crate::threads::{Exception, Result, Thread};

/// The accessors that reflection generates skip access checks and verification.
pub fn is_exempt(class: &'static Class) -> bool {
    class.is_reflection_accessor()
}

/// The host of the class's nest. A class whose claim does not hold is its own host.
pub fn nest_host(thread: &mut Thread, class: &'static Class) -> Result<&'static Class> {
    if let Some(host) = class.nest_host.get() {
        return Ok(host);
    }
    let claim = class.pool().and_then(|pool| Some((pool, pool.file().nest_host?)));
    let claimed = match claim.map(|(pool, index)| pool.class(thread, index)) {
        Some(Err(thrown)) if !thread.has_pending(Exception::Linkage) => return Err(thrown),
        Some(Err(_)) => thread.take_exception().and(None),
        claimed => claimed.and_then(Result::ok),
    };
    let lists_class = |host: &&'static Class| {
        let is_named = |file: &'static fathom_classfile::ClassFile| {
            file.nest_members.iter().any(|&index| file.pool.class_name(index) == Some(class.name()))
        };
        host.is_in_package_of(class) && host.file().is_some_and(is_named)
    };
    Ok(class.nest_host.get_or_init(|| claimed.filter(lists_class).unwrap_or(class)))
}

enum Refusal {
    NotPublic,
    Unread,
    Unexported,
}

fn class_refusal(from: &'static Class, target: &Class) -> Option<Refusal> {
    let target = target.element_type();
    if target.is_primitive() || from.is_in_package_of(target) {
        return None;
    }
    let mine = from.module();
    let theirs = target.module();
    let refusal = if !target.access().is_public() {
        Refusal::NotPublic
    } else if mine == theirs {
        return None;
    } else if !mine.reads(theirs) {
        Refusal::Unread
    } else if !target.loader().modules.exports(target.package(), mine) {
        Refusal::Unexported
    } else {
        return None;
    };
    (!is_exempt(from)).then_some(refusal)
}

pub fn check_class(thread: &mut Thread, from: &'static Class, target: &Class) -> Result<()> {
    let target = target.element_type();
    let message = match class_refusal(from, target) {
        None => return Ok(()),
        Some(Refusal::NotPublic) => {
            let place = describe_modules_and_loaders(thread, target, from);
            format!(
                "failed to access class {} from class {} ({place})",
                target.java_name(),
                from.java_name()
            )
        }
        Some(refusal) => module_refusal(thread, from, target, refusal),
    };
    Err(thread.throw(Exception::IllegalAccess, message))
}

pub(super) fn check_supertype(
    thread: &mut Thread,
    class: &'static Class,
    parent: &'static Class,
) -> Result<()> {
    let role = if parent.is_interface() { "superinterface" } else { "superclass" };
    let is_generated_accessor = is_exempt(parent)
        && class.loader().object(thread).is_some_and(|loader| {
            loader.class(thread).is_boot_class("jdk/internal/reflect/DelegatingClassLoader")
        });
    let message = match class_refusal(class, parent) {
        _ if is_exempt(parent) && !is_generated_accessor => {
            let name = class.java_name();
            let loader = class.loader().describe(thread);
            format!(
                "class {name} loaded by {loader} cannot access jdk/internal/reflect superclass {}",
                parent.java_name()
            )
        }
        None => return Ok(()),
        Some(Refusal::NotPublic) => {
            let kind = if parent.access().is_abstract() && !parent.is_interface() {
                "abstract "
            } else {
                ""
            };
            let place = describe_modules_and_loaders(thread, class, parent);
            format!(
                "class {} cannot access its {kind}{role} {} ({place})",
                class.java_name(),
                parent.java_name()
            )
        }
        Some(refusal) => format!(
            "{role} access check failed: {}",
            module_refusal(thread, class, parent, refusal)
        ),
    };
    Err(thread.throw(Exception::IllegalAccess, message))
}

fn module_refusal(thread: &Thread, from: &Class, target: &Class, refusal: Refusal) -> String {
    let describe = |module: &Module| match &module.name {
        Some(name) => format!("module {name}"),
        None => format!(
            "unnamed module @{:#x}",
            module.object(thread).map_or(0, |object| object.identity_hash(thread))
        ),
    };
    let mine = describe(from.module());
    let theirs = describe(target.module());
    let reason = match refusal {
        Refusal::Unread => format!("{mine} does not read {theirs}"),
        _ => format!("{theirs} does not export {} to {mine}", target.package().replace('/', ".")),
    };
    format!(
        "class {} (in {mine}) cannot access class {} (in {theirs}) because {reason}",
        from.java_name(),
        target.java_name()
    )
}

/// Whether `from` may use a member of `owner` that it names through the class `through`.
pub fn can_access_member(
    thread: &mut Thread,
    from: &'static Class,
    through: &'static Class,
    owner: &'static Class,
    access: Access,
) -> Result<bool> {
    let is_related =
        || access.is_static() || through.is_subtype_of(from) || from.is_subtype_of(through);
    Ok(access.is_public()
        || from == owner
        || !access.is_private() && from.is_in_package_of(owner)
        || access.is_protected() && from.is_subtype_of(owner) && is_related()
        || is_exempt(from)
        || access.is_private()
            && from.is_in_package_of(owner)
            && nest_host(thread, from)? == nest_host(thread, owner)?)
}

fn adjective(access: Access) -> &'static str {
    match access {
        _ if access.is_private() => "private ",
        _ if access.is_protected() => "protected ",
        _ => "",
    }
}

pub fn check_field(
    thread: &mut Thread,
    from: &'static Class,
    through: &'static Class,
    field: &Field,
) -> Result<()> {
    if can_access_member(thread, from, through, field.class(), field.access())? {
        return Ok(());
    }
    let place = describe_modules_and_loaders(thread, from, field.class());
    let adjective = adjective(field.access());
    let message =
        format!("class {} tried to access {adjective}field {field:?} ({place})", from.java_name());
    Err(thread.throw(Exception::IllegalAccess, message))
}

pub fn check_method(
    thread: &mut Thread,
    from: &'static Class,
    through: &'static Class,
    method: &Method,
) -> Result<()> {
    let is_array_clone = through.is_array() && method.name() == "clone";
    if is_array_clone || can_access_member(thread, from, through, method.class(), method.access())?
    {
        return Ok(());
    }
    let place = describe_modules_and_loaders(thread, from, method.class());
    let adjective = adjective(method.access());
    let abstractness = if method.access().is_abstract() { "abstract " } else { "" };
    let message = format!(
        "class {} tried to access {abstractness}{adjective}method '{method}' ({place})",
        from.java_name()
    );
    Err(thread.throw(Exception::IllegalAccess, message))
}

pub fn kind_of_class(class: &Class) -> &'static str {
    match class.access() {
        access if access.is_interface() => "interface",
        access if access.is_abstract() && !class.is_array() => "abstract class",
        _ => "class",
    }
}

fn module_and_loader(thread: &Thread, class: &Class) -> String {
    let module = class.module();
    let is_jdk = module.location.as_deref().is_some_and(|location| location.starts_with("jrt:/"));
    let module = match (&module.name, &module.version) {
        (Some(name), Some(version)) if !is_jdk => format!("module {name}@{version}"),
        (Some(name), _) => format!("module {name}"),
        (None, _) => "unnamed module".to_owned(),
    };
    format!("{module} of loader {}", class.loader().describe(thread))
}

/// `A is in module m of loader 'app'`.
pub fn describe_module_and_loader(thread: &Thread, class: &Class) -> String {
    format!("{} is in {}", class.java_name(), module_and_loader(thread, class))
}

/// Likewise, with the parent of a loader that is not one of the JDK's own.
pub(super) fn describe_with_parent_loader(thread: &Thread, class: &Class) -> String {
    let parent = class.loader().parent_loader(thread);
    let parent = parent.map(|parent| format!(", parent loader {}", parent.describe(thread)));
    describe_module_and_loader(thread, class) + &parent.unwrap_or_default()
}

pub fn describe_modules_and_loaders(thread: &Thread, one: &Class, other: &Class) -> String {
    if one.module() == other.module() {
        format!(
            "{} and {} are in {}",
            one.java_name(),
            other.java_name(),
            module_and_loader(thread, one)
        )
    } else {
        format!(
            "{}; {}",
            describe_module_and_loader(thread, one),
            describe_module_and_loader(thread, other)
        )
    }
}
