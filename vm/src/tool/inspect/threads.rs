//! What `java.lang.Thread` and `java.lang.ThreadGroup` objects say of themselves.
//!
//! Fields are read without their Java locks, which a suspended thread may hold.

use std::iter::successors;
use std::sync::Arc;

use super::{Category, Result};
use crate::heap::Handle;
use crate::model::known;
use crate::model::known::KnownField;
use crate::runtime::strings;
use crate::threads;
use crate::threads::fields::THREAD_GROUP;
use crate::threads::{JavaThread, Status, Thread, fields};

known::known_classes! {
    CONSTANTS = "java/lang/Thread$Constants" {
        VIRTUAL_GROUP = "VTHREAD_GROUP",
    }
}

static GROUP_NAME: KnownField = KnownField::new(&known::THREAD_GROUP, "name");
static GROUP_PARENT: KnownField = KnownField::new(&known::THREAD_GROUP, "parent");

/// The `java.lang.Thread`, which is missing while the thread is being set up and after its end.
pub fn thread_object(thread: &Thread, target: &JavaThread) -> Option<Handle> {
    thread.handle_of(target.java_object(thread))
}

/// The thread behind a `java.lang.Thread`, if it has been started and has not ended.
pub fn live_thread(thread: &Thread, object: Handle) -> Result<Option<Arc<JavaThread>>> {
    let found = threads::find(thread, Category::Thread.open(thread, object)?);
    Ok(found.filter(|found| !found.is_hidden()))
}

pub fn thread_name(thread: &Thread, object: Handle) -> Result<String> {
    let name = Category::Thread.open(thread, object)?.get_ref(&known::THREAD_NAME);
    Ok(name.map(strings::to_rust).unwrap_or_default())
}

pub fn thread_status(thread: &Thread, object: Handle) -> Result<Status> {
    let object = Category::Thread.open(thread, object)?;
    let is_carrying = threads::find(thread, object).is_some_and(|live| live.mounted().is_some());
    Ok(if is_carrying { Status::Carrying } else { Status::of(object) })
}

/// Whether it is a virtual thread that has been started, and has yet to get its first carrier.
pub fn awaits_first_run(thread: &Thread, object: Handle) -> Result<bool> {
    let object = Category::Thread.open(thread, object)?;
    Ok(threads::is_virtual(object)
        && threads::find(thread, object).is_none()
        && !matches!(Status::of(object), Status::New | Status::Terminated))
}

/// A thread that has ended has none.
pub fn thread_group(thread: &Thread, object: Handle) -> Result<Option<Handle>> {
    let object = Category::Thread.open(thread, object)?;
    if Status::of(object) == Status::Terminated {
        return Ok(None);
    }
    if !threads::is_virtual(object) {
        return Ok(thread.handle_of(THREAD_GROUP.get_ref(object)));
    }
    // The JDK makes their group when it first needs it.
    let group =
        CONSTANTS.if_loaded().and_then(|class| class.mirror(thread).get_ref(&VIRTUAL_GROUP));
    Ok(thread.handle_of(group).or_else(|| top_groups(thread).pop()))
}

/// Sets the thread's interrupt status and ends its wait, without calling `Thread.interrupt`.
pub fn interrupt(thread: &Thread, object: Handle) -> Result<()> {
    Category::Thread.open(thread, object).map(|object| threads::interrupt(thread, object))
}

pub fn group_name(thread: &Thread, group: Handle) -> Result<String> {
    let name = Category::ThreadGroup.open(thread, group)?.get_ref(&GROUP_NAME);
    Ok(name.map(strings::to_rust).unwrap_or_default())
}

pub fn group_parent(thread: &Thread, group: Handle) -> Result<Option<Handle>> {
    Ok(thread.handle_of(Category::ThreadGroup.open(thread, group)?.get_ref(&GROUP_PARENT)))
}

/// The live threads that are directly in the group, oldest first.
pub fn group_threads(thread: &Thread, group: Handle) -> Result<Vec<Handle>> {
    let group = Category::ThreadGroup.open(thread, group)?;
    let members = threads::visible_objects(thread)
        .into_iter()
        .filter(|member| THREAD_GROUP.get_ref(*member) == Some(group));
    Ok(members.map(|member| thread.handle(member)).collect())
}

pub fn subgroups(thread: &Thread, group: Handle) -> Result<Vec<Handle>> {
    let children = fields::subgroups(Category::ThreadGroup.open(thread, group)?).into_iter();
    Ok(children.map(|child| thread.handle(child)).collect())
}

/// The groups without a parent. The JDK makes just one, which is called `system`.
pub fn top_groups(thread: &Thread) -> Vec<Handle> {
    let any = threads::visible_objects(thread)
        .into_iter()
        .find_map(|member| THREAD_GROUP.get_ref(member));
    let top = successors(any, |group| group.get_ref(&GROUP_PARENT)).last();
    thread.handle_of(top).into_iter().collect()
}

pub fn is_virtual_thread(thread: &Thread, object: Handle) -> Result<bool> {
    Category::Thread.open(thread, object).map(threads::is_virtual)
}
