//! Reading `java.lang.Thread` and `java.lang.ThreadGroup` objects.
//!
//! Fields are read without their Java locks, which a suspended thread may hold.

use std::iter::successors;
use std::sync::Arc;

use super::category::Category;
use super::error::{Error, Result};
use crate::heap::Obj;
use crate::model::known;
use crate::model::known::KnownField;
use crate::runtime::strings;
use crate::threads;
use crate::threads::fields::THREAD_GROUP;
use crate::threads::{JavaThread, Status, continuation, fields};
use crate::tool::thread::{Handle, Thread};

known::known_classes! {
    CONSTANTS = "java/lang/Thread$Constants" {
        VIRTUAL_GROUP = "VTHREAD_GROUP",
    }
    VIRTUAL_THREAD = "java/lang/VirtualThread" {
        VIRTUAL_CONTINUATION = "cont",
    }
}

static CONTINUATION_DONE: KnownField = KnownField::new(&continuation::CONTINUATION, "done");
static GROUP_NAME: KnownField = KnownField::new(&known::THREAD_GROUP, "name");
static GROUP_PARENT: KnownField = KnownField::new(&known::THREAD_GROUP, "parent");

/// The `java.lang.Thread`, which is missing while the thread is being set up and after its end.
pub fn thread_object<'s>(thread: &Thread<'s>, target: &JavaThread) -> Option<Handle<'s>> {
    thread.handle_of(target.java_object(thread.raw()))
}

/// The thread behind a `java.lang.Thread`, if it has been started and has not ended.
pub fn live_thread(thread: &Thread, object: Handle) -> Result<Option<Arc<JavaThread>>> {
    let found = threads::find(thread.raw(), Category::Thread.open(thread, object)?);
    Ok(found.filter(|found| !found.is_hidden()))
}

/// The name of a `java.lang.Thread`.
pub fn thread_name(thread: &Thread, object: Handle) -> Result<String> {
    let name = Category::Thread.open(thread, object)?.get_ref(&known::THREAD_NAME);
    Ok(name.map(strings::to_rust).unwrap_or_default())
}

/// The name of a `java.lang.Thread` or, if that is empty, `#` and its `threadId`.
pub fn thread_label(thread: &Thread, object: Handle) -> Result<String> {
    let name = thread_name(thread, object)?;
    let id: i64 = Category::Thread.open(thread, object)?.get(&known::THREAD_ID);
    Ok(if name.is_empty() { format!("#{id}") } else { name })
}

/// What a `java.lang.Thread` is doing.
pub fn thread_status(thread: &Thread, object: Handle) -> Result<Status> {
    let object = Category::Thread.open(thread, object)?;
    let is_carrying =
        threads::find(thread.raw(), object).is_some_and(|live| live.mounted().is_some());
    Ok(if is_carrying { Status::Carrying } else { Status::of(object) })
}

/// Whether it is a virtual thread that has been started, and has yet to get its first carrier.
pub fn awaits_first_run(thread: &Thread, object: Handle) -> Result<bool> {
    let object = Category::Thread.open(thread, object)?;
    Ok(threads::is_virtual(object)
        && threads::find(thread.raw(), object).is_none()
        && !matches!(Status::of(object), Status::New | Status::Terminated))
}

/// The unfinished continuation of a virtual thread that [`awaits_first_run`].
fn pending_continuation<'t>(thread: &'t Thread, object: Handle) -> Result<Option<Obj<'t>>> {
    if !awaits_first_run(thread, object)? {
        return Ok(None);
    }
    let continuation = object.get(thread).get_ref(&VIRTUAL_CONTINUATION);
    Ok(continuation.filter(|continuation| continuation.get::<u8>(&CONTINUATION_DONE) == 0))
}

/// The thread that [`started_thread`] has made for a virtual thread that [`awaits_first_run`].
pub fn pending_thread(thread: &Thread, object: Handle) -> Result<Option<Arc<JavaThread>>> {
    Ok(pending_continuation(thread, object)?.and_then(continuation::thread_of))
}

