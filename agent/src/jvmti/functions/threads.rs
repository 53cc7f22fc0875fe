//! Threads and their groups.

use std::mem::offset_of;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, Handle, State, Status, Thread, Value, native};

use crate::jvmti::c::{self, Callback, Out, Ref, Word, address};
use crate::jvmti::context::{Context, named};
use crate::jvmti::error::{Error, Result, require};
use crate::jvmti::suspend_all;

/// A field of one of the JDK's classes, if this release has it.
fn jdk_field<'s>(
    cx: &Context<'_, 's>,
    object: Handle,
    class: &str,
    name: &str,
) -> Option<Value<'s>> {
    let class =
        object.class(cx.thread).superclass_chain().find(|each| each.is_boot_class(class))?;
    inspect::field_value(
        cx.thread,
        Some(object),
        class.fields().iter().find(|field| field.name() == name)?,
    )
    .ok()
}

/// The platform threads that are alive.
pub fn live_objects<'s>(cx: &Context<'_, 's>) -> Vec<Handle<'s>> {
    let platform = tool::threads(cx.thread).into_iter().filter(|each| !each.is_virtual());
    let objects = platform.filter_map(|each| inspect::thread_object(cx.thread, &each));
    objects.filter(|&object| inspect::thread_status(cx.thread, object) != Ok(Status::New)).collect()
}

bitflags::bitflags! {
    /// The bits of a thread's state that its [`Status`] does not have.
    struct StateFlags: i32 {
        const SUSPENDED = 0x10_0000;
        const INTERRUPTED = 0x20_0000;
        const IN_NATIVE = 0x40_0000;
    }
}

pub fn state_of(thread: &Thread, object: Handle) -> Result<i32> {
    let status = inspect::thread_status(thread, object)?;
    let mut flags = StateFlags::empty();
    if let Some(live) = inspect::live_thread(thread, object)? {
        let is_in_native = status == Status::Runnable && live.state() == State::Native;
        flags.set(StateFlags::IN_NATIVE, is_in_native);
        flags.set(StateFlags::SUSPENDED, live.suspend_count() > 0);
    } else if inspect::awaits_first_run(thread, object)? {
        let pending = inspect::pending_thread(thread, object)?;
        let is_suspended = pending.as_ref().is_some_and(|pending| pending.suspend_count() > 0);
        flags.set(StateFlags::SUSPENDED, is_suspended || suspend_all::covers(pending.as_deref()));
    } else {
        return Ok(status as i32);
    }
    flags.set(StateFlags::INTERRUPTED, native::is_interrupted(thread, object)?);
    Ok(status as i32 | flags.bits())
}

pub fn state(cx: &mut Context, thread: Ref, out: Out<i32>) -> Result {
    out.set(state_of(cx.thread, cx.thread_object(thread)?)?)
}

pub fn current(cx: &mut Context, out: Out<Ref>) -> Result {
    cx.give(out, cx.thread.object())
}

pub fn all(cx: &mut Context, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    cx.give_all(count, out, &live_objects(cx))
}

pub fn stop(cx: &mut Context, thread: Ref, exception: Ref) -> Result {
    let target = cx.live_thread(named(thread)?)?;
    if target.is_virtual() {
        cx.own_or_suspended(thread)?;
        // One that is parked would get the exception much later, and inside the JDK's scheduling.
        let is_own = target.id() == cx.thread.id();
        require(
            is_own || cx.with_stack(&target, |stack| Ok(stack.is_at_bytecode()))?,
            Error::OPAQUE_FRAME,
        )?;
    }
    Ok(tool::throw_in(cx.thread, &target, cx.of_category(exception, Category::Throwable)?)?)
}

pub fn interrupt(cx: &mut Context, thread: Ref) -> Result {
    let target = cx.begun_thread(named(thread)?)?;
    let object = cx.thread_object(thread)?;
    if target.is_some_and(|target| !target.is_virtual()) {
        return Ok(inspect::interrupt(cx.thread, object)?);
    }
    require(tool::interrupt_virtual(cx.thread, object), Error::INTERNAL)
}

