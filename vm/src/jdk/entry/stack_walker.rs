//! `java.lang.StackWalker`, which takes frames in batches.
//!
//! The whole walk happens inside a callback, so the frames that it covers stay where they are. The JDK
//! keeps a continuation from running while it is being walked.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::cell::Cell;
use std::sync::Arc;

use super::live_frames::Contents;
use super::stack_traces::fill_element;
use crate::heap::{Handle, Obj};
use crate::image::release;
use crate::image::release::StackWalking;
use crate::jni::recorded::{self, Named, Namespace};
use crate::jni::{Ref, exported};
use crate::jni::{entry_points, exported_as_is};
use crate::loading::dynamic;
use crate::model::known::{KnownField, known_classes};
use crate::model::{Class, Method, known};
use crate::runtime::{reflection, strings};
use crate::stack::{FrameKey, Location};
use crate::threads::Env;
use crate::threads::{Exception, JavaThread, Result, Stopped, Thread, continuation};
use crate::{heap, threads};

known_classes! {
    STACK_WALKER = "java/lang/StackWalker" {}
    ABSTRACT_WALKER = "java/lang/StackStreamFactory$AbstractStackWalker" {
        CONSUME = "doStackWalk" "(JIIII)Ljava/lang/Object;",
    }
    FRAME_INFO = "java/lang/StackFrameInfo" {
        FRAME_MEMBER = "memberName",
        FRAME_BCI = "bci",
        FRAME_NAME = "name",
        FRAME_TYPE = "type",
    }
    CLASS_FRAME_INFO = "java/lang/ClassFrameInfo" {
        FRAME_SUBJECT = "classOrMemberName",
        FRAME_FLAGS = "flags",
    }
    RESOLVED_NAME = "java/lang/invoke/ResolvedMethodName" {
        RESOLVED_CLASS = "vmholder",
    }
}

static MEMBER_CLASS: KnownField = KnownField::new(&known::MEMBER_NAME, "clazz");
static MEMBER_FLAGS: KnownField = KnownField::new(&known::MEMBER_NAME, "flags");

/// The bits of a walk's mode.
const ONLY_CLASSES: i32 = 0x2;
const FOR_CALLER_CLASS: i32 = 0x4;
const SHOW_HIDDEN: i32 = 0x20;
const LIVE_FRAMES: i32 = 0x100;

/// A walk in progress. The JDK holds its address as the anchor.
struct Cursor {
    /// A continuation that has not started has no thread.
    walked: Option<Arc<JavaThread>>,
    next: Cell<Option<FrameKey>>,
}

impl Cursor {
    fn look<R: Default>(&self, thread: &mut Thread, work: impl FnOnce(&Thread, Stopped) -> R) -> R {
        let walked = self.walked.as_ref();
        walked.and_then(|walked| threads::hold(thread, walked, work)).unwrap_or_default()
    }
}

fn is_walker(class: &Class) -> bool {
    STACK_WALKER.is(class) || ABSTRACT_WALKER.is_supertype_of(class)
}

/// The modifiers and the kind of member, in the bits where `MemberName` keeps them.
fn member_flags(method: &Method) -> i32 {
    const METHOD: i32 = 0x1_0000;
    const CONSTRUCTOR: i32 = 0x2_0000;
    reflection::method_modifiers(method)
        | if method.is_constructor() { CONSTRUCTOR } else { METHOD }
}

/// The JDK asks for the method's name and type only if the program does.
fn fill_info(thread: &Thread, info: Obj, location: Location) {
    const INVOKE_STATIC: i32 = 6 << 24;
    const INVOKE_SPECIAL: i32 = 7 << 24;
    let method = location.method();
    info.set(&FRAME_BCI, i32::from(location.bci.unwrap_or(0)));
    if let Some(member) = info.get_ref(&FRAME_MEMBER) {
        member.set_ref(&MEMBER_CLASS, Some(method.class().mirror(thread)));
        member.set(
            &MEMBER_FLAGS,
            member_flags(method) | if method.is_static() { INVOKE_STATIC } else { INVOKE_SPECIAL },
        );
        dynamic::set_target(member, method);
    }
}

