//! The ids of methods and fields. Each is validated before it is used.

use fathom_vm::tool::{Body, Class, ClassId, Location, Method, native};
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::c::Word;
use super::error::{Error, Result};
use crate::metadata::ACCESS;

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

/// Its readers use a method outside the VM, where a collection would not otherwise wait for them.
static UNLOADING: RwLock<()> = RwLock::new(());

/// Waits until nobody is reading the class's methods. Their ids are invalid from then on.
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
        Self(native::method_id(method))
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

    /// Calls `read` with the method's body, which is not freed meanwhile. It must not enter the VM.
    pub fn reading<R>(self, read: impl FnOnce(&'static Body) -> Result<R>) -> Result<R> {
        let _loaded = UNLOADING.read();
        let current = native::method_by_id(ACCESS, self.0).map(Method::body);
        let body = current.or_else(|| OBSOLETE.read().bodies.get(&self.0).copied());
        read(body.ok_or(Error::INVALID_METHODID)?)
    }
}

/// A `jlocation`.
pub fn position(location: Location) -> i64 {
    location.bci.map_or(-1, i64::from)
}
