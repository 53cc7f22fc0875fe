//! What an agent's references and ids stand for. None is followed before it has been recognised.

use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, Body, Class, Field, Handle, JavaThread, Location, Method, native};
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

#[derive(Clone, Copy)]
enum Known {
    Current(&'static Method),
    Obsolete(&'static Body),
}

static METHODS: RwLock<FxHashMap<Word, Known>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

impl MethodId {
    pub fn of(method: &'static Method) -> Self {
        Self::noting(address(method), Known::Current(method))
    }

    pub fn at(Location { body, .. }: Location) -> Self {
        match body.is_obsolete() {
            true => Self::noting(address(body), Known::Obsolete(body)),
            false => Self::of(body.method()),
        }
    }

    fn noting(id: Word, known: Known) -> Self {
        if !METHODS.read().contains_key(&id) {
            METHODS.write().insert(id, known);
        }
        Self(id)
    }

    pub fn body(self) -> Result<&'static Body> {
        let known = METHODS.read().get(&self.0).copied();
        let body = match known {
            Some(Known::Current(method)) => Some(method.body()),
            Some(Known::Obsolete(body)) => Some(body),
            None => self.search().map(Method::body),
        };
        body.filter(|body| !body.method().class().is_unloaded()).ok_or(Error::INVALID_METHODID)
    }

    pub fn method(self) -> Result<&'static Method> {
        self.body().map(Body::method)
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

    pub fn field(&self, class: Ref, id: FieldId) -> Result<&'static Field> {
        let class = self.class(class)?;
        let mut fields =
            class.lineage().chain(class.all_interfaces().iter().copied()).flat_map(Class::fields);
        fields.find(|&field| address(field) == id.0).ok_or(Error::INVALID_FIELDID)
    }
}
