//! Intrinsics: methods of the JDK that compile to a few instructions or to a call of a stub, with no frame.
//! [`table`] lists them all.
//!
//! Each does only what cannot fail, and leaves the rest to the real method. None is used while a tool has
//! probes in the code that it replaces, or has redefined that code.

mod array_copy;
mod expansion;
mod objects;
mod row;
mod table;
#[cfg(test)]
mod tests;
mod ticks;
mod unsafe_access;

use fathom_classfile::Instruction;

use self::row::Row;
pub use self::ticks::HEADROOM;
use super::calls::Call;
use super::graph_builder::GraphBuilder;
use crate::config::config;
use crate::instrument::probes;
use crate::model::Method;
use crate::threads::Thread;

pub fn exists(thread: &Thread, method: &'static Method) -> bool {
    rows_for(method).next().is_some() && are_untouched(thread, &replaced_methods(method))
}

/// Compiles the call as an intrinsic. False if it has to be compiled like any other.
pub fn expand(builder: &mut GraphBuilder, call: Call, method: &'static Method) -> bool {
    let mut rows = rows_for(method).peekable();
    if rows.peek().is_none() {
        return false;
    }
    let replaced = replaced_methods(method);
    if !are_untouched(builder.thread, &replaced) {
        return false;
    }
    replaced.into_iter().for_each(|replaced| builder.depend_on(replaced.body()));
    rows.any(|row| row.expansion.emit(builder, call, method).is_some())
}

fn rows_for(method: &'static Method) -> impl Iterator<Item = &'static Row> {
    let class = method.class();
    let groups = if class.loader().is_boot() { table::INTRINSICS } else { &[] };
    let rows = groups.iter().filter(|(name, _)| *name == class.name()).flat_map(|(_, rows)| *rows);
    let is_allowed = move |_: &&Row| !config().counts_ticks || ticks::is_unobservable(method);
    rows.filter(|row| row.applies_to(method)).filter(is_allowed)
}

fn are_untouched(thread: &Thread, methods: &[&'static Method]) -> bool {
    methods.iter().all(|method| !probes::is_watched(method) && !method.class().is_redefined(thread))
}

/// The methods that do not run when an intrinsic stands for this one: itself and its callees, to a depth
/// that covers those of the JDK.
fn replaced_methods(method: &'static Method) -> Vec<&'static Method> {
    const DEPTH: usize = 3;
    let mut all = vec![method];
    let mut level = 0..1;
    for _ in 0..DEPTH {
        let callees: Vec<_> = all[level.clone()].iter().copied().flat_map(callees_of).collect();
        for callee in callees {
            if !all.contains(&callee) {
                all.push(callee);
            }
        }
        level = level.end..all.len();
    }
    all
}

/// Constructors and other classes' instance methods are left out: they serve only to throw.
fn callees_of(method: &'static Method) -> impl Iterator<Item = &'static Method> {
    let flow = method.body().analyse().ok().and_then(|()| method.body().flow());
    let instructions = flow.into_iter().flat_map(|flow| flow.ids().map(|id| flow.instruction(id)));
    instructions.filter_map(move |instruction| {
        let Instruction::Invoke(_, index) = instruction else { return None };
        let member = flow?.pool.member(index)?;
        let class = method.class().loader().find_loaded(member.class)?;
        let callee = class.declared_method(member.name, member.descriptor)?;
        let is_own = class == method.class() && !callee.is_constructor();
        (callee.is_static() || is_own).then_some(callee)
    })
}
