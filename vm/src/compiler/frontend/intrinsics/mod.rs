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

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use fathom_classfile::Instruction;

use self::expansion::Expansion;
use self::row::Row;
pub use self::ticks::HEADROOM;
use super::calls::Call;
use super::graph_builder::GraphBuilder;
use crate::compiler::stubs::DECLINED;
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
    rows.peek().is_some()
        && assume_untouched(builder, method)
        && rows.any(|row| row.expansion.emit(builder, call, method).is_some())
}

/// Starts a method's own code with its stub, if it has one, so that interpreted callers gain too.
pub fn try_stub_first(builder: &mut GraphBuilder, method: &'static Method) {
    let stub_of =
        |row: &Row| if let Expansion::Stub(stub) = row.expansion { Some(stub) } else { None };
    let Some(stub) = rows_for(method).find_map(stub_of) else { return };
    if !assume_untouched(builder, method) {
        return;
    }
    let answer = stub.call(builder, 0, method);
    let has_answered = builder.ir.compare_with(IntCC::NotEqual, answer, DECLINED);
    let answered = builder.ir.new_block();
    builder.ir.branch_if(has_answered, answered);
    builder.fork(answered, |builder| builder.ir.ins().return_(&[answer]));
}

/// False if a tool needs the method itself to run. The code is invalidated if that changes.
fn assume_untouched(builder: &mut GraphBuilder, method: &'static Method) -> bool {
    let replaced = replaced_methods(method);
    let is_untouched = are_untouched(builder.thread, &replaced);
    if is_untouched {
        replaced.into_iter().for_each(|replaced| builder.depend_on(replaced.body()));
    }
    is_untouched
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

/// The methods that do not run when an intrinsic stands for this one: itself, its row's delegates and their
/// callees, to a depth that covers those of the JDK.
fn replaced_methods(method: &'static Method) -> Vec<&'static Method> {
    const DEPTH: usize = 4;
    let mut all = vec![method];
    let delegates =
        rows_for(method).flat_map(|row| row.delegates).filter_map(|class| class.if_loaded());
    all.extend(delegates.flat_map(|class| class.methods()));
    let mut level = 0..all.len();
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

/// Constructors and other classes' instance methods are left out, but for `Unsafe`'s. They serve only to throw, or the
/// row names their class.
fn callees_of(method: &'static Method) -> impl Iterator<Item = &'static Method> {
    let flow = method.body().analyse().ok().and_then(|()| method.body().flow());
    let instructions = flow.into_iter().flat_map(|flow| flow.ids().map(|id| flow.instruction(id)));
    instructions.filter_map(move |instruction| {
        let Instruction::Invoke(_, index) = instruction else { return None };
        let member = flow?.pool.member(index)?;
        let class = method.class().loader().find_loaded(member.class)?;
        let callee = class.declared_method(member.name, member.descriptor)?;
        let is_own = class == method.class() && !callee.is_constructor();
        (callee.is_static() || is_own || class.is_boot_class(table::UNSAFE)).then_some(callee)
    })
}
