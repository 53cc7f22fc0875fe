//! Fields, and where they lie: in instances, or for static ones in the class's mirror.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use fathom_classfile::{Access, ClassFile, FieldInfo, Kind};

use super::assumption::Assumption;
use super::class::FieldLayout;
use super::layout::size_of_kind;
use super::{Class, known, layout};
use crate::model::Staticness;

/// A static or instance field of a loaded class.
pub struct Field {
    pub(crate) class: &'static Class,
    plan: FieldPlan,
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
        Self { class, plan, watchers: AtomicU32::new(0), is_never_rewritten: Assumption::default() }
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

    /// The access flags (JVMS 4.5).
    pub fn access(&self) -> Access {
        self.plan.access
    }

    /// Whether the field is static, and so lies in its class's mirror.
    pub fn is_static(&self) -> bool {
        self.access().is_static()
    }

    /// The kind of value that the field holds.
    pub fn kind(&self) -> Kind {
        self.plan.kind
    }

    /// The field's place in [`Class::fields`].
    pub fn index(&self) -> usize {
        self.plan.index.into()
    }

    /// The class file's entry, with the file whose pool it refers to.
    pub fn info(&self) -> Option<(&'static FieldInfo<'static>, &'static ClassFile<'static>)> {
        let file = self.class.file()?;
        Some((file.fields.get(self.index())?, file))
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

    let inherited = superclass.map(|parent| &parent.info.storage);
    let fields_end = pack(
        &mut plans,
        Staticness::Instance,
        inherited.map_or(layout::FIELDS as u32, |storage| storage.fields_end),
    );
    let statics_end = pack(&mut plans, Staticness::Static, layout::STATICS as u32);
    let references = |wanted| {
        let is_wanted = move |plan: &&FieldPlan| {
            plan.kind == Kind::Reference && Staticness::of(plan.access) == wanted
        };
        plans.iter().filter(is_wanted).map(|plan| plan.offset)
    };
    let inherited_references =
        inherited.into_iter().flat_map(|storage| storage.references.iter().copied());
    let storage = FieldLayout {
        fields_end,
        references: inherited_references.chain(references(Staticness::Instance)).collect(),
        statics_end,
        static_references: references(Staticness::Static).collect(),
    };
    (plans, storage)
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
