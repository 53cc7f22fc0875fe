//! Fields, and where they lie: in instances, or for static ones in the class's mirror.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, Ordering};

use fathom_classfile::{Access, ClassFile, FieldInfo, Kind};
use rustc_hash::FxHashMap;

use super::assumption::Assumption;
use super::class::FieldLayout;
use super::epoch::{Epoch, Lifetime};
use super::layout::size_of_kind;
use super::{Class, known, layout, table};
use crate::model::Staticness;

/// A static or instance field of a loaded class.
pub struct Field {
    pub(crate) class: &'static Class,
    plan: FieldPlan,
    /// That of the current version.
    access: AtomicU16,
    pub(super) lifetime: Lifetime,
    lacks_initial_value: AtomicBool,
    /// How many tools watch this field. Indirect accesses consult it.
    pub(crate) watchers: AtomicU32,
    /// The assumption that this final field is not written again after its initialisation.
    pub(crate) is_never_rewritten: Assumption,
}

/// A field before its class exists.
#[derive(Clone, Copy)]
pub(crate) struct FieldPlan {
    name: &'static str,
    descriptor: &'static str,
    access: Access,
    kind: Kind,
    index: u16,
    offset: u32,
}

impl Field {
    pub(crate) fn new(class: &'static Class, plan: FieldPlan) -> Self {
        Self {
            class,
            plan,
            access: AtomicU16::new(plan.access.bits()),
            lifetime: Lifetime::starting(Epoch::FIRST),
            lacks_initial_value: AtomicBool::new(false),
            watchers: AtomicU32::new(0),
            is_never_rewritten: Assumption::default(),
        }
    }

    /// The declaring class.
    pub fn class(&self) -> &'static Class {
        self.class
    }

    /// The simple name, without that of the class.
    pub fn name(&self) -> &'static str {
        self.plan.name
    }

    /// The type as a descriptor, such as `I` or `Ljava/lang/String;`.
    pub fn descriptor(&self) -> &'static str {
        self.plan.descriptor
    }

    /// The access flags (JVMS 4.5). Redefinition can change all but `static`.
    pub fn access(&self) -> Access {
        Access::from_bits_retain(self.access.load(Ordering::Relaxed))
    }

    /// The caller has invalidated all compiled code that uses the field.
    pub(super) fn set_access(&self, access: Access) {
        if self.access.swap(access.bits(), Ordering::Relaxed) != access.bits() {
            // Old code may write a field that has become final.
            self.is_never_rewritten.settle();
        }
    }

    /// Whether it is a static field that a redefinition has added, and has not finished initialising.
    pub(crate) fn lacks_initial_value(&self) -> bool {
        self.lacks_initial_value.load(Ordering::Acquire)
    }

    pub(crate) fn set_lacks_initial_value(&self, lacks: bool) {
        self.lacks_initial_value.store(lacks, Ordering::Release);
    }

    /// Whether the field is static, and so lies in its class's mirror.
    pub fn is_static(&self) -> bool {
        self.plan.access.is_static()
    }

    /// The kind of value that the field holds.
    pub fn kind(&self) -> Kind {
        self.plan.kind
    }

    /// The field's number for [`Class::field_at`]. Until a redefinition changes the fields, it is also its place in
    /// [`Class::fields`].
    pub fn index(&self) -> usize {
        self.plan.index.into()
    }

    /// The class file's entry, with the file whose pool it refers to. A field that has been removed has none.
    pub fn info(&self) -> Option<(&'static FieldInfo<'static>, &'static ClassFile<'static>)> {
        let file = self.class.file()?;
        let declared = self.class.fields();
        let usual = Some(self.index()).filter(|&place| declared.get(place) == Some(self));
        let place = usual.or_else(|| declared.iter().position(|field| field == self))?;
        Some((file.fields.get(place)?, file))
    }

    /// The `Signature` attribute, if there is one (JVMS 4.7.9).
    pub fn generic_signature(&self) -> Option<&'static str> {
        self.info().and_then(|(info, file)| file.pool.utf8(info.signature?))
    }

    /// Whether not even reflection may change the field.
    pub(crate) fn is_trusted_final(&self) -> bool {
        let is_of_record = || {
            self.class.superclass().is_some_and(|parent| parent.is_boot_class("java/lang/Record"))
        };
        self.access().is_final() && (self.is_static() || self.class.is_hidden() || is_of_record())
    }

    /// Whether the compiler may fold the field's value. That covers trusted finals, and also the finals of `String` and
    /// `java.lang.invoke`, except in the classes whose finals the VM reassigns.
    pub(crate) fn is_constant(&self) -> bool {
        let class = self.class;
        let is_reassigned = class.is_boot_class("java/lang/System")
            || class.is_boot_class("java/lang/invoke/CallSite");
        let is_promised = || {
            class.loader().is_boot()
                && (class.package() == "java/lang/invoke" || class.name() == "java/lang/String")
        };
        !is_reassigned && (self.is_trusted_final() || self.access().is_final() && is_promised())
    }

    /// Whether the JDK promises that the field, and the elements of its array, are set at most once.
    pub(crate) fn is_stable(&self) -> bool {
        let is_marked = |(info, file): (&FieldInfo, &ClassFile)| {
            info.has_annotation(&file.pool, "Ljdk/internal/vm/annotation/Stable;")
        };
        self.class.loader().is_boot() && self.info().is_some_and(is_marked)
    }

    pub(crate) fn offset(&self) -> usize {
        self.plan.offset as usize
    }

    pub(crate) fn size(&self) -> usize {
        size_of_kind(self.kind())
    }

    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.watchers.load(Ordering::Relaxed) != 0
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.class.java_name(), self.name())
    }
}

