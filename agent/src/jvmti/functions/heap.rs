//! Objects, their tags, and heap walks. The world is stopped while callbacks run.

use fathom_vm::tool::native::{self, Node, RootKind};
use fathom_vm::tool::{self, Class, inspect};
use rustc_hash::FxHashSet;

use super::walk::{self, Edge, Fields, Flow, Visitor};
use crate::jvmti::c::{self, Callback, In, Length, Out, Ref, Word, address, address_mut};
use crate::jvmti::context::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require, unsigned};
use crate::jvmti::events::deferred;
use crate::jvmti::ids::{MethodId, position};
use crate::jvmti::tags::Tags;

pub fn hash_code(cx: &mut Context, object: Ref, out: Out<u32>) -> Result {
    out.set(inspect::identity_hash(cx.thread, cx.object(object)?))
}

pub fn size(cx: &mut Context, object: Ref, out: Out<usize>) -> Result {
    out.set(Node::of(cx.thread, cx.object(object)?).size())
}

pub fn tag(cx: &mut Context, object: Ref, out: Out<i64>) -> Result {
    out.set(cx.env.tags.lock().get(Node::of(cx.thread, cx.object(object)?)))
}

pub fn set_tag(cx: &mut Context, object: Ref, tag: i64) -> Result {
    let object = cx.object(object)?;
    let is_first = cx.env.tags.lock().is_empty();
    if is_first {
        cx.env.subscribe(cx.thread);
    }
    cx.env.tags.lock().set(Node::of(cx.thread, object), tag);
    Ok(())
}

pub fn objects_with_tags(
    cx: &mut Context,
    tag_count: Length,
    tags: In<i64>,
    count: Out<i32>,
    objects: Out<Out<Ref>>,
    their_tags: Out<Out<i64>>,
) -> Result {
    let wanted: FxHashSet<_> = tags.to_vec(tag_count)?.into_iter().collect();
    require(!wanted.contains(&0), Error::ILLEGAL_ARGUMENT)?;
    let (found, tags): (Vec<_>, Vec<i64>) = {
        let all = cx.env.tags.lock();
        let entries = all.iter().filter(|(_, tag)| wanted.contains(tag));
        entries.filter_map(|(weak, tag)| Some((weak.upgrade(cx.thread)?, *tag))).unzip()
    };
    count.set(found.len() as i32)?;
    if objects.is_wanted() {
        objects.set(cx.array_of(&found)?)?;
    }
    if their_tags.is_wanted() { their_tags.set(c::array(tags)?) } else { Ok(()) }
}

pub fn collect(cx: &mut Context) -> Result {
    deferred::delivering_here(cx.thread, tool::collect_garbage);
    Ok(())
}

pub fn set_sampling_interval(_: &Environment, bytes: i32) -> Result {
    unsigned(bytes).map(native::set_sampling_interval)
}

/// What callbacks are told of an object. `tag` is the address of its tag, which they may change.
#[derive(Clone, Copy)]
pub struct ObjectInfo {
    pub class_tag: Word,
    pub size: Word,
    pub tag: Word,
    pub length: Word,
}

/// Runs a callback about an object, and stores the tag that it leaves.
pub fn with_object_info(
    env: &Environment,
    object: Node,
    call: impl FnOnce(ObjectInfo) -> i32,
) -> i32 {
    let (old, class_tag) = read_tags(&env.tags.lock(), object);
    let mut tag = old;
    let length = object.array_length().unwrap_or(-1_isize as Word);
    let answer = call(ObjectInfo {
        class_tag: class_tag as Word,
        size: object.size(),
        tag: address_mut(&mut tag),
        length,
    });
    if tag != old {
        env.tags.lock().set(object, tag);
    }
    answer
}

fn read_tags(tags: &Tags, object: Node) -> (i64, i64) {
    (tags.get(object), tags.of_class(object))
}

/// The start of a `jvmtiHeapCallbacks`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    object: Option<Callback>,
    reference: Option<Callback>,
    primitive_field: Option<Callback>,
    array: Option<Callback>,
    string: Option<Callback>,
}

struct Reporter {
    env: &'static Environment,
    filter: HeapFilter,
    class: Option<&'static Class>,
    callbacks: Callbacks,
    data: Word,
}

bitflags::bitflags! {
    /// The objects to leave out.
    #[derive(Clone, Copy)]
    struct HeapFilter: i32 {
        const TAGGED = 0x4;
        const UNTAGGED = 0x8;
        const CLASS_TAGGED = 0x10;
        const CLASS_UNTAGGED = 0x20;
    }

    /// What a callback returns.
    struct Visit: i32 {
        const OBJECTS = 0x100;
        const ABORT = 0x8000;
    }
}

impl Reporter {
    fn new(
        cx: &Context,
        filter: i32,
        class: Ref,
        callbacks: In<Callbacks>,
        data: Word,
    ) -> Result<Self> {
        let class = (class != Ref::NULL).then(|| cx.class(class)).transpose()?;
        let filter = HeapFilter::from_bits_truncate(filter);
        Ok(Self { env: cx.env, filter, class, callbacks: callbacks.read()?, data })
    }

