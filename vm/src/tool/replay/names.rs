//! Finding an object again in another process that replays the same run.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::heap::births::{self, Birth};
use crate::model::{self, Class, ClassId};
use crate::tool::{Handle, Thread};

/// Names an object of the run at every moment. Objects that tools have made have none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ObjectName {
    /// A class's mirror has none, since a tool may have been first to need it.
    birth: Option<Birth>,
    /// The object's class, or the one that it mirrors: the id of its element type, and its dimensions.
    class: (u32, usize),
    /// Where the object has been seen, which spares a search if it is still there.
    address: usize,
}

fn class_name(class: &Class) -> (u32, usize) {
    (class.element_type().id().0, class.dimensions())
}

impl ObjectName {
    /// `None` unless the replay names objects, and the run has made this one.
    pub fn of(thread: &Thread, object: Handle) -> Option<Self> {
        let object = object.get(thread);
        let (birth, class) = match object.as_class() {
            Some(mirrored) => (None, mirrored),
            None => (Some(births::of(object)?), object.class()),
        };
        Some(Self { birth, class: class_name(class), address: object.address() })
    }

    /// The object, unless it is yet to be born or has been collected.
    pub fn find<'s>(&self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        let Some(birth) = self.birth else {
            let (element, dimensions) = self.class;
            let element = model::loaded_class(ClassId(element))?;
            let class = (0..dimensions).try_fold(element, |class, _| class.existing_array())?;
            return Some(thread.handle(class.mirror(thread.raw())));
        };
        let object = births::find(thread.raw(), birth, self.address)?;
        (class_name(object.class()) == self.class).then(|| thread.handle(object))
    }

    /// Whether the run has yet to make the object. Only the running thread can tell, at a cue or an event.
    pub fn is_unborn(&self, thread: &Thread) -> bool {
        match self.birth {
            Some(birth) => !births::has_happened(birth),
            None => self.find(thread).is_none(),
        }
    }

    pub(super) fn birth(&self) -> Option<Birth> {
        self.birth
    }
}

impl PartialEq for ObjectName {
    fn eq(&self, other: &Self) -> bool {
        (self.birth, self.class) == (other.birth, other.class)
    }
}

impl Eq for ObjectName {}

impl Hash for ObjectName {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.birth, self.class).hash(hasher);
    }
}