fn fill_class_info(thread: &mut Thread, info: Handle, location: Location, mode: i32) -> Result<()> {
    const CALLER_SENSITIVE: i32 = 0x10_0000;
    const HIDDEN: i32 = 0x40_0000;
    const OF_THE_WALKER: i32 = !0xFF_FFFF;
    let method = location.method();
    let mut subject = thread.mirror(method.class());
    if mode & ONLY_CLASSES == 0 {
        let name = RESOLVED_NAME
            .initialised(thread)
            .and_then(|class| heap::new_instance(thread, class))?;
        name.get(thread).set_ref(&RESOLVED_CLASS, Some(subject.get(thread)));
        name.get(thread).set_metadata(&known::RESOLVED_METHOD_TARGET, method);
        info.get(thread).set(&FRAME_BCI, i32::from(location.bci.unwrap_or(0)));
        subject = name;
    }
    let marks = (i32::from(method.is_caller_sensitive()) * CALLER_SENSITIVE)
        | (i32::from(location.body.is_hidden()) * HIDDEN);
    let info = info.get(thread);
    info.set(
        &FRAME_FLAGS,
        info.get::<i32>(&FRAME_FLAGS) & OF_THE_WALKER | member_flags(method) | marks,
    );
    info.set_ref(&FRAME_SUBJECT, Some(subject.get(thread)));
    Ok(())
}

fn method_of(thread: &mut Thread, info: Handle) -> Result<&'static Method> {
    let info = info.get(thread);
    let method = match release::stack_walking() {
        StackWalking::Counted => info
            .get_ref(&FRAME_SUBJECT)
            .and_then(|name| name.metadata(&known::RESOLVED_METHOD_TARGET)),
        _ => info.get_ref(&FRAME_MEMBER).and_then(dynamic::target_of),
    };
    method.ok_or_else(|| thread.throw(Exception::Internal, "uninitialized StackFrameInfo"))
}

/// Puts frames in `buffer` from `start` on. Returns their count or their end index, whichever this JDK expects.
fn fill_batch(
    thread: &mut Thread,
    cursor: &Cursor,
    mode: i32,
    size: i32,
    start: i32,
    buffer: Ref,
) -> Result<i32> {
    let is_counted = release::stack_walking() == StackWalking::Counted;
    let buffer = buffer.object(thread)?;
    let count = if is_counted { size - start } else { size };
    if start < 0 || count < 0 || start as usize + count as usize > buffer.get(thread).length() {
        return Err(thread.throw(Exception::IllegalArgument, "not enough space in buffers"));
    }
    let shows_hidden = mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0;
    let batch: Vec<_> = cursor.look(thread, |current, walked| {
        let first = cursor.next.get();
        let frames = walked.frames().filter_map(|frame| Some((frame.key(), frame.location()?)));
        let frames = frames.skip_while(|&(key, _)| Some(key) != first);
        let mut frames = frames.filter(|(_, location)| shows_hidden || !location.body.is_hidden());
        let batch = frames.by_ref().take(count as usize);
        let batch = batch.inspect(|(_, location)| location.body.keep(current)).collect();
        cursor.next.set(frames.next().map(|(key, _)| key));
        batch
    });
    if let Some(asker) = batch
        .first()
        .map(|(_, location)| location.method())
        .filter(|_| mode & FOR_CALLER_CLASS != 0)
        && asker.is_caller_sensitive()
    {
        let message =
            format!("StackWalker::getCallerClass called from @CallerSensitive '{asker}' method");
        return Err(thread.throw(Exception::UnsupportedOperation, message));
    }
    for (&(key, location), index) in batch.iter().zip(start as usize..) {
        let info = thread.handle_of(buffer.get(thread).element(index));
        if let Some(info) = info.filter(|_| mode & LIVE_FRAMES != 0) {
            let contents =
                cursor.look(thread, |current, walked| Contents::of(current, walked, key));
            contents.store(thread, info)?;
        }
        match info {
            Some(info) if is_counted => fill_class_info(thread, info, location, mode)?,
            _ if mode & ONLY_CLASSES != 0 => buffer
                .get(thread)
                .set_element(index, Some(location.method().class().mirror(thread))),
            Some(info) => fill_info(thread, info.get(thread), location),
            None => {}
        }
    }
    Ok(batch.len() as i32 + if is_counted { 0 } else { start })
}

/// An argument whose type depends on the JDK.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Word(usize);

impl Word {
    fn int(self) -> i32 {
        self.0 as i32
    }

    fn object(self) -> Ref {
        // SAFETY: it is called only on a word that this JDK passes a reference in.
        unsafe { Ref::at(self.0 as *mut usize) }
    }
}

