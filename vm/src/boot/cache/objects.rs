//! Saving a graph of objects, and making it again in another run of the same JDK.
//!
//! What the JDK compares by identity is found again instead of being copied: classes, interned strings, and the values
//! of constant static fields. Every object keeps its identity hash, since hash tables are laid out by it.

use std::borrow::Cow;
use std::rc::Rc;

use fathom_classfile::Kind;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::heap::{self, Handle, Obj, Value};
use crate::loading;
use crate::model::{Class, Field, Loader, Shape, table};
use crate::runtime::strings;
use crate::threads::{Result, Thread};

/// These classes fill their static fields from the cache, so those values are copied, whoever else holds them.
pub const FILLED_FROM_CACHE: [&str; 2] =
    ["jdk/internal/loader/ClassLoaders", "jdk/internal/loader/BuiltinClassLoader"];

/// The JDK sets these fields anew in each run, and expects to find them null.
const LEFT_NULL: [(&str, &str); 2] = [
    ("jdk/internal/loader/BuiltinClassLoader", "ucp"),
    ("java/lang/ClassLoader", "classLoaderValueMap"),
];

/// An index into [`ObjectGraph::objects`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ObjectIndex(u32);

/// An index into [`ObjectGraph::classes`].
#[derive(Clone, Copy, Serialize, Deserialize)]
struct ClassIndex(u32);

#[derive(Serialize, Deserialize)]
enum Origin<'a> {
    Instance(ClassIndex),
    Array { class: ClassIndex, length: u32 },
    Mirror(ClassIndex),
    Interned(#[serde(borrow)] Cow<'a, str>),
    Static { class: ClassIndex, field: u16 },
}

#[derive(Default, Serialize, Deserialize)]
pub struct ObjectGraph<'a> {
    #[serde(borrow)]
    classes: Vec<&'a str>,
    /// Each with its identity hash, or zero.
    objects: Vec<(Origin<'a>, u32)>,
    /// The fields or elements of each instance and array in turn. A reference is zero, or one more than an index.
    values: Vec<u64>,
}

fn saved_fields(class: &'static Class) -> Vec<&'static Field> {
    let is_saved = |field: &&Field| {
        !field.is_static() && !LEFT_NULL.contains(&(field.class().name(), field.name()))
    };
    class.superclass_chain().flat_map(Class::fields).filter(is_saved).collect()
}

/// Collects all that is reachable from the objects that it is given.
pub struct Saver<'t> {
    thread: &'t Thread,
    graph: ObjectGraph<'static>,
    /// By index. Those that the graph lacks are still to be saved.
    found: Vec<Obj<'t>>,
    by_address: FxHashMap<usize, ObjectIndex>,
    classes: FxHashMap<&'static Class, (ClassIndex, Rc<[&'static Field]>)>,
    /// The oldest constant static field that holds each address.
    constants: FxHashMap<usize, &'static Field>,
}

impl<'t> Saver<'t> {
    pub fn new(thread: &'t Thread) -> Self {
        let is_constant = |field: &&Field| {
            field.is_static()
                && field.kind() == Kind::Reference
                && (field.access().is_final() || field.is_stable())
        };
        let holders = table::all_classes().into_iter().filter(|class| class.is_initialised());
        let (copied, kept): (Vec<_>, Vec<_>) = holders
            .flat_map(Class::fields)
            .filter(is_constant)
            .partition(|field| FILLED_FROM_CACHE.contains(&field.class().name()));
        let value_of = |field: &Field| Obj::address_of(field.class().mirror(thread).get_ref(field));
        let mut constants = FxHashMap::default();
        for field in kept {
            constants.entry(value_of(field)).or_insert(field);
        }
        for field in copied {
            constants.remove(&value_of(field));
        }
        Self {
            thread,
            graph: ObjectGraph::default(),
            found: Vec::new(),
            by_address: FxHashMap::default(),
            classes: FxHashMap::default(),
            constants,
        }
    }

    pub fn add(&mut self, object: Obj<'t>) -> ObjectIndex {
        *self.by_address.entry(object.address()).or_insert_with(|| {
            self.found.push(object);
            ObjectIndex(self.found.len() as u32 - 1)
        })
    }