#[repr(C)]
pub struct ThreadInfo {
    name: Out<u8>,
    priority: i32,
    is_daemon: bool,
    group: Ref,
    context_loader: Ref,
}

pub fn info(cx: &mut Context, thread: Ref, out: Out<ThreadInfo>) -> Result {
    let object = cx.thread_object(thread)?;
    out.check()?;
    out.set(ThreadInfo {
        name: c::text(&inspect::thread_name(cx.thread, object)?)?,
        priority: native::priority(cx.thread, object)?,
        is_daemon: native::is_daemon(cx.thread, object)?,
        group: Ref::NULL,
        context_loader: Ref::NULL,
    })?;
    let loader =
        jdk_field(cx, object, "java/lang/Thread", "contextClassLoader").and_then(Value::object);
    out.export(cx.exports, offset_of!(ThreadInfo, context_loader), loader)?;
    out.export(cx.exports, offset_of!(ThreadInfo, group), inspect::thread_group(cx.thread, object)?)
}

pub fn run_agent_thread(
    cx: &mut Context,
    thread: Ref,
    function: Option<Callback>,
    argument: Word,
    priority: i32,
) -> Result {
    let object = cx.of_category(thread, Category::Thread)?;
    let env = cx.env;
    let function = function.ok_or(Error::NULL_POINTER)?;
    require((1..=10).contains(&priority), Error::INVALID_PRIORITY)?;
    require(!inspect::is_virtual_thread(cx.thread, object)?, Error::UNSUPPORTED_OPERATION)?;
    require(inspect::thread_status(cx.thread, object)? == Status::New, Error::INVALID_THREAD)?;
    Ok(native::start_agent_thread(cx.thread, object, priority, move |thread| {
        native::with_local_references(thread, |thread| {
            let arguments = [address(env), native::jni_env(thread), argument];
            native::in_c(thread, || function.call(&arguments));
        });
    })?)
}

pub fn storage(cx: &mut Context, thread: Ref, out: Out<Word>) -> Result {
    let id = cx.live_thread(thread)?.id();
    out.set(cx.env.thread_storage.lock().get(&id).copied().unwrap_or(0))
}

pub fn set_storage(cx: &mut Context, thread: Ref, data: Word) -> Result {
    let id = cx.live_thread(thread)?.id();
    // The end of a thread clears its entry, but only if the environment has subscribed to that.
    let is_first = cx.env.thread_storage.lock().is_empty();
    if is_first {
        cx.env.subscribe(cx.thread);
    }
    cx.env.thread_storage.lock().insert(id, data);
    Ok(())
}

pub fn top_groups(cx: &mut Context, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    cx.give_all(count, out, &inspect::top_groups(cx.thread))
}

#[repr(C)]
pub struct GroupInfo {
    parent: Ref,
    name: Out<u8>,
    max_priority: i32,
    is_daemon: bool,
}

pub fn group_info(cx: &mut Context, group: Ref, out: Out<GroupInfo>) -> Result {
    let group = cx.of_category(group, Category::ThreadGroup)?;
    out.check()?;
    let field = |name| jdk_field(cx, group, "java/lang/ThreadGroup", name);
    let Some(Value::Int(max_priority)) = field("maxPriority") else { return Err(Error::INTERNAL) };
    let is_daemon = matches!(field("daemon"), Some(Value::Boolean(true)));
    let name = c::text(&inspect::group_name(cx.thread, group)?)?;
    out.set(GroupInfo { parent: Ref::NULL, name, max_priority, is_daemon })?;
    out.export(cx.exports, offset_of!(GroupInfo, parent), inspect::group_parent(cx.thread, group)?)
}

pub fn group_children(
    cx: &mut Context,
    group: Ref,
    thread_count: Out<i32>,
    threads: Out<Out<Ref>>,
    group_count: Out<i32>,
    groups: Out<Out<Ref>>,
) -> Result {
    let group = cx.of_category(group, Category::ThreadGroup)?;
    group_count.check().and(groups.check())?;
    cx.give_all(thread_count, threads, &inspect::group_threads(cx.thread, group)?)?;
    cx.give_all(group_count, groups, &inspect::subgroups(cx.thread, group)?)
}
