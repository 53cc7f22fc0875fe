//! What an agent's references and ids stand for. None is followed before it has been recognised.

use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{
    self, Body, Class, ClassId, Field, Handle, JavaThread, Location, Method, native,
};
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::c::{Ref, Word, address};
use super::entry::Context;
use super::error::{Error, Result, require};

/// A `jmethodID`: the address of a method, as in JNI, or of a body that has become obsolete.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct MethodId(pub Word);

/// A `jfieldID`: the address of a field, as in JNI.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct FieldId(pub Word);

/// The ids that agents have been given, or have been found to have, while their classes are loaded.
struct Methods {
    current: FxHashMap<Word, &'static Method>,
    obsolete: FxHashMap<Word, &'static Body>,
    /// The ids in `obsolete`, by their classes.
    obsolete_in: FxHashMap<ClassId, Vec<Word>>,
}

static METHODS: RwLock<Methods> = RwLock::new(Methods {
    current: FxHashMap::with_hasher(FxBuildHasher),
    obsolete: FxHashMap::with_hasher(FxBuildHasher),
    obsolete_in: FxHashMap::with_hasher(FxBuildHasher),
});

/// Read by whoever follows an id outside the VM, where a collection does not wait for it.
static UNLOADING: RwLock<()> = RwLock::new(());

/// Makes the ids of a class's methods invalid, once nobody is following one.
pub fn forget_class(class: &'static Class) {
    let _unloading = UNLOADING.write();
    let mut methods = METHODS.write();
    for method in class.methods() {
        methods.current.remove(&address(method));
    }
    for id in methods.obsolete_in.remove(&class.id()).unwrap_or_default() {
        methods.obsolete.remove(&id);
    }
}

impl MethodId {
    pub fn of(method: &'static Method) -> Self {
        let id = address(method);
        if !METHODS.read().current.contains_key(&id) && !method.class().is_unloaded() {
            METHODS.write().current.insert(id, method);
        }
        Self(id)
    }

    pub fn at(Location { body, .. }: Location) -> Self {
        if !body.is_obsolete() {
            return Self::of(body.method());
        }
        let id = address(body);
        let mut methods = METHODS.write();
        if methods.obsolete.insert(id, body).is_none() {
            methods.obsolete_in.entry(body.method().class().id()).or_default().push(id);
        }
        Self(id)
    }

    /// Shows `read` the method's body, which stays in memory until it returns. It must not wait for the VM.
    pub fn reading<R>(self, read: impl FnOnce(&'static Body) -> Result<R>) -> Result<R> {
        let _loaded = UNLOADING.read();
        let obsolete = METHODS.read().obsolete.get(&self.0).copied();
        let body = obsolete.or_else(|| self.current().map(Method::body));
        read(body.ok_or(Error::INVALID_METHODID)?)
    }

    fn current(self) -> Option<&'static Method> {
        let known = METHODS.read().current.get(&self.0).copied();
        known.or_else(|| self.search())
    }

    /// Finds an id that came from JNI.
    fn search(self) -> Option<&'static Method> {
        let is_owner = |class: &&Class| class.methods().as_ptr_range().contains(&(self.0 as _));
        let owner = tool::classes().into_iter().find(is_owner)?;
        let method = owner.methods().iter().find(|&method| address(method) == self.0)?;
        Self::of(method);
        Some(method)
    }
}

/// For the functions in which null does not stand for the calling thread.
pub fn named(thread: Ref) -> Result<Ref> {
    require(thread != Ref::NULL, Error::INVALID_THREAD).map(|()| thread)
}

/// A `jlocation`.
pub fn position(location: Location) -> i64 {
    location.bci.map_or(-1, i64::from)
}

impl Context<'_> {
    pub fn object(&self, reference: Ref) -> Result<Handle> {
        native::dereference(self.thread, reference.0).ok_or(Error::INVALID_OBJECT)
    }

    pub fn nullable(&self, reference: Ref) -> Result<Option<Handle>> {
        (reference != Ref::NULL).then(|| self.object(reference)).transpose()
    }

    pub fn of_category(&self, reference: Ref, category: Category) -> Result<Handle> {
        let object = self.object(reference).map_err(|_| inspect::Error::Expected(category))?;
        category.require(self.thread, object)?;
        Ok(object)
    }

    pub fn class(&self, reference: Ref) -> Result<&'static Class> {
        Ok(inspect::reflected_class(self.thread, self.of_category(reference, Category::Class)?)?)
    }

    pub fn mirror(&self, class: &Class) -> Result<Handle> {
        Ok(inspect::mirror(self.thread, class)?)
    }

    /// Null stands for the calling thread.
    pub fn thread_object(&self, reference: Ref) -> Result<Handle> {
        match reference {
            Ref::NULL => self.thread.object().ok_or(Error::INVALID_THREAD),
            _ => self.of_category(reference, Category::Thread),
        }
    }

    /// Null stands for the calling thread.
    pub fn live_thread(&self, reference: Ref) -> Result<Arc<JavaThread>> {
        if reference == Ref::NULL {
            return Ok(self.thread.shared());
        }
        inspect::live_thread(self.thread, self.thread_object(reference)?)?
            .ok_or(Error::THREAD_NOT_ALIVE)
    }

    /// Like [`Context::live_thread`], but `None` for a virtual thread that has yet to run.
    pub fn begun_thread(&self, reference: Ref) -> Result<Option<Arc<JavaThread>>> {
        let waits = reference != Ref::NULL
            && inspect::awaits_first_run(self.thread, self.thread_object(reference)?)?;
        (!waits).then(|| self.live_thread(reference)).transpose()
    }

    /// The method's class stays loaded until the function returns.
    pub fn body(&self, id: MethodId) -> Result<&'static Body> {
        id.reading(|body| self.mirror(body.method().class()).map(|_| body))
    }

    pub fn field(&self, class: Ref, id: FieldId) -> Result<&'static Field> {
        let class = self.class(class)?;
        let mut fields =
            class.lineage().chain(class.all_interfaces().iter().copied()).flat_map(Class::fields);
        fields.find(|&field| address(field) == id.0).ok_or(Error::INVALID_FIELDID)
    }
}
