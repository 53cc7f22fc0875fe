//! The inlining policy. The more often a call runs, the larger its callee may be.
//!
//! Sizes are counts of bytecodes. A call's weight is about how often it runs for each run of the
//! compiled method.

/// The limits for one class of callees.
struct Limits {
    least_weight: f32,
    largest: usize,
    /// For the total size that is inlined. Small callees get more, so that large ones that come first
    /// cannot crowd them out.
    budget: usize,
    deepest: u32,
    recursions: usize,
}

impl Limits {
    fn admit(&self, candidate: Candidate) -> bool {
        candidate.weight >= self.least_weight
            && candidate.size <= self.largest
            && candidate.depth < self.deepest
            && candidate.recursions <= self.recursions
    }
}

const TRIVIAL: Limits =
    Limits { least_weight: 0.0, largest: 14, budget: 2500, deepest: 52, recursions: 2 };
const SMALL: Limits =
    Limits { least_weight: 0.03, largest: 40, budget: 1500, deepest: 16, recursions: 1 };
const LARGE: Limits =
    Limits { least_weight: 0.2, largest: 160, budget: 700, deepest: 10, recursions: 0 };
/// For a small method that calls itself. Behind type guards, as many levels would multiply the code.
const SELF_CALL: Limits = Limits { recursions: 3, ..SMALL };
/// For `@ForceInline`, with a budget apart: such code mostly folds away, and a method handle that is inlined only in
/// part is no longer constant. Nested handles share their bodies, and so look recursive.
const FORCED: Limits =
    Limits { least_weight: 0.0, largest: usize::MAX, budget: 8000, deepest: 48, recursions: 8 };

/// A call of this weight is in a busy loop. Those have a reserve of their own, which they use first.
const HOT: f32 = 4.0;
const RESERVE: usize = 1500;

/// A call that could be inlined.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub size: usize,
    pub weight: f32,
    /// The frames that the compiled method has at the call.
    pub depth: u32,
    /// How many of those are the callee's.
    pub recursions: usize,
    /// Whether the caller is the callee too, and the call needs no selection.
    pub is_self_call: bool,
    /// Whether the JDK marks the callee as meant to be inlined.
    pub is_forced: bool,
}

/// Which budget pays for a callee.
#[derive(Clone, Copy)]
pub enum Account {
    Common,
    Reserve,
    Forced,
}

/// What one compilation has spent on inlining, by account.
#[derive(Clone, Copy, Default)]
pub struct InliningBudget([usize; 3]);

impl InliningBudget {
    /// `None` if the call is not to be inlined.
    pub fn account_for(self, candidate: Candidate) -> Option<Account> {
        let can_pay = |account, budget| self.0[account as usize] + candidate.size <= budget;
        if candidate.is_forced && FORCED.admit(candidate) && can_pay(Account::Forced, FORCED.budget)
        {
            return Some(Account::Forced);
        }
        let small = if candidate.is_self_call { SELF_CALL } else { SMALL };
        let limits = [TRIVIAL, small, LARGE].into_iter().find(|limits| limits.admit(candidate))?;
        if candidate.weight >= HOT && can_pay(Account::Reserve, RESERVE) {
            return Some(Account::Reserve);
        }
        can_pay(Account::Common, limits.budget).then_some(Account::Common)
    }

    pub fn spend(&mut self, account: Account, size: usize) {
        self.0[account as usize] += size;
    }
}

/// How often a call site has run, against how often its method was called.
#[derive(Clone, Copy)]
pub struct Frequency {
    runs: u32,
    method_calls: u32,
}

impl Frequency {
    /// Fewer calls than this say little about a method's branches.
    const FEWEST_CALLS: u32 = 32;
    /// A site is rare if it runs in fewer than one of this many calls of its method.
    const RARITY: u32 = 50;
    const HEAVIEST: f32 = 16.0;

    pub fn new(runs: u32, method_calls: u32) -> Self {
        Self { runs, method_calls: method_calls.max(Self::FEWEST_CALLS) }
    }

    /// The site's weight, in a scope of this weight.
    pub fn weight(self, scope_weight: f32) -> f32 {
        (scope_weight * self.runs as f32 / self.method_calls as f32).min(Self::HEAVIEST)
    }

