//! Which calls are inlined. The more often a call runs, the larger its callee may be.

use std::sync::atomic::Ordering::Relaxed;

use super::builder::Builder;
use super::calls::Call;
use super::scope::Scope;
use crate::code::{Form, NodeId};
use crate::instrument::probes;
use crate::model::{Body, Method};
use crate::stack::Site;

/// A class of callees. Sizes are counts of bytecodes.
struct Allowance {
    least_weight: f32,
    largest: usize,
    /// The size of all that the unit may have inlined. The small get more, so that the large, which
    /// may come first, cannot crowd them out.
    budget: usize,
    deepest: u32,
    recursions: usize,
}

const TRIVIAL: Allowance =
    Allowance { least_weight: 0.0, largest: 14, budget: 2500, deepest: 52, recursions: 2 };
/// For what the JDK has marked as meant to be inlined. Nested method handles share their bodies.
const FORCED: Allowance = Allowance { largest: usize::MAX, deepest: 48, recursions: 8, ..TRIVIAL };
const SMALL: Allowance =
    Allowance { least_weight: 0.03, largest: 40, budget: 1500, deepest: 16, recursions: 1 };
const LARGE: Allowance =
    Allowance { least_weight: 0.2, largest: 160, budget: 700, deepest: 10, recursions: 0 };

/// Fewer calls than this say little about a method's branches.
const FEWEST_CALLS: u32 = 32;
/// A call is rare if it runs in fewer than one of so many calls of its method.
const RARITY: u32 = 50;
/// No call weighs more, so those outside a long loop weigh little.
const HEAVIEST: f32 = 16.0;

fn calls_of(body: &Body) -> u32 {
    body.forms.profile.calls.load(Relaxed).max(FEWEST_CALLS)
}

impl Scope {
    /// The weight that the scope has as a unit's outermost.
    pub fn weight_as_root(&self) -> f32 {
        let busiest = self.flow.ids().filter(|&node| !self.flow.jumps_at(node));
        let most_runs = busiest.map(|node| self.runs(node)).max().unwrap_or(0);
        (HEAVIEST * calls_of(self.body) as f32 / most_runs as f32).min(1.0)
    }

    /// About how often the call at `node` runs for each run of the unit.
    pub fn weight_of(&self, node: NodeId) -> f32 {
        (self.weight * self.runs(node) as f32 / calls_of(self.body) as f32).min(HEAVIEST)
    }

    pub fn is_rare(&self, node: NodeId) -> bool {
        self.runs(node).saturating_mul(RARITY) < calls_of(self.body)
    }
}

impl Builder<'_> {
    pub fn inlinable(&self, call: Call, method: &'static Method) -> Option<&'static Body> {
        let has_run = |body: &&'static Body| {
            [Form::Fast, Form::Exact].into_iter().any(|form| body.existing_form(form).is_some())
        };
        let body = method.existing_body().filter(has_run)?;
        let size = body.flow()?.len();
        let callers = std::iter::successors(call.scope.caller, |site: &&Site| site.caller)
            .map(|site| site.body);
        let recursions = callers.chain([call.scope.body]).filter(|&outer| outer == body).count();
        let weight = if self.is_cold(self.block) { 0.0 } else { call.weight };
        let allows = |allowance: &Allowance| {
            weight >= allowance.least_weight
                && size <= allowance.largest
                && self.inlined_size + size <= allowance.budget
                && self.state.frames < allowance.deepest
                && recursions <= allowance.recursions
        };
        let is_worth_it = [TRIVIAL, SMALL, LARGE].iter().any(allows)
            || allows(&FORCED)
                && method.has_jdk_annotation("Ljdk/internal/vm/annotation/ForceInline;");
        let is_allowed = || {
            !probes::are_calls_watched(method.class())
                && !method.has_jdk_annotation("Ljdk/internal/vm/annotation/DontInline;")
        };
        (is_worth_it && is_allowed()).then_some(body)
    }
}
