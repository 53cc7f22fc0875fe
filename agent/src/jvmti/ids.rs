//! What an agent's references and ids stand for. None is followed before it has been recognised.

use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::native::Member;
use fathom_vm::tool::{Body, Class, ClassId, Field, Handle, JavaThread, Location, Method, native};
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::c::{Ref, Word};
use super::entry::Context;
use super::error::{Error, Result, require};

/// A `jmethodID`: that of JNI, or a number of its own for a body that has become obsolete.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct MethodId(pub Word);

/// A `jfieldID`, as in JNI.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct FieldId(pub Word);

/// The ids of obsolete bodies, for as long as those live. None is reused.
struct Obsolete {
    bodies: FxHashMap<Word, &'static Body>,
    ids: FxHashMap<ClassId, FxHashMap<&'static Body, Word>>,
    last: Word,
}

static OBSOLETE: RwLock<Obsolete> = RwLock::new(Obsolete {
    bodies: FxHashMap::with_hasher(FxBuildHasher),
    ids: FxHashMap::with_hasher(FxBuildHasher),
    // Above all of JNI's.
    last: 1 << 60,
});

/// Read by whoever follows an id outside the VM, where a collection does not wait for it.
static UNLOADING: RwLock<()> = RwLock::new(());

/// Waits until nobody is following an id into the class, which no id leads to any more.
pub fn forget_class(class: &'static Class) {
    let _unloading = UNLOADING.write();
    let mut obsolete = OBSOLETE.write();
    for id in obsolete.ids.remove(&class.id()).unwrap_or_default().into_values() {
        obsolete.bodies.remove(&id);
    }
}

/// Likewise for one body.
pub fn forget_body(body: &'static Body) {
    let _unloading = UNLOADING.write();
    let mut obsolete = OBSOLETE.write();
    if let Some(id) =
        obsolete.ids.get_mut(&body.method().class().id()).and_then(|ids| ids.remove(body))
    {
        obsolete.bodies.remove(&id);
    }
}

impl MethodId {
    pub fn of(method: &'static Method) -> Self {
        Self(method.id())
    }

    pub fn at(Location { body, .. }: Location) -> Self {
        if !body.is_obsolete() {
            return Self::of(body.method());
        }
        let Obsolete { bodies, ids, last } = &mut *OBSOLETE.write();
        let id =
            *ids.entry(body.method().class().id()).or_default().entry(body).or_insert_with(|| {
                *last += align_of::<Word>();
                *last
            });
        bodies.insert(id, body);
        Self(id)
    }

    /// Shows `read` the method's body, which stays in memory until it returns. It must not wait for the VM.
    pub fn reading<R>(self, read: impl FnOnce(&'static Body) -> Result<R>) -> Result<R> {
        let _loaded = UNLOADING.read();
        let current = Method::by_id(self.0).ok().map(Method::body);
        let body = current.or_else(|| OBSOLETE.read().bodies.get(&self.0).copied());
        read(body.ok_or(Error::INVALID_METHODID)?)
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

    /// The body and its class stay until the function returns.
    pub fn body(&self, id: MethodId) -> Result<&'static Body> {
        id.reading(Ok).inspect(|body| body.keep(self.thread))
    }

    pub fn field(&self, class: Ref, id: FieldId) -> Result<&'static Field> {
        let class = self.class(class)?;
        let field = Field::by_id(id.0).ok().filter(|field| class.is_subtype_of(field.class()));
        field.ok_or(Error::INVALID_FIELDID)
    }
}
