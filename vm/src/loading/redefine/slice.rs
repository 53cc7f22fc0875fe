//! Cutting a static initialiser down to the statements that concern some new fields.
//!
//! A *statement* starts where no operand or local is live, and no jump or handler reaches across. So any of them can be
//! replaced by `nop`s, and the rest stays as type-safe as the whole was.

use std::collections::BTreeSet;
use std::ops::Range;

use fathom_classfile::{Instruction, InvokeKind, Kind, MemberRef, MethodInfo, bytecode};

use super::lambdas::handle_arguments;
use crate::code::{Flow, NodeId};
use crate::model::{Body, Epoch, Field, Member};

const NOP: u8 = 0x00;
const POP: u8 = 0x57;
const POP2: u8 = 0x58;
const RETURN: u8 = 0xB1;

/// `initialiser` with only the statements that set one of `fields`, or that use one and set no other static field of
/// the class. Those that remain set no other field that they do not read. `None` if none remains.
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
                && !has(|usage| matches!(usage, Use::SetsKept(_) | Use::UpdatesKept));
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
    /// It reads a new field, or calls new code that names one.
    NeedsNew,
    SetsKept(Kind),
    /// It sets a kept field that the statement reads too, such as a counter of ids.
    UpdatesKept,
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
    let is_read = |field| {
        let mut all = instructions(body, range.clone());
        all.any(|(_, each)| matches!(each, Instruction::GetStatic(index) if index == field))
    };
    let usage = |instruction| match instruction {
        Instruction::PutStatic(index) if is_new(body, index, fields) => Some(Use::SetsNew),
        Instruction::PutStatic(index) => {
            own_member(body, index).map(|member| match is_read(index) {
                true => Use::UpdatesKept,
                false => Use::SetsKept(Kind::of(member.descriptor)),
            })
        }
        _ => reaches(body, instruction, fields).then_some(Use::NeedsNew),
    };
    instructions(body, range.clone()).filter_map(|(bci, each)| Some((bci, usage(each)?))).collect()
}

fn own_member(body: &Body, index: u16) -> Option<MemberRef<'static>> {
    body.file().pool.member(index).filter(|member| member.class == body.method().class().name())
}

fn is_new(body: &Body, index: u16, fields: &[&Field]) -> bool {
    own_member(body, index)
        .is_some_and(|member| fields.iter().any(|it| it.is(member.name, member.descriptor)))
}

/// Whether the instruction names one of `fields`, or leads to one through methods and lambdas that came with them.
fn reaches(body: &Body, instruction: Instruction, fields: &[&Field]) -> bool {
    let class = body.method().class();
    let since: Option<Epoch> = fields.first().map(|field| field.lifetime().first());
    let mut unvisited: Vec<_> =
        class.methods().iter().filter(|method| Some(method.lifetime().first()) == since).collect();
    let mut pending = vec![instruction];
    while let Some(instruction) = pending.pop() {
        let called: Vec<_> = match instruction {
            Instruction::GetStatic(index) | Instruction::PutStatic(index)
                if is_new(body, index, fields) =>
            {
                return true;
            }
            Instruction::Invoke(InvokeKind::Static, index) => {
                own_member(body, index).map(|member| member.name).into_iter().collect()
            }
            Instruction::InvokeDynamic(index) => (body.file().pool.dynamic(index).into_iter())
                .flat_map(|(bootstrap, ..)| handle_arguments(body.file(), bootstrap))
                .collect(),
            _ => continue,
        };
        for method in unvisited.extract_if(.., |method| called.contains(&method.name())) {
            pending.extend(instructions(method.body(), 0..usize::MAX).map(|(_, each)| each));
        }
    }
    false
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
