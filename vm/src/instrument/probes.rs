//! Decides which methods and instructions carry probes, and patches them in.
//!
//! No call can miss a new interest: linking a method asks here and stores its entry with no safepoint
//! between, and probes change only with the world stopped, after the registry has changed.

use std::sync::Arc;

use fathom_classfile::Instruction;
use rustc_hash::FxHashSet;

use super::interest::{FieldUse, passes};
use super::registry::{Subject, Topic};
use super::{ClassFilter, EventFilter, Interest, Scope, element_watch, registry, step, trace};
use crate::code::{Code, Form, NodeId};
use crate::heap::Handle;
use crate::model::{Body, Class, ClassState, Field, Method};
use crate::threads::{Operation, Stopped, Thread, World};
use crate::{compiled, model, threads};

/// The exact form with its probes in place, if any interest concerns the body. It must have been analysed.
pub fn probed_code(body: &'static Body) -> Option<&'static Code> {
    let method = body.method();
    let has_breakpoints = Topic::Breakpoint.is_watched() && !registry::sites(method).is_empty();
    let has_watchpoints = || {
        are_accesses_watched()
            && instructions(body).any(|instruction| is_watched_access(body, instruction))
    };
    (has_breakpoints || are_calls_watched(method.class()) || has_watchpoints())
        .then(|| place(body.form(Form::Exact)))
}

/// The code for a call on a thread that is being stepped, or all of whose calls are watched.
pub fn for_watched_call(thread: &Thread, usual: &'static Code) -> &'static Code {
    let depth = thread.context().stack.counter() + 1;
    if step::stops_in_callee(thread, usual.body) || trace::covers(thread, usual.body, depth) {
        usual.body.form(Form::Stepping)
    } else if thread.context().tools().are_calls_watched.get() {
        usual.body.form(Form::Exact)
    } else {
        usual
    }
}

fn instructions(body: &Body) -> impl Iterator<Item = Instruction> {
    body.flow().into_iter().flat_map(|flow| flow.ids().map(|id| flow.instruction(id)))
}

fn call_scope(interest: &Interest) -> Option<&Scope> {
    match interest {
        Interest::MethodEntry(scope) | Interest::MethodExit(scope) => Some(scope),
        _ => None,
    }
}

fn any_call_scope(is_wanted: impl Fn(&Scope) -> bool) -> bool {
    let mut topics =
        [Topic::MethodEntry, Topic::MethodExit].into_iter().filter(|topic| topic.is_watched());
    topics.any(|topic| {
        registry::any(Subject::Topic(topic), |interest| {
            call_scope(interest).is_some_and(&is_wanted)
        })
    })
}

/// Whether a tool watches the method, so that no intrinsic may replace it.
pub fn is_watched(method: &'static Method) -> bool {
    are_calls_watched(method.class())
        || Topic::Breakpoint.is_watched() && !registry::sites(method).is_empty()
        || method
            .existing_body()
            .filter(|body| body.flow().is_some())
            .and_then(probed_code)
            .is_some()
}

pub fn are_calls_watched(class: &'static Class) -> bool {
    any_call_scope(|scope| scope.whole_thread().is_none() && passes(&scope.classes, class))
}

/// The pool index of the field that an instruction uses, and how.
pub(super) fn field_use(instruction: Instruction) -> Option<(u16, FieldUse)> {
    match instruction {
        Instruction::GetField(index) | Instruction::GetStatic(index) => {
            Some((index, FieldUse::Read))
        }
        Instruction::PutField(index) | Instruction::PutStatic(index) => {
            Some((index, FieldUse::Write))
        }
        _ => None,
    }
}

/// Whether any field or array element is watched. Code that relies on the answer depends on [`Topic::Field`].
#[inline]
pub fn are_accesses_watched() -> bool {
    Topic::Field.is_watched() || element_watch::is_on()
}

pub(super) fn is_watched_access(body: &Body, instruction: Instruction) -> bool {
    let Some((index, usage)) = field_use(instruction) else {
        return element_watch::filter_for(instruction).is_some();
    };
    let Some(member) = body.file().pool.member(index) else { return false };
    let resolved = body.pool().resolved_field(index);
    let is_meant = |field: &Field| {
        let is_alike = field.name() == member.name && field.descriptor() == member.descriptor;
        resolved.map_or(is_alike, |resolved| resolved == field)
    };
    let name = Subject::field_named(member.name);
    registry::any(name, |interest| interest.field(usage).is_some_and(is_meant))
}

/// What an event filter's instance is compared with.
#[derive(Clone, Copy)]
pub enum Compared {
    Receiver,
    /// Counted from the top of the stack, from one.
    Operand(u16),
    /// The same for an array, which the operand after it must index at this element.
    Element(u16, usize),
    None,
}

/// The event filters of the interests behind the probe at `node`.
///
/// `None` if the instruction uses a field that is unresolved, or whose class is not yet initialised.
pub fn filters_at(body: &'static Body, node: NodeId) -> Option<Vec<(Arc<EventFilter>, Compared)>> {
    let flow = body.flow().expect("only Java code has probes");
    let method = body.method();
    let receiver = if method.is_static() { Compared::None } else { Compared::Receiver };
    let breakpoints = registry::find(Subject::Site(method, flow.node(node).bci), |_| true);
    let mut filters: Vec<_> =
        breakpoints.iter().map(|watch| (watch.filter.clone(), receiver)).collect();
    if let Some((index, usage)) = field_use(flow.instruction(node)) {
        let is_usable =
            |field: &&Field| !field.is_static() || field.class().state() == ClassState::Initialised;
        let field = body.pool().resolved_field(index).filter(is_usable)?;
        let object = if field.is_static() {
            Compared::None
        } else {
            Compared::Operand(flow.operand_count(node))
        };
        let watches = registry::find_for_field(field, usage);
        filters.extend(watches.iter().map(|watch| (watch.filter.clone(), object)));
    }
    if let Some((filter, index)) = element_watch::filter_for(flow.instruction(node)) {
        filters.push((filter, Compared::Element(flow.operand_count(node), index)));
    }
    Some(filters)
}

fn place(code: &'static Code) -> &'static Code {
    let body = code.body;
    let Some(flow) = body.flow() else { return code };
    let breakpoints = if body.is_obsolete() { Vec::new() } else { registry::sites(body.method()) };
    let mut is_break = vec![false; flow.code.bytecode.len()];
    for bci in breakpoints {
        is_break.get_mut(usize::from(bci)).into_iter().for_each(|is_break| *is_break = true);
    }
    let any_access = are_accesses_watched();
    for id in flow.ids() {
        let insn = code.insn_at(id);
        insn.set_probe(
            is_break[usize::from(insn.bci)]
                || any_access && is_watched_access(body, flow.instruction(id)),
        );
    }
    code
}

/// Updates probes, method entries and running frames after an interest was added or removed.
pub(super) fn update(thread: &mut Thread, interest: &Interest) {
    thread.scope(|thread| {
        // A collection could unload the class before the world is stopped.
        interest.class().inspect(|class| class.keep(thread));
        update_kept(thread, interest);
    });
}

fn update_kept(thread: &mut Thread, interest: &Interest) {
    match interest {
        Interest::Breakpoint { method, .. } => {
            threads::stop_the_world(thread, Operation::Instrumentation, |world| {
                refresh(&world.threads(), vec![method])
            })
        }
        Interest::ExceptionThrow => {
            compiled::invalidate_for_watchers(thread, Topic::ExceptionThrow)
        }
        Interest::ExceptionCatch => {
            compiled::invalidate_for_watchers(thread, Topic::ExceptionCatch)
        }
        Interest::FieldAccess(field) | Interest::FieldWrite(field) => {
            compiled::invalidate_for_watchers(thread, Topic::Field);
            threads::stop_the_world(thread, Operation::Instrumentation, |world| {
                refresh(&world.threads(), users_of(field))
            })
        }
        Interest::MethodEntry(scope) => {
            threads::stop_the_world(thread, Operation::Instrumentation, |world| {
                update_calls(world, scope)
            })
        }
        Interest::MethodExit(scope) => {
            threads::stop_the_world(thread, Operation::Instrumentation, |world| {
                update_calls(world, scope);
                flag_running_frames(world, scope);
            })
        }
        _ => {}
    }
}

/// Watches one element of an array, in place of any other, or none.
pub fn watch_element(thread: &mut Thread, element: Option<(Handle, usize)>) {
    let is_probed =
        |body: &Body| instructions(body).any(|each| element_watch::filter_for(each).is_some());
    let users = || methods_in(&None).filter(|method| method.existing_body().is_some_and(is_probed));
    let _former = threads::stop_the_world(thread, Operation::Instrumentation, |world| {
        let mut affected: Vec<_> = users().collect();
        let former = element_watch::end();
        element.inspect(|&(array, index)| element_watch::begin(world.current(), array, index));
        affected.extend(users());
        refresh(&world.threads(), affected);
        former
    });
    compiled::invalidate_for_watchers(thread, Topic::Field);
}

fn methods_in(classes: &ClassFilter) -> impl Iterator<Item = &'static Method> {
    model::all_classes()
        .into_iter()
        .filter(|class| passes(classes, class))
        .flat_map(Class::all_methods)
}

/// The methods whose bytecode names a field like this one.
fn users_of(field: &Field) -> Vec<&'static Method> {
    let names_field = |body: &Body| {
        let uses = instructions(body).filter_map(field_use);
        let mut members = uses.filter_map(|(index, _)| body.file().pool.member(index));
        members.any(|member| member.name == field.name())
    };
    methods_in(&None).filter(|method| method.existing_body().is_some_and(names_field)).collect()
}

fn threads_in<'w>(world: &'w World, scope: &Scope) -> Vec<Stopped<'w>> {
    let mut all = world.threads();
    all.retain(|stopped| scope.thread.is_none_or(|only| only == stopped.id()));
    all
}