exported_as_is! {
    /// The `Word`s are the scope, the continuation, the batch size, the start and the buffer. JDK 17 passes only the
    /// last three of those, in `first` to `third`.
    fn JVM_CallStackWalk(
        env: Env,
        walker: Ref,
        mode: i32,
        skip: i32,
        first: Word,
        second: Word,
        third: Word,
        fourth: Word,
        fifth: Word,
    ) -> Ref {
        let (continuation, size, start, buffer) = match release::stack_walking() {
            StackWalking::Plain => (Ref::NULL, first, second, third),
            _ => (second.object(), third, fourth, fifth),
        };
        begin_walk(env, walker, mode, skip, continuation, size.int(), start.int(), buffer.object())
    }

    /// The newest JDK passes the size of the last batch first, and the others nothing last.
    fn JVM_MoreStackWalk(
        env: Env,
        _walker: Ref,
        mode: i32,
        anchor: Named,
        first: Word,
        second: Word,
        third: Word,
        fourth: Word,
    ) -> i32 {
        let [size, start, buffer] = match release::stack_walking() {
            StackWalking::Counted => [second, third, fourth],
            _ => [first, second, third],
        };
        continue_walk(env, mode, anchor, size.int(), start.int(), buffer.object())
    }
}

entry_points! {
    fn begin_walk(
        thread: &mut Thread,
        walker: Ref,
        mode: i32,
        skip: i32,
        continuation: Ref,
        size: i32,
        start: i32,
        buffer: Ref,
    ) -> Result<Option<Handle>> {
        let continuation = continuation.peek(thread);
        let walked = continuation.map_or_else(|| Some(thread.shared()), continuation::thread_of);
        let cursor = Cursor { walked, next: Cell::new(None) };
        cursor.next.set(cursor.look(thread, |_, walked| {
            let frames = walked
                .frames()
                .filter_map(|frame| Some((frame.key(), frame.body()?.method().class())));
            frames
                .skip_while(|(_, class)| is_walker(class))
                .nth(skip.max(0) as usize)
                .map(|(key, _)| key)
        }));
        let filled = fill_batch(thread, &cursor, mode, size, start, buffer)?;
        let [one, other] = match release::stack_walking() {
            StackWalking::Counted => [filled, start + filled],
            _ => [size, filled],
        };
        let walker = walker.object(thread)?;
        let anchor = recorded::name(thread, Namespace::Address, &raw const cursor as usize) as i64;
        let arguments =
            [walker.into(), anchor.into(), skip.into(), one.into(), start.into(), other.into()];
        Ok(CONSUME.call(thread, &arguments)?.object())
    }

    fn continue_walk(thread: &mut Thread, mode: i32, anchor: Named, size: i32, start: i32, buffer: Ref) -> Result<i32> {
        // SAFETY: the JDK passes the anchor only on the walk's thread, and only until the walk returns.
        let cursor = unsafe { &*(anchor.bits() as *const Cursor) };
        fill_batch(thread, cursor, mode, size, start, buffer)
    }
}

exported! {
    /// A walk ends at the base of its own continuation, and does not go on into an enclosing one.
    fn JVM_SetStackWalkContinuation(_thread: &mut Thread, _: Ref, anchor: Named) {
        // SAFETY: as in `continue_walk`.
        unsafe { &*(anchor.bits() as *const Cursor) }.next.set(None);
    }

    fn JVM_InitStackTraceElement(thread: &mut Thread, element: Ref, info: Ref) -> Result<()> {
        let element = element.object(thread)?;
        let info = info.object(thread)?;
        let method = method_of(thread, info)?;
        let bci = (!method.is_native()).then(|| info.get(thread).get::<i32>(&FRAME_BCI) as u16);
        fill_element(thread, element, Location { body: method.body(), bci })
    }

    fn JVM_ExpandStackFrameInfo(thread: &mut Thread, info: Ref) -> Result<()> {
        let info = info.object(thread)?;
        let method = method_of(thread, info)?;
        for (field, text) in [(&FRAME_NAME, method.name()), (&FRAME_TYPE, method.descriptor())] {
            if info.get(thread).get_ref(field).is_none() {
                let text = strings::new_interned(thread, text)?;
                info.get(thread).set_ref(field, Some(text.get(thread)));
            }
        }
        Ok(())
    }
}
