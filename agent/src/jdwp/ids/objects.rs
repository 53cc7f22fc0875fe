//! Object ids. They count up from one, are never reused, and do not keep their objects alive.
//!
//! An object is found again by its address. No operation depends on how many ids there are, except
//! the first after a collection, which looks at the objects that it may have moved.
//!
//! After a move in a replay an id is *dormant*: it holds only an `ObjectName`, and is bound to the object again when
//! the id or the object is next used.
//! The id of an object that a replay has collected is dormant too, since a move back revives the object.

use std::sync::Arc;

use fathom_protocol::{ErrorCode, ObjectId, Tag, TaggedObject, ThreadGroupId, ThreadId};
use fathom_vm::tool::inspect::{self, Category, Kept, ObjectIndex, Pinnable};
use fathom_vm::tool::replay::{ObjectName, is_replaying};
use fathom_vm::tool::{Global, Handle, JavaThread, Thread};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::numbering::names_class_or_member;
use crate::jdwp::refusal::{Result, require};

#[derive(Default)]
pub struct Ids {
    objects: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    entries: FxHashMap<ObjectId, Entry>,
    index: ObjectIndex<ObjectId>,
    last: ObjectId,
    /// What the debugger has made, or got from an invoke, since it last resumed anything.
    fresh: FxHashMap<ObjectId, Kept>,
    dormant: FxHashMap<ObjectId, SavedId>,
    dormant_by_name: FxHashMap<ObjectName, ObjectId>,
}

struct Entry {
    object: Pinnable,
    /// JDWP's reference count: how often the id was sent, less what the debugger has disposed of.
    times_sent: u64,
    /// Present while the debugger has disabled the object's collection.
    pin: Option<Global>,
    /// Only in a replay.
    name: Option<ObjectName>,
}

impl Entry {
    fn new(thread: &Thread, object: Handle) -> Self {
        let name = is_replaying().then(|| ObjectName::of(thread, object)).flatten();
        Self { object: Pinnable::new(thread, object), times_sent: 0, pin: None, name }
    }

    fn saved_as(&self, ObjectId(id): ObjectId, name: ObjectName) -> SavedId {
        SavedId { id, name, times_sent: self.times_sent, is_pinned: self.pin.is_some() }
    }
}

/// The ids, as they carry over to another process of a replay.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedIds {
    last: u64,
    named: Vec<SavedId>,
    /// The pinned strings that the debugger has made. Its other objects are lost.
    strings: Vec<(u64, String)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct SavedId {
    id: u64,
    name: ObjectName,
    times_sent: u64,
    is_pinned: bool,
}

impl Table {
    fn send(&mut self, thread: &Thread, object: Handle) -> ObjectId {
        self.refresh(thread);
        let name = (!self.dormant.is_empty()).then(|| ObjectName::of(thread, object)).flatten();
        if let Some(saved) =
            name.and_then(|name| self.take_dormant(*self.dormant_by_name.get(&name)?))
        {
            self.wake(thread, saved, object);
        }
        let id = self.index.get(thread, object).unwrap_or_else(|| {
            self.last.0 += 1;
            self.index.insert(thread, object, self.last);
            self.last
        });
        self.entries.entry(id).or_insert_with(|| Entry::new(thread, object)).times_sent += 1;
        id
    }

    fn take_dormant(&mut self, id: ObjectId) -> Option<SavedId> {
        self.dormant.remove(&id).inspect(|saved| _ = self.dormant_by_name.remove(&saved.name))
    }

    fn wake(&mut self, thread: &Thread, saved: SavedId, object: Handle) {
        let pin = saved.is_pinned.then(|| Global::for_debugger(thread, object));
        self.insert(thread, ObjectId(saved.id), object, saved.times_sent, pin);
    }

    fn insert(
        &mut self,
        thread: &Thread,
        id: ObjectId,
        object: Handle,
        times_sent: u64,
        pin: Option<Global>,
    ) {
        self.refresh(thread);
        self.index.insert(thread, object, id);
        self.entries.insert(id, Entry { times_sent, pin, ..Entry::new(thread, object) });
    }

