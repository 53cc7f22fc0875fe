//! What the profile's counts say of a branch's two successors, and of a loop.

use super::inlining::Frequency;

/// A successor is rare only if the other is taken over this many times as often.
const RARITY: u32 = 50;
/// A branch is balanced if its two counts differ by less than this factor.
const BALANCE: u32 = 5;

/// How much of a profile is taken as evidence.
#[derive(Clone, Copy)]
pub struct Evidence {
    /// A count of zero is believed only once the other successor has been taken this often.
    fewest_runs: u32,
    /// A loop that runs this many iterations at a time pays for strip mining.
    long_loop: u32,
}

impl Evidence {
    pub const USUAL: Self = Self { fewest_runs: 100, long_loop: 12 };
    /// For `-XX:+CompileEverything`, whose profiles are short, and which is there to exercise the compiler.
    pub const SLIGHT: Self = Self { fewest_runs: 1, long_loop: 0 };

    pub fn is_long_loop(self, iterations: u32, runs: u32) -> bool {
        iterations >= runs.saturating_mul(self.long_loop)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Likelihood {
    /// The successor is left out, and is an uncommon trap.
    Never,
    /// The successor is laid out of line.
    Rare,
    Usual,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BranchProfile {
    pub taken: Likelihood,
    pub not_taken: Likelihood,
    pub is_mostly_taken: bool,
    /// Whether the processor may well mispredict it often.
    pub is_balanced: bool,
}

impl BranchProfile {
    pub fn new([taken, not_taken]: [u32; 2], method_calls: u32, evidence: Evidence) -> Self {
        let likelihood = |runs: u32, other: u32| match runs {
            _ if other < evidence.fewest_runs => Likelihood::Usual,
            0 => Likelihood::Never,
            // The exit of a long loop is rare among the runs of its jump, but not among the calls of its method.
            _ if runs < other / RARITY && Frequency::new(runs, method_calls).is_rare() => {
                Likelihood::Rare
            }
            _ => Likelihood::Usual,
        };
        Self {
            taken: likelihood(taken, not_taken),
            not_taken: likelihood(not_taken, taken),
            is_mostly_taken: taken > not_taken,
            is_balanced: taken.min(not_taken) > taken.max(not_taken) / BALANCE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Likelihood::*;
    use super::*;

    fn of_taken(counts: [u32; 2], method_calls: u32) -> Likelihood {
        BranchProfile::new(counts, method_calls, Evidence::USUAL).taken
    }

    #[test]
    fn a_successor_is_left_out_only_after_many_runs_of_the_other() {
        assert_eq!([0, 99, 100].map(|other| of_taken([0, other], other)), [Usual, Usual, Never]);
        assert_eq!(BranchProfile::new([100, 0], 100, Evidence::USUAL).not_taken, Never);
    }

    #[test]
    fn the_exit_of_a_long_loop_is_not_rare() {
        assert_eq!(of_taken([10, 100_000], 10), Usual);
        assert_eq!(of_taken([10, 100_000], 100_000), Rare);
    }
}
