//! `java.lang.StackWalker`, which takes the calling thread's frames in batches.
//!
//! The whole walk happens inside a callback, so the frames that it covers stay where they are.

use std::cell::Cell;

use super::stack_traces::fill_element;
use crate::classes::known::{self, KnownField, known_classes};
use crate::classes::{Class, Method, dynamic};
use crate::heap::{Handle, Obj};
use crate::jdk::reflection;
use crate::jni::{Ref, exported};
use crate::runtime::{Exception, Result};
use crate::stack::{FrameKey, Location};
use crate::threads::Thread;

known_classes! {
    STACK_WALKER = "java/lang/StackWalker" {}
    ABSTRACT_WALKER = "java/lang/StackStreamFactory$AbstractStackWalker" {
        CONSUME = "doStackWalk" "(JIIII)Ljava/lang/Object;",
    }
    FRAME_INFO = "java/lang/StackFrameInfo" {
        FRAME_MEMBER = "memberName",
        FRAME_BCI = "bci",
    }
}

static MEMBER_CLASS: KnownField = KnownField::new(&known::MEMBER_NAME, "clazz");
static MEMBER_FLAGS: KnownField = KnownField::new(&known::MEMBER_NAME, "flags");

/// The bits of a walk's mode.
const ONLY_CLASSES: i64 = 0x2;
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

/// The frame at which a walk goes on, if any is left. The JDK holds its address as the anchor.
type Cursor = Cell<Option<FrameKey>>;

fn is_walker(class: &Class) -> bool {
    STACK_WALKER.is(class) || ABSTRACT_WALKER.is_supertype_of(class)
}

/// The kind of member and of reference, in the bits where `MemberName` keeps them.
fn member_flags(method: &Method) -> i32 {
    const METHOD: i32 = 0x1_0000;
    const CONSTRUCTOR: i32 = 0x2_0000;
    const INVOKE_STATIC: i32 = 6 << 24;
    const INVOKE_SPECIAL: i32 = 7 << 24;
    let member = if method.is_constructor() { CONSTRUCTOR } else { METHOD };
    let reference = if method.is_static() { INVOKE_STATIC } else { INVOKE_SPECIAL };
    reflection::method_modifiers(method) | member | reference
}

/// The JDK asks for the method's name and type only if the program does.
fn fill_info(thread: &Thread, info: Obj, location: Location) {
    let method = location.method();
    info.set(&FRAME_BCI, i32::from(location.bci.unwrap_or(0)));
    if let Some(member) = info.get_ref(&FRAME_MEMBER) {
        member.set_ref(&MEMBER_CLASS, Some(method.class().mirror(thread)));
        member.set(&MEMBER_FLAGS, member_flags(method));
        dynamic::set_target(member, method);
    }
}

/// Puts up to `count` frames in `buffer` from `start` on, and gives the index after the last.
fn fill_batch(
    thread: &mut Thread,
    cursor: &Cursor,
    mode: i64,
    count: i32,
    start: i32,
    buffer: Ref,
) -> Result<i32> {
    let buffer = buffer.object(thread)?;
    if start < 0 || count < 0 || start as usize + count as usize > buffer.get(thread).length() {
        return Err(thread.throw(Exception::IllegalArgument, "not enough space in buffers"));
    }
    let shows_hidden = mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0;
    let batch: Vec<_> = {
        let first = cursor.get();
        let frames = thread.frames().filter_map(|frame| Some((frame.key(), frame.location()?)));
        let frames = frames.skip_while(|&(key, _)| Some(key) != first);
        let mut frames = frames.filter(|(_, location)| shows_hidden || !location.body.is_hidden());
        let batch = frames.by_ref().take(count as usize).map(|(_, location)| location).collect();
        cursor.set(frames.next().map(|(key, _)| key));
        batch
    };
    if let Some(asker) =
        batch.first().copied().map(Location::method).filter(|_| mode & FOR_CALLER_CLASS != 0)
        && asker.is_caller_sensitive()
    {
        let message =
            format!("StackWalker::getCallerClass called from @CallerSensitive '{asker}' method");
        return Err(thread.throw(Exception::UnsupportedOperation, message));
    }
    let buffer = buffer.get(thread);
    for (&location, index) in batch.iter().zip(start as usize..) {
        if mode & ONLY_CLASSES != 0 {
            buffer.set_element(index, Some(location.method().class().mirror(thread)));
        } else if let Some(info) = buffer.element(index) {
            fill_info(thread, info, location);
        }
    }
    Ok(start + batch.len() as i32)
}

exported! {
    fn JVM_CallStackWalk(
        thread: &mut Thread,
        walker: Ref,
        mode: i64,
        skip: i32,
        count: i32,
        start: i32,
        buffer: Ref,
    ) -> Result<Option<Handle>> {
        if mode & LIVE_FRAMES != 0 {
            return Err(thread.throw(
                Exception::UnsupportedOperation,
                "Fathom does not implement LiveStackFrame",
            ));
        }
        let frames =
            thread.frames().filter_map(|frame| Some((frame.key(), frame.body()?.method().class())));
        let first = frames.skip_while(|(_, class)| is_walker(class)).nth(skip.max(0) as usize);
        let cursor = Cursor::new(first.map(|(key, _)| key));
        let end = fill_batch(thread, &cursor, mode, count, start, buffer)?;
        let (walker, anchor) = (walker.object(thread)?, &raw const cursor as i64);
        let arguments =
            [walker.into(), anchor.into(), skip.into(), count.into(), start.into(), end.into()];
        Ok(CONSUME.call(thread, &arguments)?.object())
    }

    fn JVM_MoreStackWalk(
        thread: &mut Thread,
        _: Ref,
        mode: i64,
        anchor: *const Cursor,
        count: i32,
        start: i32,
        buffer: Ref,
    ) -> Result<i32> {
        // SAFETY: the JDK passes the anchor only on the walk's thread, and only until the walk returns.
        fill_batch(thread, unsafe { &*anchor }, mode, count, start, buffer)
    }

    fn JVM_InitStackTraceElement(thread: &mut Thread, element: Ref, info: Ref) -> Result<()> {
        let element = element.object(thread)?;
        let location = info.peek(thread).and_then(|info| {
            let method = dynamic::target_of(info.get_ref(&FRAME_MEMBER)?)?;
            let bci = (!method.is_native()).then(|| info.get::<i32>(&FRAME_BCI) as u16);
            Some(Location { body: method.body(), bci })
        });
        let location = location
            .ok_or_else(|| thread.throw(Exception::Internal, "uninitialized StackFrameInfo"))?;
        fill_element(thread, element, location)
    }
}