/// Something that names a field of an object.
pub(crate) trait FieldRef {
    fn field_in(&self, class: &'static Class) -> &Field;
}

impl FieldRef for Field {
    #[inline]
    fn field_in(&self, _: &'static Class) -> &Field {
        self
    }
}

/// Places the declared fields, and those that the VM adds to the boot loader's classes.
pub(crate) fn lay_out(
    file: &'static ClassFile<'static>,
    superclass: Option<&Class>,
    is_boot: bool,
) -> (Vec<FieldPlan>, FieldLayout) {
    const PRIVATE: Access = Access::PRIVATE;
    let text = |index| file.pool.utf8(index).unwrap_or_default();
    let declared =
        file.fields.iter().map(|info| (text(info.name), text(info.descriptor), info.access));
    let added = known::INJECTED.iter().filter(|field| is_boot && field.0 == file.name());
    let mut plans: Vec<_> = declared
        .chain(added.map(|&(_, name, descriptor)| (name, descriptor, PRIVATE)))
        .zip(0..)
        .map(|((name, descriptor, access), index)| FieldPlan {
            name,
            descriptor,
            access,
            kind: Kind::of(descriptor),
            index,
            offset: 0,
        })
        .collect();

    let inherited = superclass.map(|parent| parent.info.storage.get());
    let fields_end = pack(
        &mut plans,
        Staticness::Instance,
        inherited.map_or(layout::FIELDS as u32, |storage| storage.fields_end),
    );
    let statics_end = pack(&mut plans, Staticness::Static, layout::STATICS as u32);
    let inherited_references =
        inherited.into_iter().flat_map(|storage| storage.references.iter().copied());
    let storage = FieldLayout {
        fields_end,
        references: inherited_references.chain(references(&plans, Staticness::Instance)).collect(),
        statics_end,
        static_references: references(&plans, Staticness::Static).collect(),
    };
    (plans, storage)
}

fn references(plans: &[FieldPlan], wanted: Staticness) -> impl Iterator<Item = u32> {
    let is_wanted = move |plan: &&FieldPlan| {
        plan.kind == Kind::Reference && Staticness::of(plan.access) == wanted
    };
    plans.iter().filter(is_wanted).map(|plan| plan.offset)
}

/// The layouts that classes are to have once a redefinition has added fields. The world is stopped while it exists.
///
/// No field moves. A new instance field goes past the end of the largest subclass, where all of them have room.
#[derive(Default)]
pub(crate) struct Layouts(FxHashMap<&'static Class, FieldLayout>);

impl Layouts {
    /// `None` if the class keeps its layout.
    pub fn of(&self, class: &'static Class) -> Option<&FieldLayout> {
        self.0.get(class)
    }

    fn planned(&mut self, class: &'static Class) -> &mut FieldLayout {
        self.0.entry(class).or_insert_with(|| class.info.storage.get().clone())
    }

    /// Makes and places fields that `class` does not have yet.
    pub fn add_fields<'f>(
        &mut self,
        class: &'static Class,
        file: &ClassFile,
        infos: impl Iterator<Item = &'f FieldInfo<'static>>,
    ) -> Vec<&'static Field> {
        // The fields may outlive the class file.
        let text = |index| class.arena.keep(file.pool.utf8(index).unwrap_or_default().to_owned());
        let plan = |(info, index): (&FieldInfo, usize)| {
            let descriptor = text(info.descriptor);
            let kind = Kind::of(descriptor);
            let index = index as u16;
            FieldPlan {
                name: text(info.name),
                descriptor,
                access: info.access,
                kind,
                index,
                offset: 0,
            }
        };
        let mut plans: Vec<_> = infos.zip(class.all_fields().len()..).map(plan).collect();
        let extend = |offsets: &mut Box<[u32]>, plans: &[FieldPlan], wanted| {
            *offsets = offsets.iter().copied().chain(references(plans, wanted)).collect();
        };
        if plans.iter().any(|plan| plan.access.is_static()) {
            let own = self.planned(class);
            own.statics_end = pack(&mut plans, Staticness::Static, own.statics_end);
            extend(&mut own.static_references, &plans, Staticness::Static);
        }
        if plans.iter().any(|plan| !plan.access.is_static()) {
            let mut subclasses = table::every_class();
            subclasses.retain(|other| other.is_subtype_of(class));
            let start = subclasses.iter().map(|&other| self.planned(other).fields_end).max();
            let end = pack(&mut plans, Staticness::Instance, start.expect("it is its own subtype"));
            for subclass in subclasses {
                let layout = self.planned(subclass);
                layout.fields_end = end;
                extend(&mut layout.references, &plans, Staticness::Instance);
            }
        }
        let lifetime = || Lifetime::starting(Epoch::now());
        let make =
            |plan| class.arena.keep(Field { lifetime: lifetime(), ..Field::new(class, plan) });
        plans.into_iter().map(make).collect()
    }

    /// The objects must have been grown to fit.
    pub fn apply(self) {
        self.0.into_iter().for_each(|(class, layout)| class.set_layout(layout));
    }
}

/// Places the largest fields first, and smaller ones in the gap that aligning those leaves.
fn pack(plans: &mut [FieldPlan], wanted: Staticness, start: u32) -> u32 {
    let mut end = start;
    let mut gap = 0_u32..0;
    for size in [8, 4, 2, 1] {
        let is_next = |plan: &&mut FieldPlan| {
            Staticness::of(plan.access) == wanted && size_of_kind(plan.kind) as u32 == size
        };
        for plan in plans.iter_mut().filter(is_next) {
            if gap.end >= gap.start + size {
                gap.end -= size;
                plan.offset = gap.end;
                continue;
            }
            plan.offset = end.next_multiple_of(size);
            if plan.offset > end {
                gap = end..plan.offset;
            }
            end = plan.offset + size;
        }
    }
    end
}
