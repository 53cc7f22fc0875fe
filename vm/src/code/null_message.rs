//! The text of a `NullPointerException` (JEP 358): what failed, and what was null.

use fathom_classfile::{Instruction, InvokeKind, Kind, descriptor};

use super::{Flow, NodeId};
use crate::model::Body;

/// How many steps of an expression are described.
const DETAIL: u32 = 5;

/// The data-flow state before one bytecode.
#[derive(Clone, PartialEq)]
struct State {
    /// For each operand slot, the bytecode that pushed it, or `None` if that differs between incoming paths.
    pushers: Vec<Option<NodeId>>,
    /// A bit for each of the first locals that has been stored to.
    written: u64,
}

/// `None` if the instruction at `bci` throws no `NullPointerException` of its own.
pub fn null_message(body: &'static Body, bci: u16) -> Option<String> {
    let flow = body.flow()?;
    let id = flow.ids().find(|&id| flow.node(id).bci == bci)?;
    let action = failed_action(flow, flow.instruction(id))?;
    let analysis = Analysis { body, flow, states: states(flow) };
    let cause = analysis.pusher(id, 0).and_then(|pusher| {
        let text = analysis.describe(id, 0, DETAIL)?;
        let is_call = matches!(flow.instruction(pusher), Instruction::Invoke(..));
        Some(format!(
            " because {}\"{text}\" is null",
            if is_call { "the return value of " } else { "" }
        ))
    });
    Some(action + &cause.unwrap_or_default())
}

fn failed_action(flow: &Flow, instruction: Instruction) -> Option<String> {
    let elements = |kind: Kind| if kind == Kind::Byte { "byte/boolean" } else { kind.java_name() };
    Some(match instruction {
        Instruction::ArrayLoad(kind) => format!("Cannot load from {} array", elements(kind)),
        Instruction::ArrayStore(kind) => format!("Cannot store to {} array", elements(kind)),
        Instruction::ArrayLength => "Cannot read the array length".to_owned(),
        Instruction::Throw => "Cannot throw exception".to_owned(),
        Instruction::MonitorEnter => "Cannot enter synchronized block".to_owned(),
        Instruction::MonitorExit => "Cannot exit synchronized block".to_owned(),
        Instruction::GetField(index) => {
            format!("Cannot read field \"{}\"", flow.pool.member(index)?.name)
        }
        Instruction::PutField(index) => {
            format!("Cannot assign field \"{}\"", flow.pool.member(index)?.name)
        }
        Instruction::Invoke(kind, index)
            if kind != InvokeKind::Static && flow.pool.member(index)?.name != "<init>" =>
        {
            format!("Cannot invoke \"{}\"", method_text(flow, index)?)
        }
        _ => return None,
    })
}

fn shorten(name: String) -> String {
    let is_short = |rest: &&str| rest.starts_with("Object") || rest.starts_with("String");
    name.strip_prefix("java.lang.").filter(is_short).map(str::to_owned).unwrap_or(name)
}

fn class_text(flow: &Flow, member: u16) -> Option<String> {
    let name = flow.pool.class_name(flow.pool.member(member)?.class_index)?.replace('/', ".");
    Some(if matches!(&*name, "java.lang.Object" | "java.lang.String") {
        shorten(name)
    } else {
        name
    })
}

fn method_text(flow: &Flow, index: u16) -> Option<String> {
    let member = flow.pool.member(index)?;
    let parameters: Vec<_> =
        descriptor::parameters(member.descriptor).map(descriptor::java_name).map(shorten).collect();
    Some(format!("{}.{}({})", class_text(flow, index)?, member.name, parameters.join(", ")))
}

fn states(flow: &Flow) -> Vec<Option<State>> {
    let mut states: Vec<Option<State>> = vec![None; flow.len()];
    let mut pending = vec![(NodeId::FIRST, State { pushers: Vec::new(), written: 0 })];
    while let Some((id, mut state)) = pending.pop() {
        if let Some(known) = &states[id.index()] {
            state.written |= known.written;
            state
                .pushers
                .iter_mut()
                .zip(&known.pushers)
                .for_each(|(new, old)| *new = new.filter(|_| new == old));
            if state == *known {
                continue;
            }
        }
        states[id.index()] = Some(state.clone());
        pending.extend(
            flow.handlers(id)
                .map(|(handler, _)| (handler, State { pushers: vec![None], written: 0 })),
        );
        let instruction = flow.instruction(id);
        if let Instruction::Store(_, local) = instruction {
            state.written |= 1_u64.checked_shl(local.into()).unwrap_or(0);
        }
        flow.effect(instruction).apply(&mut state.pushers, |_, _| Some(id));
        pending.extend(flow.successors(id).into_iter().map(|successor| (successor, state.clone())));
    }
    states
}

struct Analysis<'f> {
    body: &'static Body,
    flow: &'f Flow,
    states: Vec<Option<State>>,
}

impl Analysis<'_> {
    /// The node that pushed an operand of `user`, counting its operand slots from the lowest.
    fn pusher(&self, user: NodeId, operand: usize) -> Option<NodeId> {
        let pushers = &self.states[user.index()].as_ref()?.pushers;
        pushers[pushers.len() - usize::from(self.flow.operand_count(user)) + operand]
    }

    fn describe(&self, user: NodeId, operand: usize, detail: u32) -> Option<String> {
        let id = self.pusher(user, operand).filter(|_| detail > 0)?;
        let or_dots = |text: Option<String>| text.unwrap_or_else(|| "...".to_owned());
        Some(match self.flow.instruction(id) {
            Instruction::Null => "null".to_owned(),
            Instruction::Int(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, local) => {
                self.local_name(user, id, local)
            }
            Instruction::ArrayLoad(Kind::Int | Kind::Reference) => {
                format!(
                    "{}[{}]",
                    or_dots(self.describe(id, 0, detail - 1)),
                    or_dots(self.describe(id, 1, detail))
                )
            }
            Instruction::GetStatic(index) => {
                format!("{}.{}", class_text(self.flow, index)?, self.flow.pool.member(index)?.name)
            }
            Instruction::GetField(index) => {
                let holder = self.describe(id, 0, detail - 1).map(|holder| holder + ".");
                holder.unwrap_or_default() + self.flow.pool.member(index)?.name
            }
            Instruction::Invoke(_, index) => method_text(self.flow, index)?,
            _ => return None,
        })
    }

    fn local_name(&self, user: NodeId, load: NodeId, local: u16) -> String {
        let bci = self.flow.node(load).bci;
        let variables = self.flow.code.local_variables();
        let declared = variables.iter().find(|variable| {
            variable.slot == local
                && bci.checked_sub(variable.start).is_some_and(|offset| offset <= variable.length)
        });
        if let Some(name) = declared.and_then(|variable| self.flow.pool.utf8(variable.name)) {
            return name.to_owned();
        }
        let is_untouched = self.states[user.index()].as_ref().is_some_and(|state| {
            state.written.checked_shr(local.into()).is_some_and(|bits| bits & 1 == 0)
        });
        let method = self.body.method();
        let starts = method
            .argument_kinds()
            .scan(0, |next, kind| Some(std::mem::replace(next, *next + kind.slots())));
        match starts.into_iter().position(|start| start == local).filter(|_| is_untouched) {
            Some(0) if !method.is_static() => "this".to_owned(),
            Some(position) => format!("<parameter{}>", position + usize::from(method.is_static())),
            None => format!("<local{local}>"),
        }
    }
}