    /// Calls the agent unless the filters leave the object out. Returns whether to follow its references.
    fn report(
        &self,
        callback: Option<Callback>,
        object: Node,
        call: impl FnOnce(Callback, ObjectInfo) -> i32,
    ) -> Flow<bool> {
        let is_wanted = |_: &Callback| {
            let (tag, class_tag) = read_tags(&self.env.tags.lock(), object);
            let own = if tag != 0 { HeapFilter::TAGGED } else { HeapFilter::UNTAGGED };
            let of_class =
                if class_tag != 0 { HeapFilter::CLASS_TAGGED } else { HeapFilter::CLASS_UNTAGGED };
            !self.filter.intersects(own | of_class)
                && self.class.is_none_or(|class| class == object.class())
        };
        let answer = match callback.filter(is_wanted) {
            Some(callback) => {
                Visit::from_bits_truncate(with_object_info(self.env, object, |info| {
                    call(callback, info)
                }))
            }
            None => Visit::OBJECTS,
        };
        if answer.contains(Visit::ABORT) {
            Flow::Break(())
        } else {
            Flow::Continue(answer.contains(Visit::OBJECTS))
        }
    }

    /// The kind of a root, and its `jvmtiHeapReferenceInfo`.
    fn describe(&self, root: RootKind) -> (Word, Option<[Word; 8]>) {
        let on = |(thread, id): (Node, i64), depth, method, at, slot| {
            Some([
                self.env.tags.lock().get(thread) as Word,
                id as Word,
                depth,
                method,
                at,
                slot,
                0,
                0,
            ])
        };
        match root {
            RootKind::Global => (21, None),
            RootKind::BootClass => (22, None),
            RootKind::Monitor => (23, None),
            RootKind::Local { thread, depth, location, slot } => {
                (24, on(thread, depth, MethodId::at(location).0, position(location) as Word, slot))
            }
            RootKind::NativeLocal { thread, top } => {
                (25, on(thread, 0, top.map_or(0, |top| MethodId::at(top).0), 0, 0))
            }
            RootKind::Thread => (26, None),
            RootKind::Other => (27, None),
        }
    }
}

fn index_info(index: usize) -> [Word; 8] {
    [index, 0, 0, 0, 0, 0, 0, 0]
}

impl Visitor for Reporter {
    fn on_edge(&mut self, edge: Edge, target: Node) -> Flow<bool> {
        self.report(self.callbacks.reference, target, |callback, to| {
            let call = |kind, info: Option<[Word; 8]>, from_class_tag, from_tag| {
                let info = info.as_ref().map_or(0, address);
                callback.call(&[
                    kind,
                    info,
                    to.class_tag,
                    from_class_tag,
                    to.size,
                    to.tag,
                    from_tag,
                    to.length,
                    self.data,
                ])
            };
            match edge {
                Edge::Root(root) => {
                    let (kind, info) = self.describe(root);
                    call(kind, info, 0, 0)
                }
                Edge::From { referrer, link, index } => {
                    let report = |from: ObjectInfo| {
                        call(link as Word, index.map(index_info), from.class_tag, from.tag)
                    };
                    if referrer.address() == target.address() {
                        report(to)
                    } else {
                        with_object_info(self.env, referrer, report)
                    }
                }
            }
        })
    }

    fn on_object(&mut self, object: Node, fields: &mut Fields) -> Flow {
        let callbacks = self.callbacks;
        let data = self.data;
        for (link, index, value) in
            callbacks.primitive_field.map(|_| fields.primitives(object)).unwrap_or_default()
        {
            self.report(callbacks.primitive_field, object, |callback, of| {
                let bits = object.bits_of(value) as Word;
                let letter = value.kind().letter() as Word;
                callback.call(&[
                    link as Word,
                    address(&index_info(index)),
                    of.class_tag,
                    of.tag,
                    bits,
                    letter,
                    data,
                ])
            })?;
        }
        if let Some((kind, elements)) = object.primitive_elements() {
            self.report(callbacks.array, object, |callback, of| {
                callback.call(&[
                    of.class_tag,
                    of.size,
                    of.tag,
                    of.length,
                    kind.letter() as Word,
                    elements as Word,
                    data,
                ])
            })?;
        }
        if let Some(text) = callbacks.string.and_then(|_| object.text()) {
            self.report(callbacks.string, object, |callback, of| {
                callback.call(&[
                    of.class_tag,
                    of.size,
                    of.tag,
                    address(&text[..]),
                    text.len(),
                    data,
                ])
            })?;
        }
        Flow::Continue(())
    }
}

pub fn follow_references(
    cx: &mut Context,
    filter: i32,
    class: Ref,
    start: Ref,
    callbacks: In<Callbacks>,
    data: Word,
) -> Result {
    let mut reporter = Reporter::new(cx, filter, class, callbacks, data)?;
    let start = cx.nullable(start)?;
    cx.env.subscribe(cx.thread);
    walk::follow(cx.thread, start, &mut reporter);
    Ok(())
}

pub fn iterate(
    cx: &mut Context,
    filter: i32,
    class: Ref,
    callbacks: In<Callbacks>,
    data: Word,
) -> Result {
    let mut reporter = Reporter::new(cx, filter, class, callbacks, data)?;
    let mut fields = Fields::default();
    cx.env.subscribe(cx.thread);
    walk::each_object(cx.thread, |object| {
        reporter.report(reporter.callbacks.object, object, |callback, of| {
            callback.call(&[of.class_tag, of.size, of.tag, of.length, data])
        })?;
        reporter.on_object(object, &mut fields)
    });
    Ok(())
}
