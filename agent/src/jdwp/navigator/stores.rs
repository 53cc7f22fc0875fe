//! Lists the stores to one local variable of one frame.

use fathom_classfile::{Instruction, Kind, LocalVariable, bytecode};
use fathom_vm::tool::replay::{self, Cue, Moment, Point, Trace};
use fathom_vm::tool::{self, Location, Thread};

use super::seeker::{Answer, Conclusion, List, Seeker, When, followed_place, trace_of};
use crate::jdwp::travel::{FrameQuery, FrameRule, Local};

/// If the bytecode stores in this slot, the kind of the value and the index of the next bytecode.
pub fn store_at(location: Location, slot: u16) -> Option<(Kind, usize)> {
    match bytecode::decode(location.body.code()?.bytecode, location.bci?.into()).ok()? {
        (Instruction::Store(kind, target), next) if target == slot => Some((kind, next)),
        (Instruction::Increment(target, _), next) if target == slot => Some((Kind::Int, next)),
        _ => None,
    }
}

/// The variable's kind, if the bytecode stores in it, and not in another one that has the same slot.
fn stored_kind(location: Location, local: Local) -> Option<Kind> {
    let (kind, next) = store_at(location, local.slot)?;
    let mut variables = location.body.code()?.local_variables();
    variables.retain(|variable| variable.slot == local.slot);
    let scope = |variable: &LocalVariable| {
        usize::from(variable.start)..usize::from(variable.start) + usize::from(variable.length)
    };
    let Some(meant) = variables.iter().find(|each| scope(each).contains(&local.bci.into())) else {
        return Some(kind);
    };
    // A variable has several scopes if branches assign it. A scope may end with a store.
    let is_meant = |each: &LocalVariable| {
        (each.name, each.descriptor) == (meant.name, meant.descriptor)
            && (scope(each).contains(&next) || scope(each).end == next)
    };
    let descriptor = location.body.file().pool.utf8(meant.descriptor)?;
    variables.iter().any(is_meant).then(|| Kind::of(descriptor))
}

pub struct StoreLister {
    query: FrameQuery,
    /// The caller's last bytecode before the frame is made, until it has been passed.
    call: Option<Moment>,
    present: Moment,
    has_passed_present: bool,
    /// The frame's latest bytecode.
    bci: Option<u16>,
    /// The store that is being made. Its value is read at the next bytecode.
    store: Option<(Moment, Location, Kind)>,
    list: List,
}

impl StoreLister {
    pub fn new(query: FrameQuery, call: Option<Moment>, present: Moment) -> Self {
        let list = List::default();
        Self { query, call, present, has_passed_present: false, bci: None, store: None, list }
    }
}

impl Seeker for StoreLister {
    fn trace(&self) -> Option<Trace> {
        trace_of(&self.query)
    }

    fn on_cue(&mut self, thread: &mut Thread, cue: Cue, _: When) -> Answer {
        let (Some((location, point)), FrameRule::Stores(local)) =
            (followed_place(thread, cue), self.query.rule)
        else {
            return Answer::Nothing;
        };
        if self.call.is_some() {
            self.call.take_if(|call| *call == replay::moment(thread));
            return Answer::Nothing;
        }
        let depth = replay::depth(thread);
        let now = replay::time(thread);
        self.has_passed_present |=
            now > self.present.time || now == self.present.time && self.bci == Some(local.bci);
        // One bytecode can make several frames in turn, as when it initialises a class or calls C.
        if depth < local.depth || depth == local.depth && point == Point::Entry {
            if self.has_passed_present {
                return Answer::Done;
            }
            self.list = List::default();
            self.store = None;
            self.bci = None;
        }
        if depth != local.depth {
            return Answer::Nothing;
        }
        self.bci = location.bci;
        let next =
            stored_kind(location, local).map(|kind| (replay::moment(thread), location, kind));
        let Some((moment, at, kind)) = std::mem::replace(&mut self.store, next) else {
            return Answer::Nothing;
        };
        let own = thread.shared();
        match tool::with_stack(thread, &own, |_, stack| stack.frame_at(0)?.local(local.slot, kind))
        {
            Ok(value) => self.list.add(thread, moment, at, value),
            // The variable's scope has ended with the store.
            Err(_) => self.list.add(thread, moment, at, tool::Value::Void),
        }
    }

    fn conclude(&mut self) -> Conclusion {
        Conclusion::Listed(std::mem::take(&mut self.list))
    }
}
