//! The heap walks of JVMTI 1.0.

use fathom_vm::tool::Class;
use fathom_vm::tool::native::{Node, RootKind};

use super::heap::{ObjectInfo, with_object_info};
use super::walk::{self, Edge, Flow, Link, Visitor};
use crate::jvmti::c::{Callback, Ref, Word};
use crate::jvmti::context::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require};
use crate::jvmti::ids::MethodId;

const NONE: Word = -1_isize as Word;

/// Reads a `jvmtiIterationControl`.
fn control(answer: i32) -> Flow<bool> {
    if answer == 0 { Flow::Break(()) } else { Flow::Continue(answer == 1) }
}

fn over(
    cx: &mut Context,
    class: Option<&Class>,
    filter: i32,
    callback: Option<Callback>,
    data: Word,
) -> Result {
    const TAGGED: i32 = 1;
    const UNTAGGED: i32 = 2;
    require((1..=3).contains(&filter), Error::ILLEGAL_ARGUMENT)?;
    let callback = callback.ok_or(Error::NULL_POINTER)?;
    let env = cx.env;
    env.subscribe(cx.thread);
    walk::each_object(cx.thread, |object| {
        let group = if env.tags.lock().get(object) != 0 { TAGGED } else { UNTAGGED };
        if filter & group != 0 && class.is_none_or(|class| object.class().is_subtype_of(class)) {
            control(with_object_info(env, object, |of| {
                callback.call(&[of.class_tag, of.size, of.tag, data])
            }))?;
        }
        Flow::Continue(())
    });
    Ok(())
}

pub fn over_heap(cx: &mut Context, filter: i32, callback: Option<Callback>, data: Word) -> Result {
    over(cx, None, filter, callback, data)
}

pub fn over_instances(
    cx: &mut Context,
    class: Ref,
    filter: i32,
    callback: Option<Callback>,
    data: Word,
) -> Result {
    let class = cx.class(class)?;
    over(cx, Some(class), filter, callback, data)
}

struct Reporter {
    env: &'static Environment,
    root: Option<Callback>,
    stack: Option<Callback>,
    reference: Option<Callback>,
    data: Word,
}

impl Visitor for Reporter {
    fn on_edge(&mut self, edge: Edge, target: Node) -> Flow<bool> {
        let tag = |object| self.env.tags.lock().get(object) as Word;
        let (callback, kind, details) = match edge {
            Edge::From { referrer, link, index } => {
                let link = if link == Link::Superclass { Link::Class } else { link };
                (self.reference, link as Word, vec![tag(referrer), index.unwrap_or(NONE)])
            }
            Edge::Root(RootKind::Global) => (self.root, 1, Vec::new()),
            Edge::Root(RootKind::BootClass) => (self.root, 2, Vec::new()),
            Edge::Root(RootKind::Monitor) => (self.root, 3, Vec::new()),
            Edge::Root(RootKind::Local { thread, depth, location, slot }) => {
                (self.stack, 4, vec![tag(thread.0), depth, MethodId::at(location).0, slot])
            }
            Edge::Root(RootKind::NativeLocal { thread, top }) => (
                self.stack,
                5,
                vec![tag(thread.0), 0, top.map_or(0, |top| MethodId::at(top).0), NONE],
            ),
            Edge::Root(RootKind::Thread) => (self.root, 6, Vec::new()),
            Edge::Root(RootKind::Other) => (self.root, 7, Vec::new()),
        };
        let Some(callback) = callback else { return Flow::Continue(self.reference.is_some()) };
        let call = |of: ObjectInfo| {
            callback.call(
                &[&[kind, of.class_tag, of.size, of.tag], &details[..], &[self.data]].concat(),
            )
        };
        Flow::Continue(
            control(with_object_info(self.env, target, call))? && self.reference.is_some(),
        )
    }
}

pub fn reachable(
    cx: &mut Context,
    root: Option<Callback>,
    stack: Option<Callback>,
    reference: Option<Callback>,
    data: Word,
) -> Result {
    cx.env.subscribe(cx.thread);
    walk::follow(cx.thread, None, &mut Reporter { env: cx.env, root, stack, reference, data });
    Ok(())
}

pub fn reachable_from(
    cx: &mut Context,
    object: Ref,
    reference: Option<Callback>,
    data: Word,
) -> Result {
    let start = cx.object(object)?;
    require(reference.is_some(), Error::NULL_POINTER)?;
    cx.env.subscribe(cx.thread);
    walk::follow(
        cx.thread,
        Some(start),
        &mut Reporter { env: cx.env, root: None, stack: None, reference, data },
    );
    Ok(())
}
