//! One body as it is being compiled, as the root or inlined: its frame, its profile and its sites.

use std::collections::BTreeSet;
use std::iter;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use fathom_classfile::Instruction::{self, IfInts, IfNull, IfRefs, IfZero};

use super::branches::{BranchProfile, Evidence, Likelihood};
use super::inlining::Frequency;
use super::loops::Loops;
use super::resolved::Resolved;
use crate::code::{Code, Flow, Form, Insn, Layout, NodeId, Op};
use crate::compiled::CompiledMethod;
use crate::compiled::queue::EntryKind;
use crate::config::{Execution, config};
use crate::instrument::probes;
use crate::model::Body;
use crate::model::metaspace::Arena;
use crate::platform::low::LowBox;
use crate::stack::{Position, Site};

const SLOT: usize = Layout::SLOT as usize;

fn evidence() -> Evidence {
    if config().execution == Execution::Eager { Evidence::SLIGHT } else { Evidence::USUAL }
}

pub struct Scope<'c> {
    sites: &'c Arena,
    pub body: &'static Body,
    pub flow: &'static Flow,
    /// The index of the first local in the frame state.
    pub base: usize,
    pub layout: Layout,
    /// The call that the body is inlined at.
    caller: Option<&'static Site>,
    /// Where the body is entered. An inlined one is entered as a method.
    pub entry: EntryKind,
    /// About how often the scope runs for each run of the compiled method.
    weight: f32,
    /// The probability, by the profile, that all guards on the targets of method handles pass on the way here.
    pub chance: f32,
    /// Whether the body has a `monitorenter`.
    pub has_monitor_blocks: bool,
    pub loops: Loops,
    /// The exact form, if it has probes.
    probed: Option<&'static Code>,
}

impl<'c> Scope<'c> {
    pub fn root(compiled: &'c CompiledMethod) -> Self {
        let scope = Self::new(&compiled.sites, compiled.job.body);
        let calls = scope.flow.ids().filter(|&node| !scope.flow.jumps_at(node));
        let most_runs = calls.map(|node| scope.runs(node)).max().unwrap_or(0);
        let weight = scope.frequency_of(most_runs).root_weight();
        Self { entry: compiled.job.entry, weight, ..scope }
    }

    /// The scope of `body`, inlined at the call at `node`. Its arguments start at slot `base`.
    pub fn inline(&self, node: NodeId, body: &'static Body, base: usize, chance: f32) -> Self {
        let caller = Some(self.site(Position::Within(node)));
        Self { base, caller, chance, weight: self.weight_of(node), ..Self::new(self.sites, body) }
    }

    fn new(sites: &'c Arena, body: &'static Body) -> Self {
        let flow = body.flow().expect("only analysed bodies are compiled");
        let is_monitor_enter = |node| flow.instruction(node) == Instruction::MonitorEnter;
        Self {
            sites,
            body,
            flow,
            base: 0,
            layout: body.form(Form::Fast).layout,
            caller: None,
            entry: EntryKind::Method,
            weight: 1.0,
            chance: 1.0,
            has_monitor_blocks: flow.ids().any(is_monitor_enter),
            loops: Loops::find(flow),
            probed: probes::probed_code(body),
        }
    }