/// Has the next calls in the scope find out again whether they are watched.
fn update_calls(world: &World, scope: &Scope) {
    if scope.whole_thread().is_none() {
        let methods: Vec<_> = methods_in(&scope.classes).collect();
        methods.iter().for_each(|method| method.entry.clear());
        let bodies = methods.into_iter().filter_map(Method::existing_body);
        compiled::invalidate(&world.threads(), bodies);
    }
    for stopped in threads_in(world, scope) {
        let context = stopped.context();
        let is_watched = any_call_scope(|scope| scope.whole_thread() == Some(stopped.id()));
        context.tools().are_calls_watched.set(is_watched);
        context.tools().update_request(stopped);
        if is_watched {
            stopped.frames().for_each(|frame| context.stack.mark_for_deoptimisation(frame));
        }
    }
}

/// Frames that are running already must report their exits too.
fn flag_running_frames(world: &World, scope: &Scope) {
    let is_covered = |body: &Body| passes(&scope.classes, body.method().class());
    for stopped in threads_in(world, scope) {
        let covered = stopped.frames().filter(|frame| frame.body().is_some_and(is_covered));
        covered.for_each(|frame| stopped.context().stack.watch(frame));
    }
}

fn refresh(threads: &[Stopped], methods: Vec<&'static Method>) {
    compiled::invalidate(threads, methods.iter().filter_map(|method| method.existing_body()));
    let mut probed = FxHashSet::default();
    for body in
        methods.into_iter().filter_map(Method::existing_body).filter(|body| body.flow().is_some())
    {
        body.method().entry.clear();
        match probed_code(body) {
            Some(_) => _ = probed.insert(body),
            None => _ = body.existing_form(Form::Exact).map(place),
        }
    }
    if probed.is_empty() {
        return;
    }
    for frame in threads.iter().flat_map(Stopped::frames) {
        if frame.code().is_some_and(|code| code.form == Form::Fast && probed.contains(code.body)) {
            frame.switch_to(Form::Exact);
        }
    }
}
