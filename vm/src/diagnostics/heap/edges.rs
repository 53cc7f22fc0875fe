//! What one object keeps alive: through its fields, and through the metadata that it stands for.

use crate::heap::Obj;
use crate::model::{Class, Field, Loader, ReferenceKind, Shape, known, layout};
use crate::threads::Thread;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// A field or an element, by its offset.
    Offset(usize),
    /// The referent of a `java.lang.ref.Reference`.
    Referent(ReferenceKind),
    /// From an object to its class.
    Class,
    /// From a class to one that it needs.
    Supertype,
    /// From a class to a resolved constant, a call site or its protection domain.
    Constant,
    /// From a loader to a class that it has defined or been asked for.
    Loaded,
}

impl Edge {
    pub fn is_strong(self) -> bool {
        !matches!(self, Self::Referent(_))
    }

    /// Whether the referent stays for as long as memory is not short.
    pub fn retains(self) -> bool {
        self.is_strong() || self == Self::Referent(ReferenceKind::Soft)
    }

    /// Such as `.next`, `static cache`, `[3]` or `<class>`.
    pub fn describe(self, holder: Obj) -> String {
        match self {
            Self::Offset(offset) if holder.class().is_array() => {
                format!("[{}]", (offset - layout::ELEMENTS) / layout::REFERENCE_SIZE)
            }
            Self::Offset(offset) => match Field::at_offset(holder, offset) {
                Some(field) if field.is_static() => format!("static {}", field.name()),
                Some(field) => format!(".{}", field.name()),
                None => "<removed field>".into(),
            },
            Self::Referent(kind) => format!("<{} referent>", format!("{kind:?}").to_lowercase()),
            Self::Class => "<class>".into(),
            Self::Supertype => "<supertype>".into(),
            Self::Constant => "<constant>".into(),
            Self::Loaded => "<loaded class>".into(),
        }
    }
}

/// Calls `visit` for each edge. Those to the boot loader's ordinary classes, which are roots, are left out.
pub fn each_edge<'t>(thread: &'t Thread, object: Obj<'t>, mut visit: impl FnMut(Edge, Obj<'t>)) {
    let class = object.class();
    let referent = match class.shape() {
        Shape::Reference(kind) => Some((known::REFERENCE_REFERENT.offset_in(class), kind)),
        _ => None,
    };
    object.each_reference(|offset, target| match referent {
        Some((at, kind)) if at == offset => visit(Edge::Referent(kind), target),
        _ => visit(Edge::Offset(offset), target),
    });
    let mut visit_class = |edge, class: &Class| {
        let may_be_unloaded = !class.loader().is_boot() || class.element_type().is_hidden();
        if may_be_unloaded && let Some(mirror) = class.mirror_root().get(thread) {
            visit(edge, mirror);
        }
    };
    visit_class(Edge::Class, class);
    if let Some(loader) = class.is_class_loader().then(|| Loader::existing(object)).flatten() {
        let hidden = loader.strong_hidden.lock().clone();
        let classes = loader.visible_classes().into_iter().chain(hidden);
        classes.for_each(|loaded| visit_class(Edge::Loaded, loaded));
    }
    let Some(mirrored) = object.as_class() else { return };
    let interfaces = mirrored.interfaces().iter().copied();
    let supertypes = mirrored.superclass().into_iter().chain(interfaces);
    supertypes.for_each(|supertype| visit_class(Edge::Supertype, supertype));
    constants(thread, mirrored).into_iter().for_each(|constant| visit(Edge::Constant, constant));
}

/// The objects that a class holds outside its fields.
pub fn constants<'t>(thread: &'t Thread, class: &Class) -> Vec<Obj<'t>> {
    let mut roots = class.owned.lock().clone();
    if let Some(version) = class.versions.lock().last() {
        roots.extend(version.owned.lock().iter());
    }
    roots.into_iter().filter_map(|root| root.get(thread)).collect()
}