    /// The bodies that this one is inlined into, innermost first.
    pub fn callers(&self) -> impl Iterator<Item = &'static Body> + use<> {
        iter::successors(self.caller, |site| site.caller).map(|site| site.body)
    }

    /// How many frames `body` has here.
    pub fn recursions(&self, body: &'static Body) -> usize {
        self.callers().chain([self.body]).filter(|&open| open == body).count()
    }

    /// In bytes from the root's first local.
    pub fn header_offset(&self) -> usize {
        self.base * SLOT + self.layout.below_header as usize
    }

    /// In bytes from the root's first local.
    pub fn end_offset(&self) -> usize {
        self.base * SLOT + self.layout.size as usize
    }

    pub fn local(&self, index: u16) -> usize {
        self.base + usize::from(index)
    }

    pub fn first_operand(&self) -> usize {
        (self.header_offset() + Layout::HEADER as usize) / SLOT
    }

    pub fn is_synchronized(&self) -> bool {
        self.body.is_synchronized()
    }

    /// Whether `node` is a return that emits no code, so that each path to it can have its own copy.
    pub fn is_trivial_return(&self, node: NodeId) -> bool {
        matches!(self.flow.instruction(node), Instruction::Return(_))
            && self.caller.is_some()
            && !self.has_monitor_blocks
            && !self.is_synchronized()
            && !self.has_probe(node)
    }

    pub fn has_probe(&self, node: NodeId) -> bool {
        self.probed.is_some_and(|code| code.insn_at(node).op() == Op::Probe)
    }

    /// What the bytecode at `node` has resolved to, if it has ever run.
    pub fn resolved(&self, node: NodeId) -> Option<Resolved> {
        Resolved::at(self.body, node)
    }

    /// About how often the call at `node` runs for each run of the compiled method.
    pub fn weight_of(&self, node: NodeId) -> f32 {
        self.frequency_of(self.runs(node)).weight(self.weight)
    }

    pub fn is_rare(&self, node: NodeId) -> bool {
        self.frequency_of(self.runs(node)).is_rare()
    }

    /// For the conditional jump at `node`.
    pub fn branch_profile(&self, node: NodeId) -> BranchProfile {
        let mut profile = BranchProfile::new(self.branch_counts(node), self.calls(), evidence());
        let (IfZero(_, bci) | IfNull(_, bci) | IfInts(_, bci) | IfRefs(_, bci)) =
            self.flow.instruction(node)
        else {
            unreachable!("it is a conditional jump")
        };
        let (target, next) = (self.flow.target(node, bci), node.next());
        // A tool is waiting there, so the path is kept and its event filters are tested in line.
        for (likelihood, way, other) in
            [(&mut profile.taken, target, next), (&mut profile.not_taken, next, target)]
        {
            if *likelihood == Likelihood::Never
                && !self.probes_after(way).is_subset(&self.probes_after(other))
            {
                *likelihood = Likelihood::Rare;
            }
        }
        profile
    }

    /// The probes that can be reached from `start` without a backward jump.
    fn probes_after(&self, start: NodeId) -> BTreeSet<NodeId> {
        let mut probes = BTreeSet::new();
        let mut pending = BTreeSet::from_iter(self.probed.map(|_| start));
        while let Some(node) = pending.pop_first() {
            probes.extend(self.has_probe(node).then_some(node));
            pending.extend(self.flow.successors(node).into_iter().filter(|&next| next > node));
        }
        probes
    }

    /// Whether the loop at `header` has run many iterations for each exit by a jump, and for each call of its method.
    pub fn is_long_loop(&self, header: NodeId) -> bool {
        let (mut iterations, mut exits) = (0, 0_u32);
        for node in self.loops.nodes(header) {
            let (IfZero(_, bci) | IfNull(_, bci) | IfInts(_, bci) | IfRefs(_, bci)) =
                self.flow.instruction(node)
            else {
                continue;
            };
            let counts = self.branch_counts(node);
            iterations = counts[0].saturating_add(counts[1]).max(iterations);
            for (target, count) in
                [self.flow.target(node, bci), node.next()].into_iter().zip(counts)
            {
                if !self.loops.contains(header, target) {
                    exits = exits.saturating_add(count);
                }
            }
        }
        evidence().is_long_loop(iterations, exits.max(self.calls()))
    }

    /// How often a conditional jump has been taken, and how often not.
    fn branch_counts(&self, node: NodeId) -> [u32; 2] {
        // The fast form makes one instruction of an `lcmp` and its jump. In the others an `lcmp` counts nothing.
        let is_lcmp = |&node: &NodeId| self.flow.instruction(node) == Instruction::CompareLongs;
        let fused = node.0.checked_sub(1).map(NodeId).filter(is_lcmp);
        let insns = iter::once(node).chain(fused).flat_map(|node| self.body.insns_of(node));
        let add = |sums: [u32; 2], [taken, not_taken]: [u32; 2]| {
            [sums[0].saturating_add(taken), sums[1].saturating_add(not_taken)]
        };
        insns.map(Insn::branch_counts).fold([0; 2], add)
    }

    /// Whether the `checkcast` at `node` has met null.
    pub fn has_met_null(&self, node: NodeId) -> bool {
        self.body.insns_of(node).any(Insn::has_met_null)
    }

    /// Whether an exception has come out of the call at `node`.
    pub fn has_thrown(&self, node: NodeId) -> bool {
        self.body.forms.profile.has_thrown(self.flow.node(node).bci)
    }

    fn calls(&self) -> u32 {
        self.body.forms.profile.calls.load(Relaxed)
    }

    fn frequency_of(&self, runs: u32) -> Frequency {
        Frequency::new(runs, self.calls())
    }

    /// About how often the interpreter has run a call.
    fn runs(&self, node: NodeId) -> u32 {
        self.body.insns_of(node).map(Insn::runs).fold(0, u32::saturating_add)
    }

    /// Makes the description from which the stack walker rebuilds this frame and its callers'.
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
                || self.is_synchronized() && !matches!(position, Position::Prologue),
            resumption: OnceLock::new(),
        });
        self.sites.keep::<LowBox<Site>>(site)
    }
}
