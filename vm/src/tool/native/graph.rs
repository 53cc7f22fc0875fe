//! The heap as a graph, for walks that are too long for handles.

use std::ffi::c_void;

use fathom_classfile::Kind;

use crate::heap::{Handle, Obj, Reach, Value};
use crate::model::pool::Resolved;
use crate::model::{Class, Field, Root, Shape, Strength, Weak, known};
use crate::runtime::strings;
use crate::stack::Location;
use crate::threads::{Stopped, Thread};
use crate::{heap, model, threads};

/// An object, until the thread may next reach a safepoint.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    thread: &'t Thread,
    object: Obj<'t>,
}

pub enum Content<'t> {
    Reference(Option<Node<'t>>),
    Primitive(Value),
}

/// Why an object is alive. A thread is given as its object and the id that Java code sees.
#[derive(Clone, Copy)]
pub enum RootKind<'t> {
    Global,
    BootClass,
    Thread,
    Monitor,
    Local {
        thread: (Node<'t>, i64),
        depth: usize,
        location: Location,
        slot: usize,
    },
    /// What C code or the VM holds on a thread.
    NativeLocal {
        thread: (Node<'t>, i64),
        top: Option<Location>,
    },
    Other,
}

impl<'t> Node<'t> {
    pub fn of(thread: &'t Thread, object: Handle) -> Self {
        Self { thread, object: object.get(thread) }
    }

    fn other(self, object: Option<Obj<'t>>) -> Option<Self> {
        Some(Self { object: object?, ..self })
    }

    /// Tells nodes apart during one walk.
    pub fn address(self) -> usize {
        self.object.address()
    }

    pub fn identity_hash(self) -> u32 {
        self.object.identity_hash(self.thread)
    }

    /// The identity hash, if anything has asked for it.
    pub fn assigned_hash(self) -> Option<u32> {
        Some(self.object.assigned_hash()).filter(|&hash| hash != 0)
    }

    pub fn downgrade(self) -> Weak {
        Weak::of(self.object)
    }

    pub fn is(self, weak: &Weak) -> bool {
        weak.get(self.thread) == Some(self.object)
    }

    pub fn class(self) -> &'static Class {
        self.object.class()
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn as_class(self) -> Option<&'static Class> {
        self.object.as_class()
    }

    /// In bytes.
    pub fn size(self) -> usize {
        self.object.size()
    }

    pub fn array_length(self) -> Option<usize> {
        self.class().is_array().then(|| self.object.length())
    }

    pub fn mirror_of(self, class: &Class) -> Option<Self> {
        self.other(class.mirror_root().get(self.thread))
    }

    /// The loader, signers and protection domain of a `java.lang.Class`.
    pub fn class_belongings(self) -> [Option<Self>; 3] {
        let Some(class) = self.as_class() else { return [None; 3] };
        let held = |root: Option<&&Root>| root.and_then(|root| root.get(self.thread));
        let loader = self.object.get_ref(&known::CLASS_LOADER);
        [loader, held(class.signers.get()), held(class.protection_domain.get())]
            .map(|object| self.other(object))
    }

    /// The classes, strings and other objects that a `java.lang.Class`'s constants have resolved to,
    /// with their indices.
    pub fn constants(self) -> Vec<(usize, Self)> {
        let Some(pool) = self.as_class().and_then(Class::pool) else {
            return Vec::new();
        };
        let resolved = |index: usize| match pool.peek(index as u16)? {
            Resolved::Class(class) => self.mirror_of(class),
            Resolved::Object(root) => self.other(root.get(self.thread)),
            _ => None,
        };
        (1..pool.file().pool.len()).filter_map(|index| Some((index, resolved(index)?))).collect()
    }

    /// A static field is found in its class's `java.lang.Class`.
    pub fn field(self, field: &Field) -> Option<Content<'t>> {
        field.is_in(self.object).then(|| match field.kind() {
            Kind::Reference => Content::Reference(self.other(self.object.get_ref(field))),
            _ => Content::Primitive(Value::of_field(self.thread, self.object, field)),
        })
    }

    /// A primitive as the bits of a `jvalue`.
    pub fn bits_of(self, value: Value) -> u64 {
        super::value_bits(self.thread, value)
    }

    /// The elements of an array of references that are not null, with their indices.
    pub fn elements(self) -> impl Iterator<Item = (usize, Self)> {
        let has_references = self.class().shape() == Shape::Array(Kind::Reference);
        let length = self.array_length().filter(|_| has_references).unwrap_or(0);
        (0..length).filter_map(move |index| Some((index, self.other(self.object.element(index))?)))
    }

    /// The kind and the address of a primitive array's elements.
    pub fn primitive_elements(self) -> Option<(Kind, *const c_void)> {
        let Shape::Array(kind) = self.class().shape() else { return None };
        (kind != Kind::Reference).then(|| (kind, self.object.elements_address() as _))
    }

    /// The characters of a string whose constructor has given it some.
    pub fn text(self) -> Option<Vec<u16>> {
        let is_string = known::STRING.is(self.class());
        let mut has_value = false;
        if is_string {
            self.object.each_referent(|_| has_value = true);
        }
        has_value.then(|| strings::to_utf16(self.object))
    }
}

