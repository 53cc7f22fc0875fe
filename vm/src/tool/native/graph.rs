//! The heap as a graph, for heap walks. Nodes are raw addresses, so a walk needs no handles.

use std::ffi::c_void;

use fathom_classfile::Kind;

use super::services::value_bits;
use crate::diagnostics::heap::roots::{Holder, each_root};
use crate::heap::{Obj, Reach};
use crate::model::pool::Resolved;
use crate::model::{Class, Field, Root, Shape, known};
use crate::runtime::strings;
use crate::stack::Location;
use crate::threads::Stopped;
use crate::tool::callback::without_unwinding;
use crate::tool::references::Weak;
use crate::tool::thread::{Handle, Thread};
use crate::tool::value::Value;
use crate::{heap, model};

/// An object, until the thread may next reach a safepoint.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    thread: &'t Thread<'t>,
    object: Obj<'t>,
}

/// The value of a field.
pub enum Content<'t> {
    /// An object, or null.
    Reference(Option<Node<'t>>),
    /// Anything else.
    Primitive(Value<'t>),
}

/// Why an object is alive.
#[derive(Clone, Copy)]
pub enum RootKind<'t> {
    /// A JNI global reference, or one of the VM's own.
    Global,
    /// The `java.lang.Class` of a class of the boot loader.
    BootClass,
    /// The `java.lang.Thread` of a live thread.
    Thread,
    /// A thread holds its monitor.
    Monitor,
    /// A local variable or an operand of a Java frame.
    Local {
        /// The `java.lang.Thread`, and its id in Java.
        thread: (Node<'t>, i64),
        /// The frame's depth, zero being the top.
        depth: usize,
        /// What the frame is running.
        location: Location,
        /// The slot's index, counted from the first local.
        slot: usize,
    },
    /// A JNI local reference, a native method's argument, or one of the VM's handles.
    NativeLocal {
        /// The `java.lang.Thread`, and its id in Java.
        thread: (Node<'t>, i64),
        /// The native method, or else the thread's top frame.
        top: Option<Location>,
    },
    /// A class whose method is running, or a root of a thread that has no `java.lang.Thread`.
    Other,
}

impl<'t> Node<'t> {
    /// The handle's object.
    pub fn of(thread: &'t Thread, object: Handle) -> Self {
        Self { thread, object: object.get(thread) }
    }

    fn other(self, object: Option<Obj<'t>>) -> Option<Self> {
        Some(Self { object: object?, ..self })
    }

    /// Identifies the object during one walk.
    pub fn address(self) -> usize {
        self.object.address()
    }

    /// What `System.identityHashCode` gives.
    pub fn identity_hash(self) -> u32 {
        self.object.identity_hash(self.thread.raw())
    }

    /// The identity hash, if anything has asked for it.
    pub fn assigned_hash(self) -> Option<u32> {
        Some(self.object.assigned_hash()).filter(|&hash| hash != 0)
    }

    /// A weak reference to the object.
    pub fn downgrade(self) -> Weak {
        Weak(model::Weak::of(self.object))
    }

    /// Whether `weak` refers to this object.
    pub fn is(self, weak: &Weak) -> bool {
        weak.0.get(self.thread.raw()) == Some(self.object)
    }

    /// The object's class.
    pub fn class(self) -> &'static Class {
        self.object.class()
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn as_class(self) -> Option<&'static Class> {
        self.object.as_class()
    }

    /// The object's size in bytes.
    pub fn size(self) -> usize {
        self.object.size()
    }

    /// The number of elements, if it is an array.
    pub fn array_length(self) -> Option<usize> {
        self.class().is_array().then(|| self.object.length())
    }

    /// The `java.lang.Class` of any class that is loaded.
    pub fn mirror_of(self, class: &Class) -> Option<Self> {
        self.other(class.mirror_root().get(self.thread.raw()))
    }

    /// The loader, signers and protection domain of a `java.lang.Class`.
    pub fn class_references(self) -> [Option<Self>; 3] {
        let Some(class) = self.as_class() else { return [None; 3] };
        let held = |root: Option<&&Root>| root.and_then(|root| root.get(self.thread.raw()));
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
            Resolved::Object(root) => self.other(root.get(self.thread.raw())),
            _ => None,
        };
        (1..pool.file().pool.len()).filter_map(|index| Some((index, resolved(index)?))).collect()
    }

    /// Reads a field, if the object has it. Static fields are in their class's `java.lang.Class`.
    pub fn field(self, field: &Field) -> Option<Content<'t>> {
        field.is_in(self.object).then(|| match field.kind() {
            Kind::Reference => Content::Reference(self.other(self.object.get_ref(field))),
            _ => {
                let raw = heap::Value::of_field(self.thread.raw(), self.object, field);
                Content::Primitive(Value::from_raw(self.thread, raw))
            }
        })
    }

    /// A primitive as the bits of a `jvalue`.
    pub fn bits_of(self, value: Value) -> u64 {
        value_bits(self.thread, value)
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

    /// The characters of a string, unless its constructor has yet to run.
    pub fn text(self) -> Option<Vec<u16>> {
        let is_string = known::STRING.is(self.class());
        let mut has_value = false;
        if is_string {
            self.object.each_referent(|_| has_value = true);
        }
        has_value.then(|| strings::to_utf16(self.object))
    }
}

/// Calls `visit` with every object that the program or a tool can reach, with the world stopped.
pub fn each_node(thread: &mut Thread, mut visit: impl FnMut(Node)) {
    thread.walk_heap(Reach::Anyone, |thread, object| {
        without_unwinding(|| visit(Node { thread, object }));
    });
}

/// Runs `work` on the roots, with the world stopped.
pub fn with_roots<R>(
    thread: &mut Thread,
    work: impl for<'t> FnOnce(&'t Thread<'t>, Vec<(RootKind<'t>, Node<'t>)>) -> R,
) -> R {
    thread.with_world(|thread, world| {
        let node = |object| Node { thread, object };
        let owner = |stopped: Stopped| {
            let object = stopped.java_object(thread.raw())?;
            Some((node(object), object.get(&known::THREAD_ID)))
        };
        let kind_of = |holder| {
            Some(match holder {
                Holder::Global => RootKind::Global,
                Holder::BootClass => RootKind::BootClass,
                Holder::Thread(_) => RootKind::Thread,
                Holder::Monitor(_) => RootKind::Monitor,
                Holder::Local { thread, depth, location, slot } => {
                    RootKind::Local { thread: owner(thread)?, depth, location, slot }
                }
                Holder::NativeLocal { thread, top } => {
                    RootKind::NativeLocal { thread: owner(thread)?, top }
                }
                Holder::Running { .. } | Holder::Other(_) => RootKind::Other,
            })
        };
        let mut roots = Vec::new();
        each_root(world, |holder, object| {
            roots.extend(kind_of(holder).map(|kind| (kind, node(object))));
        });
        work(thread, roots)
    })
}
