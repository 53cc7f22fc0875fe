//! Undoing the resolutions that a change of shape may have made wrong, so that they are made again when next run.
//!
//! The world is stopped, and all compiled code has been invalidated.

use fathom_classfile::{Instruction, InvokeKind};
use rustc_hash::FxHashSet;

use crate::model::pool::Pool;
use crate::model::{Class, table};

/// `affected` are the classes whose shape has changed, with their subtypes.
pub(super) fn forget_links_to(affected: &[&'static Class]) {
    if affected.is_empty() {
        return;
    }
    let affected: FxHashSet<_> = affected.iter().copied().collect();
    // The boot loader's classes keep their shapes, and can name no others.
    for class in table::every_class().into_iter().filter(|class| !class.loader().is_boot()) {
        let pools: Vec<_> = class.versions.lock().iter().map(|pool| pool.lend()).collect();
        pools.into_iter().for_each(|pool| forget_links(pool, &affected));
    }
}

fn forget_links(pool: &'static Pool, affected: &FxHashSet<&'static Class>) {
    let names_affected = |index| pool.resolved_class(index).is_some_and(|it| affected.contains(it));
    let indices = || (0..pool.file().pool.len()).map(|index| index as u16);
    let has_new_supers = affected.contains(pool.owner());
    if !has_new_supers && !indices().any(names_affected) {
        return;
    }
    let is_stale =
        |index| pool.file().pool.member(index).is_some_and(|it| names_affected(it.class_index));
    // Code that sees the classes as they once were keeps the members that it has found.
    if pool.as_of().is_none() {
        indices().filter(|&index| is_stale(index)).for_each(|index| pool.renew(index));
    }
    let must_resolve = |instruction| {
        use Instruction::*;
        match instruction {
            New(index) => names_affected(index),
            Invoke(InvokeKind::Special, _) if has_new_supers => true,
            Invoke(_, index)
            | GetField(index)
            | PutField(index)
            | GetStatic(index)
            | PutStatic(index) => is_stale(index),
            _ => false,
        }
    };
    for &body in pool.bodies.lock().iter() {
        let Some(flow) = body.flow() else { continue };
        for node in flow.ids().filter(|&node| must_resolve(flow.instruction(node))) {
            body.insns_of(node).for_each(|insn| insn.unquicken());
        }
    }
}
