//! Checking a new version of a class against the loaded one.

use fathom_classfile::{Access, Checks, ClassFile, FieldInfo, MethodInfo};

use super::{Obstacle, RedefineError, lambdas};
use crate::heap::Handle;
use crate::instrument::agents::Transformed;
use crate::loading::define::{keep_class_file, version_problem};
use crate::loading::{access, link, load, verify};
use crate::model::Class;
use crate::model::metaspace::Arena;
use crate::model::pool::Parsed;
use crate::runtime::{arrays, exceptions};
use crate::threads::{self, Exception, Thread};

type File = &'static ClassFile<'static>;

/// A new version that has passed the checks which concern its class alone.
pub struct Redefinition {
    pub class: &'static Class,
    pub(super) parsed: Parsed,
    pub(super) interfaces: Vec<&'static Class>,
    /// See [`KeepAlive::Anchor`](crate::model::pool::KeepAlive::Anchor).
    pub(super) anchor: Handle,
}

impl Class {
    /// Whether the class can be redefined: it has a class file, and is neither hidden nor unloaded.
    pub fn is_modifiable(&self) -> bool {
        self.file().is_some() && !self.is_hidden() && !self.is_unloaded()
    }
}

impl Redefinition {
    /// Verification and new interfaces may run class loaders.
    pub fn check(
        thread: &mut Thread,
        class: &'static Class,
        bytes: Vec<u8>,
        transformed: Option<Transformed>,
    ) -> Result<Self, RedefineError> {
        use RedefineError::*;
        let old = class.file().filter(|_| class.is_modifiable()).ok_or(Unmodifiable)?;
        let arena = Arena::default();
        let [bytes, original_bytes] = keep_class_file(&arena, bytes.into(), transformed);
        let parse = |bytes| {
            let parsed = ClassFile::parse(bytes, Checks::Full);
            let parsed = parsed.map_err(|error| Format(error.for_class(class.name()).to_string()));
            parsed.map(|parsed| arena.keep(parsed))
        };
        let mut new = parse(bytes)?;
        if let Some(problem) = version_problem(class.name(), new.major_version, new.minor_version) {
            return Err(UnsupportedVersion(problem));
        }
        require([(old.name() == new.name(), NamesDiffer)])?;
        check_identity([old, new]).map_err(|obstacle| obstacle.of(class))?;
        if class.loader().is_boot() {
            check_same_shape([old, new])?;
        } else {
            check_change(class, [old, new]).map_err(|obstacle| obstacle.of(class))?;
            if let Some(renamed) = lambdas::rename(class, old, new) {
                new = parse(arena.keep_bytes(renamed.into()))?;
            }
        }
        let interfaces = load_interfaces(thread, class, new)
            .map_err(|_| Obstacle::Supertype(take_description(thread)).of(class))?;
        verify::verify_version(thread, class, new)
            .map_err(|_| Verification(take_description(thread)))?;
        let anchor = arrays::of_classes(thread, &[class]).map_err(|_| {
            thread.take_exception();
            OutOfMemory
        })?;
        Ok(Self { class, parsed: Parsed { file: new, original_bytes, arena }, interfaces, anchor })
    }
}

/// Clears the pending exception.
pub(super) fn take_description(thread: &mut Thread) -> String {
    thread.take_exception().map(|error| exceptions::describe(error.get(thread))).unwrap_or_default()
}

fn signature(file: File, name: u16, descriptor: u16) -> [&'static str; 2] {
    [name, descriptor].map(|index| file.pool.utf8(index).unwrap_or_default())
}

pub(super) fn find_method(file: File, wanted: [&str; 2]) -> Option<&'static MethodInfo<'static>> {
    file.methods.iter().find(|info| signature(file, info.name, info.descriptor) == wanted)
}

fn names(file: File, classes: &[u16]) -> Vec<Option<&'static str>> {
    classes.iter().map(|&index| file.pool.class_name(index)).collect()
}

fn sorted_names(file: File, classes: &[u16]) -> Vec<Option<&'static str>> {
    let mut names = names(file, classes);
    names.sort_unstable();
    names
}

pub(super) fn permitted_subclasses(file: File) -> Option<Vec<Option<&'static str>>> {
    file.permitted_subclasses.as_deref().map(|classes| sorted_names(file, classes))
}

/// Whether `aspect` is the same in both files.
fn agree<T: PartialEq>(files: [File; 2], aspect: impl Fn(File) -> T) -> bool {
    aspect(files[0]) == aspect(files[1])
}

