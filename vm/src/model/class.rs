//! A loaded class, array class or primitive type.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering};

use fathom_classfile::{Access, ClassFile, Kind};
use num_enum::FromPrimitive;
use parking_lot::Mutex;

use super::dispatch::Tables;
use super::members::Members;
use super::metaspace::{Arena, MetadataBox, Replaceable};
use super::pool::Pool;
use super::subtyping::{DISPLAY, INTERFACE_HASHES, hash_interfaces};
use super::{Field, Loader, Method, Root, Strength, layout, table};

/// Numbers classes in the order of their creation, from one. Never reused.
///
/// Array classes have a range of their own. Tools and the compiler may make them, and must not shift the numbers that
/// other classes have in a replay.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ClassId(pub u32);

impl ClassId {
    /// The id that the next class will get, unless it is an array's.
    pub(crate) fn next() -> Self {
        Self(NEXT_ID.load(Ordering::Relaxed))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ReferenceKind {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// What the instances of a class are like.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// Ordinary objects, which have only their fields.
    Instance,
    /// A subclass of `java.lang.ref.Reference`, whose referent the collector treats specially.
    Reference(ReferenceKind),
    /// `java.lang.Class`, whose instances also hold static fields.
    Mirror,
    /// Arrays with elements of this kind.
    Array(Kind),
    /// A primitive type or `void`, which has no instances.
    Primitive(Kind),
}

/// How far linking and initialisation have come (JVMS 5.5). Arrays and primitive types start as initialised.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, FromPrimitive)]
#[repr(u8)]
pub enum ClassState {
    /// Not linked yet.
    #[num_enum(default)]
    Loaded,
    /// Verified and prepared. Initialisation has not begun.
    Linked,
    /// A thread is initialising the class.
    Initialising,
    /// Initialisation has failed, and a further attempt throws `NoClassDefFoundError`.
    Failed,
    /// Ready for use.
    Initialised,
}

/// Where a class stands with its loader and the collector.
#[derive(Clone, Copy, PartialEq, Eq, FromPrimitive)]
#[repr(u8)]
pub(crate) enum Liveness {
    /// Its definition is under way, and keeps it alive.
    #[num_enum(default)]
    Defining,
    /// Its definition has failed, or has lost the race to another thread's. Tools are never told of it.
    Discarded,
    Loaded,
    Unloaded,
}

/// What is known of a class before its members are laid out.
pub(crate) struct ClassInfo {
    pub name: &'static str,
    pub access: Access,
    pub shape: Shape,
    pub loader: &'static Loader,
    pub superclass: Option<&'static Class>,
    pub interfaces: Replaceable<Vec<&'static Class>>,
    pub component: Option<&'static Class>,
    pub file: Option<&'static ClassFile<'static>>,
    pub is_hidden: bool,
    pub has_finalizer: bool,
    /// Whether it is `java.lang.ClassLoader` or a subclass.
    pub is_class_loader: bool,
    pub storage: Replaceable<FieldLayout>,
}

/// Sizes, and the offsets of references, in instances and in the mirror.
#[derive(Clone, Default)]
pub(crate) struct FieldLayout {
    /// Where the last instance field ends. A subclass goes on from there.
    pub fields_end: u32,
    pub references: Box<[u32]>,
    pub statics_end: u32,
    pub static_references: Box<[u32]>,
}

impl FieldLayout {
    pub fn instance_size(&self) -> usize {
        (self.fields_end as usize).next_multiple_of(layout::ALIGNMENT)
    }

    pub fn mirror_size(&self) -> usize {
        (self.statics_end as usize).max(layout::STATICS).next_multiple_of(layout::ALIGNMENT)
    }
}

/// A class, interface, array class or primitive type. Classes are compared by identity.
pub struct Class {
    pub(super) info: ClassInfo,
    id: ClassId,
    instance_size: AtomicU32,
    element_shift: u8,
    /// The index of this class in its subclasses' displays, or `DISPLAY` if it is not found there.
    pub(super) display_index: u8,
    pub(super) display: [AtomicU32; DISPLAY],
    /// Every interface implemented, directly or not.
    all_interfaces: Replaceable<Box<[&'static Class]>>,
    /// The same by a hash, for compiled code: an interface's header word, zero, or `CROWDED`.
    pub(super) interfaces_by_hash: [AtomicU32; INTERFACE_HASHES],
    state: AtomicU8,
    /// Reflection asks for them at each call. They are those of the first class file, whatever a redefinition says.
    modifiers: OnceLock<u16>,
    pub(crate) members: OnceLock<Members>,
    pub(crate) tables: Tables,
    pub(crate) mirror: &'static Root,
    /// The constant pool of each version that may be in use, with the current one last.
    /// The original has the names of the class and its members, so it stays to the end.
    pub(crate) versions: Mutex<Vec<MetadataBox<Pool>>>,
    /// Owns the class's name, unless that points into the class file, and what redefinitions have added.
    pub(super) arena: Arena,
    pub(crate) array: OnceLock<&'static Class>,
    pub(crate) nest_host: OnceLock<&'static Class>,
    /// What the class holds in the heap, besides its mirror.
    pub(crate) owned: Mutex<Vec<&'static Root>>,
    pub(crate) protection_domain: OnceLock<&'static Root>,
    pub(crate) signers: OnceLock<&'static Root>,
    /// The id of the thread that is running the static initialiser.
    pub(crate) initialiser: AtomicU64,
    /// What the static initialiser threw, as later attempts report it.
    pub(crate) failure: OnceLock<&'static Root>,
    /// The last full collection that reached the class.
    pub(crate) reached_in: AtomicU32,
    liveness: AtomicU8,
    /// How many [`Retained`](crate::model::Retained) there are.
    pub(super) retainers: AtomicU32,
}

impl Drop for Class {
    fn drop(&mut self) {
        self.mirror.free();
        self.owned.get_mut().drain(..).for_each(Root::free);
    }
}

/// The offsets of the fields that compiled code reads.
impl Class {
    pub(crate) const COMPONENT: usize = offset_of!(Self, info.component);
    pub(crate) const DISPLAY: usize = offset_of!(Self, display);
    pub(crate) const DISPLAY_INDEX: usize = offset_of!(Self, display_index);
    pub(crate) const HAS_FINALIZER: usize = offset_of!(Self, info.has_finalizer);
    pub(crate) const MIRROR: usize = offset_of!(Self, mirror);
}

static NEXT_ID: AtomicU32 = AtomicU32::new(1);
static NEXT_ARRAY_ID: AtomicU32 = AtomicU32::new(1 << 31);

/// Every superinterface of a class with these direct supertypes. It ends even if the interfaces form a circle.
fn interfaces_above(
    superclass: Option<&Class>,
    direct: &[&'static Class],
) -> Box<[&'static Class]> {
    let mut all = superclass.map_or(Vec::new(), |parent| parent.all_interfaces().to_vec());
    let mut pending: Vec<_> = direct.iter().rev().copied().collect();
    while let Some(interface) = pending.pop() {
        if !all.contains(&interface) {
            all.push(interface);
            pending.extend(interface.interfaces().iter().rev());
        }
    }
    all.into()
}

impl Class {
    pub(crate) fn new(info: ClassInfo, arena: Arena) -> &'static Class {
        let all_interfaces = interfaces_above(info.superclass, info.interfaces.get());
        let is_by_depth =
            !info.access.is_interface() && info.shape != Shape::Array(Kind::Reference);
        let depth = info.superclass.map_or(0, |parent| parent.superclass_chain().count());
        let inherited = |index: usize| {
            info.superclass.map_or(0, |parent| parent.display[index].load(Ordering::Relaxed))
        };
        let liveness = if info.file.is_some() { Liveness::Defining } else { Liveness::Loaded };
        let next_id = if info.component.is_some() { &NEXT_ARRAY_ID } else { &NEXT_ID };
        let class = table::add(Class {
            id: ClassId(next_id.fetch_add(1, Ordering::Relaxed)),
            instance_size: AtomicU32::new(info.storage.get().instance_size() as u32),
            element_shift: info
                .component
                .map_or(0, |component| layout::size_of_kind(component.kind()).ilog2() as u8),
            display_index: if is_by_depth { depth.min(DISPLAY) } else { DISPLAY } as u8,
            display: std::array::from_fn(|index| AtomicU32::new(inherited(index))),
            tables: Tables::new(&all_interfaces),
            interfaces_by_hash: hash_interfaces(&all_interfaces).map(AtomicU32::new),
            all_interfaces: all_interfaces.into(),
            state: AtomicU8::new(if info.file.is_some() {
                ClassState::Loaded
            } else {
                ClassState::Initialised
            } as u8),
            info,
            modifiers: OnceLock::new(),
            members: OnceLock::new(),
            mirror: Root::empty(Strength::ClassOwned),
            versions: Mutex::default(),
            arena,
            array: OnceLock::new(),
            nest_host: OnceLock::new(),
            owned: Mutex::default(),
            protection_domain: OnceLock::new(),
            signers: OnceLock::new(),
            initialiser: AtomicU64::new(0),
            failure: OnceLock::new(),
            reached_in: AtomicU32::new(0),
            liveness: AtomicU8::new(liveness as u8),
            retainers: AtomicU32::new(0),
        });
        if let Some(own) = class.display.get(class.display_index as usize) {
            own.store(class.header_word(), Ordering::Relaxed);
        }
        class
    }

    /// Follows a change to the direct interfaces of this class or a supertype. The superclass has done so already.
    pub(crate) fn derive_interfaces(&self) {
        let all = interfaces_above(self.superclass(), self.interfaces());
        if *all != *self.all_interfaces() {
            for (word, hashed) in self.interfaces_by_hash.iter().zip(hash_interfaces(&all)) {
                word.store(hashed, Ordering::Relaxed);
            }
            self.all_interfaces.replace(&self.arena, all);
        }
    }

    /// The instances and the mirror must have been grown to fit.
    pub(super) fn set_layout(&self, layout: FieldLayout) {
        self.instance_size.store(layout.instance_size() as u32, Ordering::Relaxed);
        self.info.storage.replace(&self.arena, layout);
    }

    /// The id, which no other class ever has.
    pub fn id(&self) -> ClassId {
        self.id
    }

    /// The name as in class files: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x…`.
    pub fn name(&self) -> &'static str {
        self.info.name
    }

    /// The package in class-file form, which is empty for the unnamed package.
    pub fn package(&self) -> &'static str {
        let element = self.element_type();
        match element.shape() {
            Shape::Primitive(_) => "java/lang",
            _ => {
                let name = element.name();
                &name[..memchr::memrchr(b'/', name.as_bytes()).unwrap_or(0)]
            }
        }
    }

    /// Whether the two are in one run-time package (JVMS 5.3).
    pub(crate) fn is_in_package_of(&self, other: &Class) -> bool {
        self.loader() == other.loader() && self.package() == other.package()
    }

    /// The flags at the head of the class file.
    pub fn access(&self) -> Access {
        self.info.access
    }

    /// The flags as `Class.getModifiers` gives them: for a member class, those of its declaration.
    pub fn modifiers(&self) -> u16 {
        const VISIBILITY: u16 = 0x7;
        const ABSTRACT_FINAL: u16 = 0x410;
        const NOT_SUPER: u16 = 0x7FDF;
        if self.is_array() {
            return self.element_type().modifiers() & VISIBILITY | ABSTRACT_FINAL;
        }
        *self.modifiers.get_or_init(|| {
            let declared = self.info.file.and_then(|file| {
                let mut entries = file.inner_classes.iter();
                entries.find(|entry| file.pool.class_name(entry.inner) == Some(file.name()))
            });
            declared.map_or(self.access(), |entry| entry.access).bits() & NOT_SUPER
        })
    }

    /// What the class's instances are like.
    #[inline(always)]
    pub fn shape(&self) -> Shape {
        self.info.shape
    }

    /// The kind of a value of this type.
    pub fn kind(&self) -> Kind {
        match self.shape() {
            Shape::Primitive(kind) => kind,
            _ => Kind::Reference,
        }
    }

    /// The defining loader.
    pub fn loader(&self) -> &'static Loader {
        self.info.loader
    }

