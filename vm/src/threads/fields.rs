//! The fields of `java.lang.Thread` and `ThreadGroup`, wherever the running JDK keeps them.

use crate::heap::{Obj, Primitive};
use crate::image::release;
use crate::model::known;
use crate::model::known::{KnownField, known_classes};

known_classes! {
    FIELD_HOLDER = "java/lang/Thread$FieldHolder" {}
}

pub static THREAD_HOLDER: KnownField = KnownField::new(&known::THREAD, "holder");

/// A field of a platform thread. After JDK 17 it lies in a holder, which a virtual thread lacks.
pub struct ThreadField {
    in_thread: KnownField,
    in_holder: KnownField,
}

pub static THREAD_PRIORITY: ThreadField = ThreadField::new("priority");

pub static THREAD_DAEMON: ThreadField = ThreadField::new("daemon");

pub static THREAD_STATUS: ThreadField = ThreadField::new("threadStatus");

pub static THREAD_STACK_SIZE: ThreadField = ThreadField::new("stackSize");

pub static THREAD_GROUP: ThreadField = ThreadField::new("group");

impl ThreadField {
    const fn new(name: &'static str) -> Self {
        Self {
            in_thread: KnownField::new(&known::THREAD, name),
            in_holder: KnownField::new(&FIELD_HOLDER, name),
        }
    }

    fn place<'t>(&self, thread: Obj<'t>) -> Option<(Obj<'t>, &KnownField)> {
        if release::has_thread_field_holder() {
            Some((thread.get_ref(&THREAD_HOLDER)?, &self.in_holder))
        } else {
            Some((thread, &self.in_thread))
        }
    }

    /// Zero if the thread has no such field.
    pub fn get<T: Primitive + Default>(&self, thread: Obj) -> T {
        self.place(thread).map_or_else(T::default, |(owner, field)| owner.get(field))
    }

    pub fn get_ref<'t>(&self, thread: Obj<'t>) -> Option<Obj<'t>> {
        self.place(thread).and_then(|(owner, field)| owner.get_ref(field))
    }

    pub fn set<T: Primitive>(&self, thread: Obj, value: T) {
        if let Some((owner, field)) = self.place(thread) {
            owner.set(field, value);
        }
    }

    pub fn set_ref(&self, thread: Obj, value: Obj) {
        if let Some((owner, field)) = self.place(thread) {
            owner.set_ref(field, Some(value));
        }
    }
}

/// The groups directly inside a `ThreadGroup`.
pub fn subgroups(group: Obj<'_>) -> Vec<Obj<'_>> {
    static STRONG: KnownField = KnownField::new(&known::THREAD_GROUP, "groups");
    static WEAK: KnownField = KnownField::new(&known::THREAD_GROUP, "weaks");
    let listed = |field: &KnownField| {
        group.get_ref(field).into_iter().flat_map(Obj::reference_elements).flatten()
    };
    let weak = release::holds_subgroups_weakly().then(|| listed(&WEAK)).into_iter().flatten();
    listed(&STRONG)
        .chain(weak.filter_map(|reference| reference.get_ref(&known::REFERENCE_REFERENT)))
        .collect()
}
