//! Following references through the heap, for both generations of JVMTI's heap functions.

use std::ops::ControlFlow;
use std::rc::Rc;

use fathom_vm::tool::native::{self, Content, Node, RootKind};
use fathom_vm::tool::{Class, ClassId, Field, Handle, Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A `jvmtiHeapReferenceKind` between two objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Class = 1,
    Field = 2,
    Element = 3,
    Loader = 4,
    Signers = 5,
    ProtectionDomain = 6,
    Interface = 7,
    StaticField = 8,
    Constant = 9,
    Superclass = 10,
}

#[derive(Clone, Copy)]
pub enum Edge<'t> {
    Root(RootKind<'t>),
    /// The index is that of a field, an element or a constant.
    From {
        referrer: Node<'t>,
        link: Link,
        index: Option<usize>,
    },
}

/// `Break` ends the walk.
pub type Flow<T = ()> = ControlFlow<(), T>;

pub trait Visitor {
    /// Returns whether to follow the references of `target`.
    fn on_edge(&mut self, edge: Edge, target: Node) -> Flow<bool>;

    fn on_object(&mut self, _object: Node, _fields: &mut Fields) -> Flow {
        Flow::Continue(())
    }
}

/// Numbers fields as JVMTI does: after those of all interfaces, from `Object` down.
#[derive(Default)]
pub struct Fields(FxHashMap<ClassId, Rc<[(usize, &'static Field)]>>);

impl Fields {
    fn of(&mut self, class: &'static Class) -> Rc<[(usize, &'static Field)]> {
        let number = || {
            let first = class.all_interfaces().iter().map(|each| each.fields().len()).sum();
            let lineage: Vec<_> = class.superclass_chain().collect();
            (first..).zip(lineage.into_iter().rev().flat_map(Class::fields)).collect()
        };
        self.0.entry(class.id()).or_insert_with(number).clone()
    }

    /// An instance's fields, or the static fields of a class's `java.lang.Class`.
    fn contents<'t>(&mut self, object: Node<'t>) -> Vec<(Link, usize, Content<'t>)> {
        let link = if object.as_class().is_some() { Link::StaticField } else { Link::Field };
        let fields = self.of(object.as_class().unwrap_or(object.class()));
        let wanted =
            fields.iter().filter(|(_, field)| field.is_static() == (link == Link::StaticField));
        wanted.filter_map(|&(index, field)| Some((link, index, object.field(field)?))).collect()
    }

    pub fn primitives<'t>(&mut self, object: Node<'t>) -> Vec<(Link, usize, Value<'t>)> {
        let primitive = |(link, index, content)| match content {
            Content::Primitive(value) => Some((link, index, value)),
            Content::Reference(_) => None,
        };
        self.contents(object).into_iter().filter_map(primitive).collect()
    }

    fn references<'t>(&mut self, object: Node<'t>) -> Vec<(Link, Option<usize>, Node<'t>)> {
        let mut found = Vec::new();
        let mut add = |link, index, target: Option<_>| {
            found.extend(target.map(|target| (link, index, target)))
        };
        match object.as_class() {
            None => add(Link::Class, None, object.mirror_of(object.class())),
            Some(class) => {
                let parent = class.superclass().filter(|parent| parent.superclass().is_some());
                add(Link::Superclass, None, parent.and_then(|parent| object.mirror_of(parent)));
                let links = [Link::Loader, Link::Signers, Link::ProtectionDomain];
                links
                    .into_iter()
                    .zip(object.class_references())
                    .for_each(|(link, target)| add(link, None, target));
                for (index, target) in object.constants() {
                    add(Link::Constant, Some(index), Some(target));
                }
                class
                    .interfaces()
                    .iter()
                    .for_each(|each| add(Link::Interface, None, object.mirror_of(each)));
            }
        }
        for (link, index, content) in self.contents(object) {
            if let Content::Reference(target) = content {
                add(link, Some(index), target);
            }
        }
        object.elements().for_each(|(index, target)| add(Link::Element, Some(index), Some(target)));
        found
    }
}

/// Walks from an object, or else from the roots, with the world stopped.
pub fn follow(thread: &mut Thread, start: Option<Handle>, visitor: &mut impl Visitor) {
    let _ = native::with_roots(thread, |thread, roots| -> Flow {
        let mut seen = FxHashSet::default();
        let mut fields = Fields::default();
        let mut pending: Vec<_> = start.map(|start| Node::of(thread, start)).into_iter().collect();
        for (kind, target) in roots.into_iter().filter(|_| start.is_none()) {
            pending.extend(visitor.on_edge(Edge::Root(kind), target)?.then_some(target));
        }
        while let Some(referrer) = pending.pop() {
            if !seen.insert(referrer.address()) {
                continue;
            }
            for (link, index, target) in fields.references(referrer) {
                let goes_on = visitor.on_edge(Edge::From { referrer, link, index }, target)?;
                pending.extend((goes_on && !seen.contains(&target.address())).then_some(target));
            }
            visitor.on_object(referrer, &mut fields)?;
        }
        Flow::Continue(())
    });
}

/// Shows `visit` every object, until it breaks.
pub fn each_object(thread: &mut Thread, mut visit: impl FnMut(Node) -> Flow) {
    let mut goes_on = true;
    native::each_node(thread, |object| goes_on = goes_on && visit(object).is_continue());
}