    fn find<'s>(&mut self, thread: &Thread<'s>, id: ObjectId) -> Option<Handle<'s>> {
        let Some(&saved) = self.dormant.get(&id) else {
            return self.entries.get(&id)?.object.upgrade(thread);
        };
        let object = saved.name.find(thread)?;
        self.take_dormant(id);
        self.wake(thread, saved, object);
        Some(object)
    }

    fn refresh(&mut self, thread: &Thread) {
        for collected in self.index.refresh(thread, |id| &self.entries[&id].object) {
            self.fresh.remove(&collected);
            if let Some(entry) = self.entries.remove(&collected)
                && let Some(name) = entry.name
            {
                self.dormant.insert(collected, entry.saved_as(collected, name));
                self.dormant_by_name.insert(name, collected);
            }
        }
    }
}

impl Ids {
    /// Releases every object.
    pub fn clear(&self) {
        *self.objects.lock() = Table::default();
    }

    /// The id to send. Each call raises its reference count.
    pub fn object_id<'h>(
        &self,
        thread: &Thread,
        object: impl Into<Option<Handle<'h>>>,
    ) -> ObjectId {
        object.into().map_or(ObjectId::NULL, |object| self.objects.lock().send(thread, object))
    }

    pub fn thread_id<'h>(
        &self,
        thread: &Thread,
        object: impl Into<Option<Handle<'h>>>,
    ) -> ThreadId {
        ThreadId(self.object_id(thread, object).0)
    }

    pub fn group_id<'h>(
        &self,
        thread: &Thread,
        object: impl Into<Option<Handle<'h>>>,
    ) -> ThreadGroupId {
        ThreadGroupId(self.object_id(thread, object).0)
    }

    pub fn tagged<'h>(
        &self,
        thread: &Thread,
        object: impl Into<Option<Handle<'h>>>,
    ) -> TaggedObject {
        let Some(object) = object.into() else { return TaggedObject::NULL };
        let tag = match Category::of(object.class(thread)) {
            Category::Array => Tag::Array,
            Category::String => Tag::String,
            Category::Class => Tag::ClassObject,
            Category::Loader => Tag::ClassLoader,
            Category::Thread => Tag::Thread,
            Category::ThreadGroup => Tag::ThreadGroup,
            Category::Module | Category::Throwable | Category::Other => Tag::Object,
        };
        TaggedObject { tag, id: self.object_id(thread, object) }
    }

    pub fn object<'s>(&self, thread: &Thread<'s>, id: impl Into<ObjectId>) -> Result<Handle<'s>> {
        Ok(self.objects.lock().find(thread, id.into()).ok_or(ErrorCode::INVALID_OBJECT)?)
    }

    /// The name behind a dormant id, whose object may not exist at present.
    pub fn dormant_name(&self, id: impl Into<ObjectId>) -> Option<ObjectName> {
        Some(self.objects.lock().dormant.get(&id.into())?.name)
    }

    pub fn save(&self, thread: &Thread) -> SavedIds {
        let table = self.objects.lock();
        let mut saved = SavedIds {
            last: table.last.0,
            named: table.dormant.values().copied().collect(),
            strings: Vec::new(),
        };
        for (&id, entry) in &table.entries {
            let object = entry.object.upgrade(thread);
            // Prefer a fresh `ObjectName`, since the stored one has the object's former address.
            let name = object.and_then(|object| ObjectName::of(thread, object)).or(entry.name);
            match (name, object) {
                (Some(name), _) => saved.named.push(entry.saved_as(id, name)),
                (None, Some(object)) if entry.pin.is_some() => saved
                    .strings
                    .extend(inspect::string_text(thread, object).map(|text| (id.0, text))),
                (None, _) => {}
            }
        }
        saved
    }

    /// Makes every id of the run's objects dormant.
    pub fn restore(&self, saved: &SavedIds) {
        *self.objects.lock() = Table {
            last: ObjectId(saved.last),
            dormant: saved.named.iter().map(|each| (ObjectId(each.id), *each)).collect(),
            dormant_by_name: saved
                .named
                .iter()
                .map(|each| (each.name, ObjectId(each.id)))
                .collect(),
            ..Table::default()
        };
    }

    /// After [`Ids::restore`]: pins again what was pinned, if it exists at present.
    pub fn restore_pins(&self, thread: &mut Thread, saved: &SavedIds) {
        for each in saved.named.iter().filter(|each| each.is_pinned) {
            self.objects.lock().find(thread, ObjectId(each.id));
        }
        for (id, text) in &saved.strings {
            if let Ok(string) = inspect::new_string(thread, text) {
                self.objects.lock().insert(
                    thread,
                    ObjectId(*id),
                    string,
                    1,
                    Some(Global::for_debugger(thread, string)),
                );
            }
        }
    }

    pub fn nullable<'s>(&self, thread: &Thread<'s>, id: ObjectId) -> Result<Option<Handle<'s>>> {
        (!id.is_null()).then(|| self.object(thread, id)).transpose()
    }

    pub(super) fn names_object(&self, id: u64) -> bool {
        let table = self.objects.lock();
        table.entries.get(&ObjectId(id)).is_some_and(|entry| !entry.object.is_collected())
    }

    pub fn of_category<'s>(
        &self,
        thread: &Thread<'s>,
        id: impl Into<ObjectId>,
        category: Category,
    ) -> Result<Handle<'s>> {
        let id = id.into();
        // The specification has no other error for a module, or for the null thread.
        let is_wrong_kind = || match category {
            Category::Module => true,
            Category::Thread if id.is_null() => true,
            _ => names_class_or_member(thread, id.0),
        };
        let object = self.object(thread, id).map_err(|unknown| match is_wrong_kind() {
            true => inspect::Error::Expected(category).into(),
            false => unknown,
        })?;
        category.require(thread, object)?;
        Ok(object)
    }

    /// A `java.lang.Thread`, which need not be running.
    pub fn thread_object<'s>(&self, thread: &Thread<'s>, id: ThreadId) -> Result<Handle<'s>> {
        self.of_category(thread, id, Category::Thread)
    }

    /// A thread that has been started and has not ended.
    pub fn live_thread(&self, thread: &Thread, id: ThreadId) -> Result<Arc<JavaThread>> {
        Ok(inspect::live_thread(thread, self.thread_object(thread, id)?)?
            .ok_or(ErrorCode::INVALID_THREAD)?)
    }

    /// In a replay, an object that is yet to be made counts as collected.
    pub fn is_collected(&self, thread: &Thread, id: ObjectId) -> Result<bool> {
        let mut table = self.objects.lock();
        require(!id.is_null() && id <= table.last, ErrorCode::INVALID_OBJECT)?;
        Ok(table.find(thread, id).is_none())
    }

    /// Sets or clears what keeps the object from being collected. It does not nest.
    pub fn set_pin(&self, id: ObjectId, pin: Option<Global>) {
        let mut table = self.objects.lock();
        table.fresh.remove(&id);
        table.dormant.entry(id).and_modify(|saved| saved.is_pinned = pin.is_some());
        if let Some(entry) = table.entries.get_mut(&id) {
            entry.pin = pin;
        }
    }

    /// Lowers the id's reference count, and frees it at zero.
    pub fn dispose(&self, thread: &Thread, id: ObjectId, count: u64) {
        let table = &mut *self.objects.lock();
        table.refresh(thread);
        if let Some(saved) = table.dormant.get_mut(&id) {
            saved.times_sent = saved.times_sent.saturating_sub(count);
            if saved.times_sent == 0 {
                table.take_dormant(id);
            }
        }
        let Some(entry) = table.entries.get_mut(&id) else { return };
        entry.times_sent = entry.times_sent.saturating_sub(count);
        if entry.times_sent == 0 {
            table.index.remove(thread, &entry.object);
            table.entries.remove(&id);
            table.fresh.remove(&id);
        }
    }

    /// Keeps the object of an id until [`Ids::release_fresh`], so that the debugger has time to pin it.
    pub fn keep_fresh(&self, thread: &Thread, id: ObjectId) {
        if let Ok(object) = self.object(thread, id) {
            self.objects.lock().fresh.insert(id, Kept::new(thread, object));
        }
    }

    pub fn release_fresh(&self) {
        self.objects.lock().fresh.clear();
    }
}
