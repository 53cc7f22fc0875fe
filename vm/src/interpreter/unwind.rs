//! Finding the handler for an exception.

use super::{Resume, is_redirected, returns};
use crate::code::{Form, NodeId, Op};
use crate::config::TagSet;
use crate::instrument::raise;
use crate::instrument::raise::Topic;
use crate::logging;
use crate::model::{Body, Class};
use crate::runtime::exceptions;
use crate::stack::depth::Occasion;
use crate::stack::{FrameKey, Location, depth, describe};
use crate::threads::{Result, Thread, Thrown};

/// Ends frames until one catches the pending exception. Fails once `root` has ended.
pub(super) fn unwind(thread: &mut Thread, thrown: Thrown, root: FrameKey) -> Result<Resume> {
    // Poll here, because exception handlers can form a loop that has no backward jump.
    thread.poll();
    while !is_redirected(thread) {
        if thread.context().stack.has_ended(root) {
            return Err(thrown);
        }
        let frame = thread.top_frame();
        let body = frame.body().expect("no break frame lies above the root");
        if !thread.context().exception.is_reported.replace(true) {
            logging::write(TagSet::Exceptions, || describe_throw(thread));
            if Topic::ExceptionThrow.is_watched() {
                thread.scope(report_throw);
                continue;
            }
        }
        body.forms.profile.saw_throw(frame.insn().bci);
        // No handler covers the wait for a synchronised method's monitor.
        let has_started = frame.insn().real() != Op::Enter;
        let search = |thread: &mut Thread| {
            body.keep(thread);
            find_handler(thread, body, frame.node())
        };
        match has_started.then(|| thread.scope(search)).flatten() {
            _ if is_redirected(thread) => {}
            Some(handler) => return Ok(catch(thread, handler)),
            None => returns::return_abruptly(thread),
        }
    }
    Ok(Resume::Retry)
}

fn find_handler(thread: &mut Thread, body: &'static Body, mut node: NodeId) -> Option<NodeId> {
    let flow = body.flow()?;
    // The error from a catch type that cannot be loaded is thrown at its handler, as in HotSpot.
    'search: for _ in 0..flow.code.handlers.len() {
        for (handler, catch_type) in flow.handlers(node) {
            match catches(thread, body, catch_type) {
                Ok(true) => return Some(handler),
                Ok(false) => {}
                Err(_) => {
                    node = handler;
                    continue 'search;
                }
            }
        }
        break;
    }
    None
}

/// On failure a new exception is pending.
fn catches(thread: &mut Thread, body: &'static Body, catch_type: Option<u16>) -> Result<bool> {
    let Some(index) = catch_type else { return Ok(true) };
    let class = match body.pool().resolved_class(index) {
        Some(class) => class,
        None => thread.scope(|thread| {
            let was_reported = thread.context().exception.is_reported.get();
            let exception = thread.take_exception().expect("an exception is being thrown");
            let load = |thread: &mut Thread| {
                raise::hidden_from_steps(thread, |thread| body.pool().class(thread, index))
            };
            let class = thread.with_stack_reserve(load)?;
            thread.throw_object(exception);
            thread.context().exception.is_reported.set(was_reported);
            Ok(class)
        })?,
    };
    Ok(thread.pending_exception().is_some_and(|exception| exception.is_instance_of(class)))
}

fn catch(thread: &mut Thread, handler: NodeId) -> Resume {
    let frame = thread.top_frame();
    let is_watched = Topic::ExceptionCatch.is_watched();
    if is_watched && frame.code().is_some_and(|code| code.form == Form::Fast) {
        frame.switch_to(Form::Exact);
    }
    let exception = thread.pending_exception().expect("an exception is being thrown");
    frame.enter_handler(handler, exception);
    depth::verify(&thread.as_stopped(), Occasion::Catch);
    if is_watched {
        thread.scope(|thread| {
            let exception = thread.take_exception().expect("an exception is being thrown");
            raise::exception_caught(thread, exception);
        });
    }
    thread.context().exception.clear();
    Resume::Arrive
}

fn describe_throw(thread: &Thread) -> String {
    let exception = thread.pending_exception().expect("an exception is being thrown");
    let location = thread.top_frame().location().expect("a break frame throws nothing");
    let name = describe::thread_name(&thread.as_stopped());
    format!(
        "Exception <{}> thrown in {location} for thread {name}",
        exceptions::describe(exception)
    )
}

fn report_throw(thread: &mut Thread) {
    let exception =
        thread.handle_of(thread.pending_exception()).expect("an exception is being thrown");
    if !raise::is_throw_watched(exception.class(thread)) {
        return;
    }
    let class = exception.class(thread);
    let catch = thread.frames().find_map(|frame| {
        let body = frame.body()?;
        let flow = body.flow()?;
        let (handler, _) = flow.handlers(frame.node()).find(|&(_, catch_type)| {
            catch_type.is_none_or(|index| is_expected_to_catch(body, index, class))
        })?;
        body.keep(thread);
        Some(Location { body, bci: Some(flow.node(handler).bci) })
    });
    raise::exception_thrown(thread, exception, catch);
}

/// A catch type that is not loaded is compared by name, since a report must not run a class loader.
fn is_expected_to_catch(body: &Body, catch_type: u16, thrown: &'static Class) -> bool {
    let name = body.file().pool.class_name(catch_type).unwrap_or_default();
    let loaded = || body.method().class().loader().find_loaded(name);
    match body.pool().resolved_class(catch_type).or_else(loaded) {
        Some(class) => thrown.is_subtype_of(class),
        None => thrown.superclass_chain().any(|class| class.name() == name),
    }
}