    /// As in the class file, so that of an interface or an array is `Object`.
    pub fn superclass(&self) -> Option<&'static Class> {
        self.info.superclass
    }

    /// This class and then its superclasses.
    pub fn superclass_chain(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> &[&'static Class] {
        self.info.interfaces.get()
    }

    /// Every superinterface, direct or inherited, once each.
    pub fn all_interfaces(&self) -> &[&'static Class] {
        self.all_interfaces.get()
    }

    /// The component type, if this is an array class: `int[]` for `int[][]`.
    #[inline(always)]
    pub fn component(&self) -> Option<&'static Class> {
        self.info.component
    }

    /// The class with all array dimensions taken off.
    pub fn element_type(&self) -> &Class {
        self.component().map_or(self, Class::element_type)
    }

    /// How many dimensions an array class has, and zero for any other.
    pub fn dimensions(&self) -> usize {
        std::iter::successors(self.component(), |each| each.component()).count()
    }

    /// The array class of this class, if it has been made and has its mirror.
    pub fn existing_array(&self) -> Option<&'static Class> {
        self.array.get().copied().filter(|array| array.mirror.address() != 0)
    }

    /// The class file as last defined or redefined. Arrays and primitives have none.
    pub fn file(&self) -> Option<&'static ClassFile<'static>> {
        self.pool().map(Pool::file).or(self.info.file)
    }

    /// The current version's constant pool. It stays valid until the calling thread's handle scope ends.
    pub(crate) fn pool(&self) -> Option<&'static Pool> {
        self.versions.lock().last().map(|pool| pool.lend()).inspect(|pool| pool.keep_for_reader())
    }

    /// The file name in the `SourceFile` attribute, if there is one.
    pub fn source_file(&self) -> Option<&'static str> {
        self.file().and_then(|file| file.pool.utf8(file.source_file?))
    }

    /// The `Signature` attribute, if there is one (JVMS 4.7.9).
    pub fn generic_signature(&self) -> Option<&'static str> {
        self.file().and_then(|file| file.pool.utf8(file.signature?))
    }

    /// Whether this is an array class.
    #[inline(always)]
    pub fn is_array(&self) -> bool {
        matches!(self.shape(), Shape::Array(_))
    }

    /// Whether this is a primitive type or `void`.
    pub fn is_primitive(&self) -> bool {
        matches!(self.shape(), Shape::Primitive(_))
    }

    /// Whether this is an interface, which includes annotation types.
    #[inline(always)]
    pub fn is_interface(&self) -> bool {
        self.access().is_interface()
    }

    /// Whether this is a hidden class, which no loader can find by name.
    pub fn is_hidden(&self) -> bool {
        self.info.is_hidden
    }

    /// Whether the collector has unloaded the class, which a [`Retained`](super::Retained) one can outlast.
    pub fn is_unloaded(&self) -> bool {
        self.liveness() == Liveness::Unloaded
    }

    pub(crate) fn liveness(&self) -> Liveness {
        self.liveness.load(Ordering::Acquire).into()
    }

    pub(crate) fn set_liveness(&self, liveness: Liveness) {
        self.liveness.store(liveness as u8, Ordering::Release);
    }

    #[inline(always)]
    pub(crate) fn is_class_loader(&self) -> bool {
        self.info.is_class_loader
    }

    /// Whether `new` may make one.
    pub fn is_instantiable(&self) -> bool {
        matches!(self.shape(), Shape::Instance | Shape::Reference(_))
            && !self.access().is_abstract()
            && !self.is_interface()
    }

    pub(crate) fn has_finalizer(&self) -> bool {
        self.info.has_finalizer
    }

    /// Whether this is the boot loader's class of that name.
    pub fn is_boot_class(&self, name: &str) -> bool {
        self.name() == name && self.loader().is_boot()
    }

    /// How far the class's linking and initialisation have come.
    #[inline]
    pub fn state(&self) -> ClassState {
        self.state.load(Ordering::Acquire).into()
    }

    pub(crate) fn advance(&self, from: ClassState, to: ClassState) -> bool {
        self.state
            .compare_exchange(from as u8, to as u8, Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
    }

    /// Whether initialisation has completed. If so, the caller sees all that the initialiser wrote.
    #[inline]
    pub fn is_initialised(&self) -> bool {
        self.state.load(Ordering::Acquire) == ClassState::Initialised as u8
    }

    /// Whether reflection has generated the class, to call one method.
    pub(crate) fn is_reflection_accessor(&'static self) -> bool {
        self.superclass_chain().any(|it| it.is_boot_class("jdk/internal/reflect/MagicAccessorImpl"))
    }

    pub(crate) fn mirror_root(&self) -> &'static Root {
        self.mirror
    }

    /// How object headers name this class.
    #[inline(always)]
    pub(crate) fn header_word(&self) -> u32 {
        std::ptr::from_ref(self) as usize as u32
    }

    #[inline(always)]
    pub(crate) fn instance_size(&self) -> usize {
        self.instance_size.load(Ordering::Relaxed) as usize
    }

    #[inline(always)]
    pub(crate) fn element_size(&self) -> usize {
        1 << self.element_shift
    }

    #[inline(always)]
    pub(crate) fn array_size(&self, length: usize) -> usize {
        (layout::ELEMENTS + (length << self.element_shift) + layout::ALIGNMENT - 1)
            & !(layout::ALIGNMENT - 1)
    }

    pub(crate) fn mirror_size(&self) -> usize {
        self.info.storage.get().mirror_size()
    }

    #[inline(always)]
    pub(crate) fn reference_offsets(&self) -> &[u32] {
        &self.info.storage.get().references
    }

    pub(crate) fn static_reference_offsets(&self) -> &[u32] {
        &self.info.storage.get().static_references
    }
}

/// Metadata is compared and hashed by identity.
macro_rules! by_identity {
    ($($type:ty),*) => {$(
        impl PartialEq for $type {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $type {}

        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }
    )*};
}

by_identity!(Class, Pool, Field, Method, crate::model::Body, Loader, crate::model::modules::Module);

impl fmt::Debug for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