/// Shows `visit` every object that the program or a tool can get at, with the world stopped.
pub fn each_node(thread: &mut Thread, mut visit: impl FnMut(Node)) {
    heap::each_object(thread, Reach::Anyone, |thread, object| visit(Node { thread, object }));
}

/// Runs `work` on the roots, with the world stopped.
pub fn with_roots<R>(
    thread: &mut Thread,
    work: impl for<'t> FnOnce(&'t Thread, Vec<(RootKind<'t>, Node<'t>)>) -> R,
) -> R {
    threads::stop_the_world(thread, |world| {
        let thread = world.current();
        let mut roots = Vec::new();
        let mut add = |kind, object: Option<_>| {
            roots.extend(object.map(|object| (kind, Node { thread, object })));
        };
        for root in Root::all().filter(|root| root.strength() == Strength::Strong) {
            add(RootKind::Global, root.get(thread));
        }
        for class in model::all_classes().into_iter().filter(|class| class.loader().is_boot()) {
            add(RootKind::BootClass, class.mirror_root().get(thread));
        }
        for stopped in world.threads() {
            thread_roots(thread, stopped, &mut add);
        }
        work(thread, roots)
    })
}

fn thread_roots<'t>(
    current: &'t Thread,
    stopped: Stopped,
    add: &mut impl FnMut(RootKind<'t>, Option<Obj<'t>>),
) {
    // SAFETY: only root slots are passed, and the world is stopped.
    let read = |slot: *mut usize| unsafe { Obj::at(slot.read()) };
    let Some(object) = stopped.java_object(current) else {
        return stopped.each_root(&mut |slot| add(RootKind::Other, read(slot)));
    };
    let thread = (Node { thread: current, object }, object.get(&known::THREAD_ID));
    add(RootKind::Thread, Some(object));
    let context = stopped.context();
    for record in context.locks.borrow().iter() {
        add(RootKind::Monitor, Some(record.object(current)));
    }
    let top = stopped.frames().find_map(|frame| frame.location());
    context.handles.each_slot(&mut |slot| add(RootKind::NativeLocal { thread, top }, read(slot)));
    let calls: Vec<_> =
        stopped.frames().filter_map(|frame| Some((frame.base(), frame.location()?))).collect();
    let mut depth = 0;
    crate::stack::each_reference_slot(&mut stopped.frames(), &mut |slot| {
        while (slot as usize) < calls[depth].0 {
            depth += 1;
        }
        let (base, location) = calls[depth];
        let index = (slot as usize - base) / size_of::<u64>();
        let kind = match location.bci {
            Some(_) => RootKind::Local { thread, depth, location, slot: index },
            None => RootKind::NativeLocal { thread, top: Some(location) },
        };
        add(kind, read(slot));
    });
}
