//! Checking a new version of a class against the loaded one, and putting it in place.
//!
//! Only method bodies, whether a method is native, the constant pool and attributes that describe the
//! source may change, so no layout, dispatch table or resolved reference goes stale.

use fathom_classfile::{Access, Checks, ClassFile, MethodInfo};

use super::define::{keep_class_file, version_problem};
use super::equivalence::is_equivalent;
use super::verify;
use crate::heap::Handle;
use crate::instrument::agents::Transformed;
use crate::model::metaspace::Arena;
use crate::model::pool::{KeepAlive, Parsed, Pool};
use crate::model::{Body, Class, Method, Root, Strength, known};
use crate::runtime::{arrays, exceptions};
use crate::threads::{Thread, World};

/// Why a class cannot take a new definition.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum RedefineError {
    /// The class is not [modifiable](Class::is_modifiable).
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
    /// The superclass or the direct superinterfaces differ.
    #[error("the superclass or the interfaces have changed")]
    HierarchyChanged,
    /// The class's access flags differ.
    #[error("the modifiers of the class have changed")]
    ClassModifiersChanged,
    /// `NestHost`, `NestMembers`, `Record` or `PermittedSubclasses` differs.
    #[error("the nest, the record components or the permitted subclasses have changed")]
    AttributeChanged,
    /// A field has been added, removed or changed.
    #[error("the fields have changed")]
    SchemaChanged,
    /// The new version declares a method that the old one does not.
    #[error("a method has been added")]
    MethodAdded,
    /// The new version lacks a method of the old one.
    #[error("a method has been deleted")]
    MethodDeleted,
    /// A method's access flags differ in more than `native`.
    #[error("the modifiers of a method have changed")]
    MethodModifiersChanged,
    /// The heap has no room for the objects that the new version needs.
    #[error("the heap is full")]
    OutOfMemory,
}

/// A new version that has passed every check.
pub struct Redefinition {
    pub class: &'static Class,
    parsed: Parsed,
    /// See [`KeepAlive::Anchor`].
    anchor: Handle,
}

impl Class {
    /// Whether the class can be redefined: it has a class file, and is neither hidden nor unloaded.
    pub fn is_modifiable(&self) -> bool {
        self.file().is_some() && !self.is_hidden() && !self.is_unloaded()
    }
}

fn signature<'f>(
    file: &'f ClassFile,
    name: u16,
    descriptor: u16,
) -> (Option<&'f str>, Option<&'f str>) {
    (file.pool.utf8(name), file.pool.utf8(descriptor))
}

fn info_of<'f>(file: &'f ClassFile<'static>, method: &Method) -> Option<&'f MethodInfo<'static>> {
    let wanted = (Some(method.name()), Some(method.descriptor()));
    file.methods.iter().find(|info| signature(file, info.name, info.descriptor) == wanted)
}

fn names<'f>(file: &'f ClassFile, classes: &[u16]) -> Vec<Option<&'f str>> {
    classes.iter().map(|&index| file.pool.class_name(index)).collect()
}

/// Whether `aspect` is the same in both files.
fn agree<T: PartialEq>(
    files: [&'static ClassFile<'static>; 2],
    aspect: impl Fn(&'static ClassFile<'static>) -> T,
) -> bool {
    aspect(files[0]) == aspect(files[1])
}

impl Redefinition {
    /// Verification may run class loaders.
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
        let parsed = ClassFile::parse(bytes, Checks::Full)
            .map_err(|error| Format(error.for_class(class.name()).to_string()))?;
        let new = arena.keep(parsed);
        if let Some(problem) = version_problem(class.name(), new.major_version, new.minor_version) {
            return Err(UnsupportedVersion(problem));
        }
        let files = [old, new];
        let sorted = |file, classes| {
            let mut names = names(file, classes);
            names.sort_unstable();
            names
        };
        let fields = |file: &'static ClassFile| -> Vec<_> {
            file.fields
                .iter()
                .map(|field| (signature(file, field.name, field.descriptor), field.access.bits()))
                .collect()
        };
        let attributes = |file: &'static ClassFile| {
            let components = file
                .record_components
                .iter()
                .flatten()
                .map(|part| signature(file, part.name, part.descriptor));
            let permitted =
                file.permitted_subclasses.as_deref().map(|classes| sorted(file, classes));
            (
                names(file, file.nest_host.as_slice()),
                sorted(file, &file.nest_members),
                permitted,
                components.collect::<Vec<_>>(),
            )
        };
        let infos: Vec<_> = class
            .methods()
            .iter()
            .filter_map(|method| Some((method, info_of(new, method)?)))
            .collect();
        let requirements = [
            (agree(files, ClassFile::name), NamesDiffer),
            (
                agree(files, |file| {
                    (names(file, file.super_class.as_slice()), names(file, &file.interfaces))
                }),
                HierarchyChanged,
            ),
            (agree(files, |file| file.access.bits()), ClassModifiersChanged),
            (agree(files, attributes), AttributeChanged),
            (agree(files, fields), SchemaChanged),
            (infos.len() == new.methods.len(), MethodAdded),
            (infos.len() == class.methods().len(), MethodDeleted),
            (
                infos.iter().all(|(method, info)| {
                    method.access() - Access::NATIVE == info.access - Access::NATIVE
                }),
                MethodModifiersChanged,
            ),
        ];
        if let Some((_, error)) = requirements.into_iter().find(|(holds, _)| !holds) {
            return Err(error);
        }
        if verify::verify_version(thread, class, new).is_err() {
            let error =
                thread.take_exception().map(|error| exceptions::describe(error.get(thread)));
            return Err(Verification(error.unwrap_or_default()));
        }
        let anchor = arrays::of_classes(thread, &[class]).map_err(|_| {
            thread.take_exception();
            OutOfMemory
        })?;
        Ok(Self { class, parsed: Parsed { file: new, original_bytes, arena }, anchor })
    }

    /// Gives each method its new body. Returns the old bodies that do the same as their successors.
    pub fn install(self, world: &World) -> Vec<&'static Body> {
        let Self { class, parsed, anchor } = self;
        let anchor = Root::new(Strength::ClassOwned, Some(anchor.get(world.current())));
        let mut versions = class.versions.lock();
        let pool = versions.push_mut(Pool::new(class, parsed, KeepAlive::Anchor(anchor))).lend();
        let mut unchanged = Vec::new();
        for method in class.methods() {
            let old = method.existing_body();
            let new =
                method.replace_body(pool, info_of(pool.file(), method).expect("it was checked"));
            method.entry.clear();
            unchanged.extend(old.filter(|old| is_equivalent(old, new)));
        }
        // This empties the caches of reflection.
        let mirror = class.mirror(world.current());
        mirror.set(
            &known::CLASS_REDEFINED_COUNT,
            mirror.get::<i32>(&known::CLASS_REDEFINED_COUNT).wrapping_add(1),
        );
        unchanged
    }
}