    /// The weight of a root scope whose busiest site this is. It scales that site down to the greatest
    /// weight, so the calls outside a long loop weigh little.
    pub fn root_weight(self) -> f32 {
        (Self::HEAVIEST * self.method_calls as f32 / self.runs as f32).min(1.0)
    }

    pub fn is_rare(self) -> bool {
        self.runs.saturating_mul(Self::RARITY) < self.method_calls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(size: usize, weight: f32) -> Candidate {
        Candidate { size, weight, depth: 1, recursions: 0, is_self_call: false, is_forced: false }
    }

    impl InliningBudget {
        fn allows(self, candidate: Candidate) -> bool {
            self.account_for(candidate).is_some()
        }

        /// How many such calls are inlined.
        fn exhaust(&mut self, candidate: Candidate) -> usize {
            let inline = || {
                let account = self.account_for(candidate)?;
                self.spend(account, candidate.size);
                Some(())
            };
            std::iter::from_fn(inline).count()
        }
    }

    fn forced(size: usize) -> Candidate {
        Candidate { is_forced: true, ..candidate(size, 0.0) }
    }

    #[test]
    fn a_hotter_call_may_have_a_larger_callee() {
        let budget = InliningBudget::default();
        let largest = |weight| (1..1000).rfind(|&size| budget.allows(candidate(size, weight)));
        assert_eq!([0.0, 0.1, 1.0, 16.0].map(largest), [14, 40, 160, 160].map(Some));
        assert!(budget.allows(forced(1000)));
    }

    #[test]
    fn large_callees_leave_room_for_small_ones_and_all_come_to_an_end() {
        let mut budget = InliningBudget::default();
        assert_eq!([100, 40, 10].map(|size| budget.exhaust(candidate(size, 1.0))), [7, 20, 100]);
    }

    #[test]
    fn forced_callees_and_others_take_nothing_from_each_other() {
        for calls in [[forced(1000), candidate(100, 1.0)], [candidate(100, 1.0), forced(1000)]] {
            let mut budget = InliningBudget::default();
            let alone = calls.map(|call| InliningBudget::default().exhaust(call));
            assert_eq!(calls.map(|call| budget.exhaust(call)), alone);
        }
    }

    #[test]
    fn calls_in_busy_loops_have_a_reserve_that_others_do_not_use_up() {
        let mut budget = InliningBudget::default();
        budget.spend(Account::Common, LARGE.budget);
        assert_eq!([1.0, HOT].map(|weight| budget.allows(candidate(100, weight))), [false, true]);
        budget.spend(Account::Reserve, RESERVE);
        assert_eq!([100, 40].map(|size| budget.allows(candidate(size, HOT))), [false, true]);
    }

    #[test]
    fn recursion_and_depth_are_limited() {
        let budget = InliningBudget::default();
        let unrolled = |size, is_self_call| {
            let call = |&recursions: &usize| Candidate {
                recursions,
                is_self_call,
                ..candidate(size, 1.0)
            };
            (1..100).take_while(|recursions| budget.allows(call(recursions))).count()
        };
        assert_eq!([10, 30, 100].map(|size| unrolled(size, false)), [2, 1, 0]);
        assert_eq!([10, 30, 100].map(|size| unrolled(size, true)), [3, 3, 0]);
        let deep = Candidate { depth: 52, ..candidate(1, 1.0) };
        assert!(!budget.allows(deep) && !budget.allows(Candidate { is_forced: true, ..deep }));
    }

    #[test]
    fn a_long_loop_takes_the_weight_from_the_calls_around_it() {
        let in_loop = Frequency::new(6_400_000, 100);
        let around = Frequency::new(100, 100);
        assert_eq!(in_loop.weight(in_loop.root_weight()), 16.0);
        assert!(around.weight(in_loop.root_weight()) < 0.001);
        assert_eq!(around.weight(around.root_weight()), 1.0);
        assert_eq!(Frequency::new(0, 100).root_weight(), 1.0);
    }

    #[test]
    fn a_site_that_has_run_is_rare_only_after_many_calls() {
        let is_rare = |(runs, calls)| Frequency::new(runs, calls).is_rare();
        assert_eq!([(1, 1), (1, 50), (1, 51), (0, 1)].map(is_rare), [false, false, true, true]);
    }
}