    /// `None` if an object has been reached that cannot be made again.
    pub fn finish(mut self) -> Option<ObjectGraph<'static>> {
        while let Some(&object) = self.found.get(self.graph.objects.len()) {
            let origin = self.save(object)?;
            self.graph.objects.push((origin, object.assigned_hash()));
        }
        Some(self.graph)
    }

    fn save(&mut self, object: Obj<'t>) -> Option<Origin<'static>> {
        if let Some(class) = object.as_class() {
            return self.class(class).map(Origin::Mirror);
        }
        if strings::is_interned(self.thread, object) {
            return Some(Origin::Interned(strings::to_rust(object).into()));
        }
        if let Some(&field) = self.constants.get(&object.address()) {
            let class = self.class(field.class())?;
            return Some(Origin::Static { class, field: field.index() as u16 });
        }
        let class = self.class(object.class())?;
        match object.class().shape() {
            Shape::Array(kind) => {
                self.save_elements(object, kind);
                Some(Origin::Array { class, length: object.length() as u32 })
            }
            Shape::Instance if !object.class().has_finalizer() => {
                self.save_fields(object);
                Some(Origin::Instance(class))
            }
            _ => None,
        }
    }

    fn save_elements(&mut self, array: Obj<'t>, kind: Kind) {
        for index in 0..array.length() {
            let value = match kind {
                Kind::Reference => self.reference(array.element(index)),
                _ => Value::of_element(self.thread, array, index).to_bits(self.thread),
            };
            self.graph.values.push(value);
        }
    }

    fn save_fields(&mut self, instance: Obj<'t>) {
        let fields = Rc::clone(&self.classes[instance.class()].1);
        for &field in fields.iter() {
            let value = match field.kind() {
                Kind::Reference => self.reference(instance.get_ref(field)),
                _ => Value::of_field(self.thread, instance, field).to_bits(self.thread),
            };
            self.graph.values.push(value);
        }
    }

    fn reference(&mut self, object: Option<Obj<'t>>) -> u64 {
        object.map_or(0, |object| u64::from(self.add(object).0) + 1)
    }

    /// `None` unless the boot loader finds the class by its name.
    fn class(&mut self, class: &'static Class) -> Option<ClassIndex> {
        if !class.loader().is_boot() || class.is_hidden() || class.is_primitive() {
            return None;
        }
        let (index, _) = self.classes.entry(class).or_insert_with(|| {
            self.graph.classes.push(class.name());
            (ClassIndex(self.graph.classes.len() as u32 - 1), saved_fields(class).into())
        });
        Some(*index)
    }
}

/// The objects of a graph that has been made again.
pub struct Restored {
    objects: Vec<Handle>,
    classes: Vec<&'static Class>,
}

impl Restored {
    pub fn get<'t>(&self, thread: &'t Thread, index: ObjectIndex) -> Obj<'t> {
        self.objects[index.0 as usize].get(thread)
    }

    /// The caller must initialise these before Java code uses the objects.
    pub fn classes(self) -> Vec<&'static Class> {
        self.classes
    }

    fn class(&self, index: ClassIndex) -> &'static Class {
        self.classes[index.0 as usize]
    }

    fn referent<'t>(&self, thread: &'t Thread, value: u64) -> Option<Obj<'t>> {
        Some(self.objects[value.checked_sub(1)? as usize].get(thread))
    }

    fn make(&self, thread: &mut Thread, origin: &Origin) -> Result<Option<Handle>> {
        Ok(Some(match *origin {
            Origin::Instance(class) => heap::new_instance(thread, self.class(class))?,
            Origin::Array { class, length } => {
                heap::new_array(thread, self.class(class), length as usize)?
            }
            Origin::Mirror(class) => thread.mirror(self.class(class)),
            Origin::Interned(ref text) => strings::new_interned(thread, text)?,
            Origin::Static { class, field } => {
                let class = self.class(class);
                loading::initialise(thread, class)?;
                let value = class.mirror(thread).get_ref(&class.fields()[field.into()]);
                return Ok(thread.handle_of(value));
            }
        }))
    }
}

impl ObjectGraph<'_> {
    /// `None` if an object that already exists is not as it was saved.
    pub fn restore(&self, thread: &mut Thread) -> Result<Option<Restored>> {
        let load = |name: &&str| loading::load(thread, Loader::boot(), name);
        let classes = self.classes.iter().map(load).collect::<Result<_>>()?;
        let mut restored = Restored { objects: Vec::with_capacity(self.objects.len()), classes };
        for &(ref origin, hash) in &self.objects {
            let Some(object) = restored.make(thread, origin)? else { return Ok(None) };
            if hash != 0 && object.get(thread).identity_hash_from(|| hash) != hash {
                return Ok(None);
            }
            restored.objects.push(object);
        }
        self.fill(thread, &restored);
        Ok(Some(restored))
    }

    fn fill(&self, thread: &Thread, restored: &Restored) {
        let fields: Vec<_> = restored.classes.iter().map(|class| saved_fields(class)).collect();
        let mut values = self.values.iter().copied();
        for ((origin, _), object) in self.objects.iter().zip(&restored.objects) {
            let object = object.get(thread);
            match (origin, object.class().shape()) {
                (Origin::Instance(class), _) => {
                    for (&field, value) in fields[class.0 as usize].iter().zip(&mut values) {
                        match field.kind() {
                            Kind::Reference => {
                                object.set_ref(field, restored.referent(thread, value))
                            }
                            kind => {
                                Value::primitive(kind, value).store_in_field(thread, object, field)
                            }
                        }
                    }
                }
                (Origin::Array { .. }, Shape::Array(kind)) => {
                    for (index, value) in (0..object.length()).zip(&mut values) {
                        match kind {
                            Kind::Reference => {
                                object.set_element(index, restored.referent(thread, value))
                            }
                            _ => Value::primitive(kind, value)
                                .store_in_element(thread, object, index),
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
