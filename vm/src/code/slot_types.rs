//! What each slot of a frame holds at each node: the collector's reference maps.
//!
//! The maps come from types and not from liveness, so a debugger can still read a local after its last use.

use std::sync::OnceLock;

use fathom_classfile::{Instruction, Kind};
use rustc_hash::FxHashMap;

use super::{Flow, NodeId};
use crate::model::Method;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotType {
    /// Never written, of different types on different incoming paths, or the second half of a long or a double.
    Unusable,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl SlotType {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::Reference,
            Kind::Void => Self::Unusable,
        }
    }

    fn of_half(kind: Kind, half: u16) -> Self {
        if half == 0 { Self::of(kind) } else { Self::Unusable }
    }
}

/// The slots that a method's arguments take.
pub(super) fn of_arguments(method: &Method) -> Vec<SlotType> {
    let halves = |kind: Kind| (0..kind.slots()).map(move |half| SlotType::of_half(kind, half));
    method.argument_kinds().flat_map(halves).collect()
}

/// The locals and then the operands, before each node.
pub struct SlotTypes {
    /// Computed eagerly at jump targets, and lazily elsewhere.
    by_node: Box<[OnceLock<Box<[SlotType]>>]>,
}

impl SlotTypes {
    pub(super) fn analyse(flow: &Flow, method: &Method) -> Self {
        let locals = usize::from(flow.code.max_locals);
        let mut entry = of_arguments(method);
        entry.resize(locals, SlotType::Unusable);
        let mut search = Search::default();
        search.merge(NodeId::FIRST, &entry);
        while let Some(mut id) = search.pending.pop() {
            let mut state = search.at_targets[&id].clone();
            loop {
                for (handler, _) in flow.handlers(id) {
                    search.merge(handler, &[&state[..locals], &[SlotType::Reference]].concat());
                }
                advance(flow, id, &mut state);
                let mut falls_through = false;
                for successor in flow.successors(id) {
                    match flow.node(successor).is_target {
                        true => search.merge(successor, &state),
                        false => falls_through = true,
                    }
                }
                if !falls_through {
                    break;
                }
                id = id.next();
            }
        }
        let known = |id| {
            search
                .at_targets
                .remove(&id)
                .map_or_else(OnceLock::new, |state| OnceLock::from(Box::from(state)))
        };
        Self { by_node: flow.ids().map(known).collect() }
    }

    pub(super) fn at(&self, flow: &Flow, id: NodeId) -> &[SlotType] {
        self.by_node[id.index()].get_or_init(|| {
            let mut earlier = (0..id.0).rev().map(NodeId);
            let (start, known) = earlier
                .find_map(|id| Some((id, self.by_node[id.index()].get()?)))
                .expect("the first place is known");
            let mut state = known.to_vec();
            (start.0..id.0).for_each(|passed| advance(flow, NodeId(passed), &mut state));
            state.into()
        })
    }
}

#[derive(Default)]
struct Search {
    at_targets: FxHashMap<NodeId, Vec<SlotType>>,
    pending: Vec<NodeId>,
}

impl Search {
    fn merge(&mut self, id: NodeId, state: &[SlotType]) {
        let mut has_changed = !self.at_targets.contains_key(&id);
        let known = self.at_targets.entry(id).or_insert_with(|| state.to_vec());
        for (known, &arriving) in known.iter_mut().zip(state) {
            if *known != arriving && *known != SlotType::Unusable {
                *known = SlotType::Unusable;
                has_changed = true;
            }
        }
        if has_changed && !self.pending.contains(&id) {
            self.pending.push(id);
        }
    }
}

fn advance(flow: &Flow, id: NodeId, state: &mut Vec<SlotType>) {
    let instruction = flow.instruction(id);
    if let Instruction::Store(kind, local) = instruction {
        // The stored slots are copied, since `astore` also stores return addresses.
        let local = usize::from(local);
        let value = state.len() - usize::from(kind.slots());
        state.copy_within(value.., local);
        if local > 0 && matches!(state[local - 1], SlotType::Long | SlotType::Double) {
            state[local - 1] = SlotType::Unusable;
        }
    }
    flow.effect(instruction).apply(state, SlotType::of_half);
}
