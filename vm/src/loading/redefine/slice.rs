//! Cutting a static initialiser down to the statements that concern some new fields.
//!
//! A *statement* starts where no operand or local is live, and no jump or handler reaches across. So any of them can be
//! replaced by `nop`s, and the rest stays as type-safe as the whole was.

use std::collections::BTreeSet;
use std::ops::Range;

use fathom_classfile::{Instruction, InvokeKind, Kind, MemberRef, MethodInfo, bytecode};

use crate::code::{Flow, NodeId};
use crate::model::{Body, Epoch, Field, Member};

const NOP: u8 = 0x00;
const POP: u8 = 0x57;
const POP2: u8 = 0x58;
const RETURN: u8 = 0xB1;

/// `initialiser` with only the statements that set one of `fields`, or that use one and set no other static field of
/// the class. Those that remain leave the other fields alone. `None` if none remains.
pub(super) fn for_fields(
    initialiser: &'static Body,
    fields: &[&Field],
) -> Option<MethodInfo<'static>> {
    let flow = initialiser.flow()?;
    let mut code = flow.code.clone();
    let mut bytes = code.bytecode.to_vec();
    let mut has_any = false;
    for statement in statements(flow) {
        let uses = uses_in(initialiser, statement.clone(), fields);
        let has = |wanted: fn(&Use) -> bool| uses.iter().any(|(_, usage)| wanted(usage));
        let is_wanted = has(|usage| matches!(usage, Use::SetsNew))
            || has(|usage| matches!(usage, Use::NeedsNew))
                && !has(|usage| matches!(usage, Use::SetsKept(_)));
        has_any |= is_wanted;
        if is_wanted {
            for (bci, usage) in uses {
                if let Use::SetsKept(kind) = usage {
                    let pop = if kind.slots() == 2 { POP2 } else { POP };
                    bytes[bci..bci + 3].copy_from_slice(&[pop, NOP, NOP]);
                }
            }
            continue;
        }
        code.handlers.retain(|handler| !statement.contains(&handler.handler.into()));
        bytes[statement.clone()].fill(NOP);
        if statement.end == bytes.len() {
            bytes[statement.end - 1] = RETURN;
        }
    }
    code.bytecode = initialiser.pool().arena.keep_bytes(bytes.into());
    has_any.then(|| MethodInfo { code: Some(code), ..initialiser.info().clone() })
}

/// What an instruction does to the static fields of its own class.
enum Use {
    SetsNew,
    /// It reads a new field, or calls a new method that names one.
    NeedsNew,
    SetsKept(Kind),
}

fn instructions(body: &Body, range: Range<usize>) -> impl Iterator<Item = (usize, Instruction)> {
    let bytes = body.code().map_or(&[][..], |code| code.bytecode);
    let mut next = range.start;
    std::iter::from_fn(move || {
        let (instruction, end) = bytecode::decode(bytes, next).ok().filter(|_| next < range.end)?;
        Some((std::mem::replace(&mut next, end), instruction))
    })
}

fn uses_in(body: &Body, range: Range<usize>, fields: &[&Field]) -> Vec<(usize, Use)> {
    let class = body.method().class();
    let own = |index| body.file().pool.member(index).filter(|member| member.class == class.name());
    let is_new = |member: MemberRef| fields.iter().any(|it| it.is(member.name, member.descriptor));
    let names_new_field = |body: &Body| {
        instructions(body, 0..usize::MAX).any(|(_, instruction)| match instruction {
            Instruction::GetStatic(index) | Instruction::PutStatic(index) => {
                own(index).is_some_and(is_new)
            }
            _ => false,
        })
    };
    let since: Option<Epoch> = fields.first().map(|field| field.lifetime().first());
    let usage = |instruction| match instruction {
        Instruction::PutStatic(index) => own(index).map(|member| match is_new(member) {
            true => Use::SetsNew,
            false => Use::SetsKept(Kind::of(member.descriptor)),
        }),
        Instruction::GetStatic(index) => own(index).is_some_and(is_new).then_some(Use::NeedsNew),
        Instruction::Invoke(InvokeKind::Static, index) => {
            let member = own(index)?;
            let method = class.declared_method(member.name, member.descriptor)?;
            let is_added = Some(method.lifetime().first()) == since;
            (is_added && names_new_field(method.body())).then_some(Use::NeedsNew)
        }
        _ => None,
    };
    instructions(body, range).filter_map(|(bci, each)| Some((bci, usage(each)?))).collect()
}

/// The ranges of bytecode that make up the code.
fn statements(flow: &Flow) -> Vec<Range<usize>> {
    let length = flow.code.bytecode.len();
    let bci = |id| usize::from(flow.node(id).bci);
    // For each index, the end of the longest range from there that must stay in one piece.
    let mut reach = vec![0; length];
    let mut join = |range: Range<usize>| reach[range.start] = reach[range.start].max(range.end);
    let mut is_start = vec![None; length];
    for (id, live) in flow.ids().zip(live_locals(flow)) {
        let is_free = flow.node(id).depth == 0 && live.is_empty();
        *is_start[bci(id)].get_or_insert(true) &= is_free;
        for target in flow.successors(id).into_iter().map(bci) {
            join(if target > bci(id) { bci(id)..target } else { target..bci(id) + 1 });
        }
    }
    for handler in &flow.code.handlers {
        let [start, end, entry] = [handler.start, handler.end, handler.handler].map(usize::from);
        join(start.min(entry)..end.max(entry + 1));
    }
    let mut statements = Vec::new();
    let mut start = 0;
    let mut joined_to = 0;
    for index in 1..length {
        joined_to = joined_to.max(reach[index - 1]);
        if index >= joined_to && is_start[index] == Some(true) {
            statements.push(start..index);
            start = index;
        }
    }
    statements.push(start..length);
    statements
}

/// For each node, the locals that may be read later without being written first.
fn live_locals(flow: &Flow) -> Vec<BTreeSet<u16>> {
    let mut live = vec![BTreeSet::new(); flow.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for id in (0..flow.len() as u32).rev().map(NodeId) {
            let after = flow.successors(id).into_iter().flat_map(|next| &live[next.index()]);
            let mut locals: BTreeSet<u16> = after.copied().collect();
            match flow.instruction(id) {
                Instruction::Store(_, local) => locals.remove(&local),
                Instruction::Load(_, local)
                | Instruction::Increment(local, _)
                | Instruction::Ret(local) => locals.insert(local),
                _ => false,
            };
            locals.extend(flow.handlers(id).flat_map(|(handler, _)| &live[handler.index()]));
            has_changed |= locals != live[id.index()];
            live[id.index()] = locals;
        }
    }
    live
}