/// Like [`live_thread`], and also for a virtual thread that [`awaits_first_run`].
///
/// The VM otherwise makes a virtual thread's [`JavaThread`] at its first mount. This makes it early, so
/// that it can be suspended and watched. It has no frames and no object until it runs.
pub fn started_thread(thread: &mut Thread, object: Handle) -> Result<Option<Arc<JavaThread>>> {
    if let Some(live) = live_thread(thread, object)? {
        return Ok(Some(live));
    }
    // With the world stopped, no carrier is in the middle of making it.
    thread.with_world(|thread, _| {
        let Some(pending) = pending_continuation(thread, object)? else {
            return live_thread(thread, object);
        };
        continuation::thread_of(pending)
            .map_or_else(|| continuation::create_thread(pending), Ok)
            .map(Some)
            .map_err(|_| Error::OutOfMemory)
    })
}

/// The group of a `java.lang.Thread`. One that has ended has none.
pub fn thread_group<'s>(thread: &Thread<'s>, object: Handle) -> Result<Option<Handle<'s>>> {
    let object = Category::Thread.open(thread, object)?;
    if Status::of(object) == Status::Terminated {
        return Ok(None);
    }
    if !threads::is_virtual(object) {
        return Ok(thread.handle_of(THREAD_GROUP.get_ref(object)));
    }
    // The JDK makes their group when it first needs it.
    let group =
        CONSTANTS.if_loaded().and_then(|class| class.mirror(thread.raw()).get_ref(&VIRTUAL_GROUP));
    Ok(thread.handle_of(group).or_else(|| top_groups(thread).pop()))
}

/// Sets the thread's interrupt status and ends its wait, without calling `Thread.interrupt`.
pub fn interrupt(thread: &Thread, object: Handle) -> Result<()> {
    Category::Thread.open(thread, object).map(|object| threads::interrupt(thread.raw(), object))
}

/// The name of a `java.lang.ThreadGroup`.
pub fn group_name(thread: &Thread, group: Handle) -> Result<String> {
    let name = Category::ThreadGroup.open(thread, group)?.get_ref(&GROUP_NAME);
    Ok(name.map(strings::to_rust).unwrap_or_default())
}

/// The parent of a `java.lang.ThreadGroup`.
pub fn group_parent<'s>(thread: &Thread<'s>, group: Handle) -> Result<Option<Handle<'s>>> {
    Ok(thread.handle_of(Category::ThreadGroup.open(thread, group)?.get_ref(&GROUP_PARENT)))
}

/// The live threads that are directly in the group, oldest first.
pub fn group_threads<'s>(thread: &Thread<'s>, group: Handle) -> Result<Vec<Handle<'s>>> {
    let group = Category::ThreadGroup.open(thread, group)?;
    let members = threads::visible_objects(thread.raw())
        .into_iter()
        .filter(|member| THREAD_GROUP.get_ref(*member) == Some(group));
    Ok(members.map(|member| thread.handle(member)).collect())
}

/// The groups that are directly in the group.
pub fn subgroups<'s>(thread: &Thread<'s>, group: Handle) -> Result<Vec<Handle<'s>>> {
    let children = fields::subgroups(Category::ThreadGroup.open(thread, group)?).into_iter();
    Ok(children.map(|child| thread.handle(child)).collect())
}

/// The groups without a parent. The JDK makes just one, which is called `system`.
pub fn top_groups<'s>(thread: &Thread<'s>) -> Vec<Handle<'s>> {
    let any = threads::visible_objects(thread.raw())
        .into_iter()
        .find_map(|member| THREAD_GROUP.get_ref(member));
    let top = successors(any, |group| group.get_ref(&GROUP_PARENT)).last();
    thread.handle_of(top).into_iter().collect()
}

/// Whether a `java.lang.Thread` is a virtual one.
pub fn is_virtual_thread(thread: &Thread, object: Handle) -> Result<bool> {
    Category::Thread.open(thread, object).map(threads::is_virtual)
}
