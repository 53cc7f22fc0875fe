//! One body as it is being compiled, on its own or inlined.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use fathom_classfile::Instruction;
use rustc_hash::FxHashMap;

use crate::code::{Code, Flow, Form, Insn, Layout, NodeId, Op};
use crate::compiled::Unit;
use crate::instrument::probes;
use crate::model::Body;
use crate::platform::low::LowBox;
use crate::stack::{Position, Site};

const SLOT: usize = Layout::SLOT as usize;

pub struct Scope {
    unit: &'static Unit,
    pub body: &'static Body,
    pub flow: &'static Flow,
    /// The index of the first local in the state.
    pub base: usize,
    pub layout: Layout,
    pub caller: Option<&'static Site>,
    /// Whether the interpreter has made the frame, and is to end it.
    pub is_adopted: bool,
    /// About how often the scope runs for each run of the unit.
    pub weight: f32,
    pub has_monitor_blocks: bool,
    /// For the head of each loop, the places from there to its last backward jump.
    pub loops: FxHashMap<NodeId, RangeInclusive<u32>>,
    probed: Option<&'static Code>,
}

impl Scope {
    pub fn new(
        unit: &'static Unit,
        body: &'static Body,
        base: usize,
        caller: Option<&'static Site>,
    ) -> Self {
        let flow = body.flow().expect("only analysed bodies are compiled");
        let mut loops = FxHashMap::default();
        for id in flow.ids().filter(|&id| id.next().index() == flow.len() || flow.jumps_at(id)) {
            loops.extend(
                flow.successors(id)
                    .into_iter()
                    .filter(|&head| head <= id)
                    .map(|head| (head, head.0..=id.0)),
            );
        }
        Self {
            unit,
            body,
            flow,
            base,
            layout: body.form(Form::Fast).layout,
            caller,
            is_adopted: false,
            weight: 1.0,
            has_monitor_blocks: flow
                .ids()
                .any(|id| flow.instruction(id) == Instruction::MonitorEnter),
            loops,
            probed: probes::probed_code(body),
        }
    }

    /// In bytes from the unit's first local.
    pub fn header_offset(&self) -> usize {
        self.base * SLOT + self.layout.below_header as usize
    }

    pub fn first_operand(&self) -> usize {
        (self.header_offset() + Layout::HEADER as usize) / SLOT
    }

    /// Whether the bytecode at `node` is so little work that each way to it may have a copy.
    pub fn is_plain_return(&self, node: NodeId) -> bool {
        matches!(self.flow.instruction(node), Instruction::Return(_))
            && self.caller.is_some()
            && !self.has_monitor_blocks
            && !self.body.method().access().is_synchronized()
            && !self.has_probe(node)
    }

    pub fn has_probe(&self, node: NodeId) -> bool {
        self.probed.is_some_and(|code| code.insn_at(node).op() == Op::Probe)
    }

    /// The instructions for `node` in every form that the interpreter has used.
    fn insns(&self, node: NodeId) -> impl Iterator<Item = &'static Insn> {
        let forms =
            [Form::Fast, Form::Exact, Form::Stepping].map(|form| self.body.existing_form(form));
        forms.into_iter().flatten().filter_map(move |code| code.insn_of(node))
    }

    /// What the bytecode at `node` has resolved to, if it has ever run.
    pub fn resolved(&self, node: NodeId) -> Option<&'static Insn> {
        self.insns(node).find(|insn| insn.real() != Op::Resolve)
    }

    /// About how often the interpreter has run a call.
    pub fn runs(&self, node: NodeId) -> u32 {
        self.insns(node).map(Insn::runs).fold(0, u32::saturating_add)
    }

    pub fn site(&self, position: Position) -> &'static Site {
        let position = match position {
            Position::Within(node) if self.probed.is_some() => Position::Exactly(node),
            other => other,
        };
        let site = LowBox::new(Site {
            caller: self.caller,
            header_offset: self.header_offset() as u32,
            body: self.body,
            position,
            may_hold_locks: self.has_monitor_blocks
                || self.body.method().access().is_synchronized()
                    && !matches!(position, Position::Prologue),
            resumption: OnceLock::new(),
        });
        self.unit.sites.keep::<LowBox<Site>>(site)
    }
}