fn require<E>(requirements: impl IntoIterator<Item = (bool, E)>) -> Result<(), E> {
    requirements.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, error)| Err(error))
}

/// What no class may change. Verified code and the displays of subtypes rely on it.
fn check_identity(files: [File; 2]) -> Result<(), Obstacle> {
    require([
        (agree(files, |file| names(file, file.super_class.as_slice())), Obstacle::Superclass),
        (agree(files, |file| file.access.bits()), Obstacle::Modifiers),
        (agree(files, |file| names(file, file.nest_host.as_slice())), Obstacle::NestHost),
    ])
}

/// The VM itself relies on the shapes of the boot loader's classes.
fn check_same_shape(files @ [old, new]: [File; 2]) -> Result<(), RedefineError> {
    use RedefineError::*;
    let fields = |file: File| -> Vec<_> {
        let describe =
            |field: &FieldInfo| (signature(file, field.name, field.descriptor), field.access);
        file.fields.iter().map(describe).collect()
    };
    let attributes = |file: File| {
        let components = file.record_components.iter().flatten();
        let components: Vec<_> =
            components.map(|part| signature(file, part.name, part.descriptor)).collect();
        (sorted_names(file, &file.nest_members), permitted_subclasses(file), components)
    };
    let successor =
        |info: &MethodInfo| find_method(new, signature(old, info.name, info.descriptor));
    let kept: Vec<_> =
        old.methods.iter().filter_map(|info| Some((info, successor(info)?))).collect();
    let has_same_modifiers = |(old, new): &(&MethodInfo, &MethodInfo)| {
        old.access - Access::NATIVE == new.access - Access::NATIVE
    };
    require([
        (agree(files, |file| names(file, &file.interfaces)), HierarchyChanged),
        (agree(files, attributes), AttributeChanged),
        (agree(files, fields), SchemaChanged),
        (kept.len() == new.methods.len(), MethodAdded),
        (kept.len() == old.methods.len(), MethodDeleted),
        (kept.iter().all(has_same_modifiers), MethodModifiersChanged),
    ])
}

fn check_change(class: &Class, files @ [old, new]: [File; 2]) -> Result<(), Obstacle> {
    let constants = |file: File| -> Vec<_> {
        let constants = file.fields.iter().filter(|field| field.access.contains(Access::ENUM));
        constants.map(|field| file.pool.utf8(field.name)).collect()
    };
    let is_anonymous = old
        .inner_classes
        .iter()
        .any(|entry| entry.name.is_none() && old.pool.class_name(entry.inner) == Some(old.name()));
    let finalize = |file| find_method(file, ["finalize", "()V"]);
    let adds_finalizer = !class.has_finalizer()
        && finalize(old).is_none()
        && finalize(new)
            .and_then(|info| info.code.as_ref())
            .is_some_and(|it| it.bytecode.len() > 1);
    require([
        (agree(files, constants), Obstacle::EnumConstants),
        (!is_anonymous || is_same_anonymous_class(files), Obstacle::AnonymousClass),
        (!adds_finalizer, Obstacle::Finalizer),
    ])
}

/// A compiler numbers anonymous classes, so a new one takes the name of another. Live objects would change their meaning.
fn is_same_anonymous_class(files: [File; 2]) -> bool {
    let enclosing_method = |file: File| {
        let method = file.enclosing_method.as_ref()?.method?;
        file.pool.name_and_type(method).map(|(name, _)| name)
    };
    let captured = |file: File| -> Vec<_> {
        let fields =
            file.fields.iter().filter(|it| it.access.is_synthetic() && !it.access.is_static());
        fields.map(|field| signature(file, field.name, field.descriptor)).collect()
    };
    agree(files, |file| names(file, &file.interfaces))
        && agree(files, enclosing_method)
        && agree(files, captured)
}

fn load_interfaces(
    thread: &mut Thread,
    class: &'static Class,
    file: File,
) -> threads::Result<Vec<&'static Class>> {
    let mut interfaces = Vec::new();
    for name in names(file, &file.interfaces).into_iter().flatten() {
        if let Some(&kept) = class.interfaces().iter().find(|kept| kept.name() == name) {
            interfaces.push(kept);
            continue;
        }
        let interface = load(thread, class.loader(), name)?;
        if !interface.is_interface() {
            let message = format!("{} is not an interface", interface.java_name());
            return Err(thread.throw(Exception::IncompatibleClassChange, message));
        }
        access::check_supertype(thread, class, interface)?;
        link(thread, interface)?;
        interfaces.push(interface);
    }
    Ok(interfaces)
}
