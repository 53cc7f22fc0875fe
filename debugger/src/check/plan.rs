//! Which moves a seed makes, and where among them the untraced runs lie.
//!
//! The program's length is unknown, and a run that is long enough to get code compiled would take a
//! short program to its end. So the untraced runs lie in the last tenth of the moves, and grow.

use super::moves::{Move, StepKind};
use super::start::Start;

/// What to check. Each wait lasts at most the session's time-out.
#[derive(Clone, Debug)]
pub struct Check {
    /// Decides the moves.
    pub seed: u64,
    /// How many to make, unless the program ends first.
    pub moves: usize,
    /// Where the first is made.
    pub start: Start,
}

impl Check {
    pub(super) fn planned_moves(&self, is_replay: bool) -> impl Iterator<Item = Move> + use<> {
        let mut random = fastrand::Rng::with_seed(!self.seed);
        moves(self.seed, self.moves).map(move |next| match next {
            Move::Step(_) if is_replay && random.u8(..STEPS_PER_ROUND_TRIP) == 0 => {
                Move::RoundTrip(StepKind::ALL[random.usize(..StepKind::ALL.len())])
            }
            next => next,
        })
    }
}

const STEPS_PER_ROUND_TRIP: u8 = 8;

/// At least this many moves lead from one untraced run to the next.
const MIN_SPACING: usize = 5;
const MAX_UNTRACED_RUNS: usize = 100;

/// The first untraced run passes its line up to 2^12 times, and those from halfway on up to 2^22 times.
const FIRST_POWER: usize = 12;
const LAST_POWER: usize = 22;

/// The moves depend on the seed and their number alone, so they need not be kept.
fn moves(seed: u64, total: usize) -> impl Iterator<Item = Move> {
    let spacing = (total / 10 / MAX_UNTRACED_RUNS).max(MIN_SPACING);
    let untraced_runs = total / 10 / spacing;
    let first = total - untraced_runs * spacing;
    let mut random = fastrand::Rng::with_seed(seed);
    (0..total).map(move |index| match index.checked_sub(first) {
        Some(offset) if offset % spacing == 0 => {
            let growth = (LAST_POWER - FIRST_POWER) * 2 * (offset / spacing) / untraced_runs;
            let most = 1 << (FIRST_POWER + growth).min(LAST_POWER);
            Move::RunUntraced { count: random.i32(most / 2..most), choice: random.u16(..) }
        }
        _ => Move::random(&mut random),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn untraced_runs(total: usize) -> Vec<(usize, i32)> {
        let run_untraced = |(index, next)| match next {
            Move::RunUntraced { count, .. } => Some((index, count)),
            _ => None,
        };
        moves(1, total).enumerate().filter_map(run_untraced).collect()
    }

    #[test]
    fn untraced_runs_come_last_and_grow() {
        let found = untraced_runs(1000);
        assert_eq!((found.len(), found[0].0, found[19].0), (20, 900, 995));
        assert!(found[0].1 < 5000 && found[19].1 > 2_000_000, "{found:?}");
        assert_eq!(untraced_runs(49), []);
        assert_eq!(untraced_runs(100_000).len(), MAX_UNTRACED_RUNS);
    }
}
