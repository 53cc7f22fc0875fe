//! Finds the fewest preemptions with which a run still fails in the same way, by delta debugging.

use std::mem::discriminant;

use fathom_vm::Schedule;

use super::pool::Pool;
use super::report::Reporter;
use super::run::{Run, RunError};

/// Shrinking ends after this many runs, with the best so far.
const MOST_RUNS: usize = 200;
/// Most races need one preemption that another thread has taken advantage of, so this many of those are tried first.
const MOST_GUESSES: usize = 8;

pub async fn shrink(mut best: Run, pool: &Pool, reporter: &mut Reporter) -> Result<Run, RunError> {
    let kind = best.failure.as_ref().map(discriminant);
    let mut left = MOST_RUNS;
    let mut candidates = guesses(&best);
    let mut parts = 1;
    loop {
        reporter.shrinking(best.switches().len());
        let schedules = candidates.into_iter().take(left);
        let schedules =
            schedules.map(|only| Schedule { only: Some(only), ..best.schedule.clone() });
        let fails_alike = |run: &Run| {
            left -= 1;
            run.failure.as_ref().map(discriminant) == kind
        };
        match pool.find(schedules, fails_alike).await? {
            Some(smaller) => {
                best = smaller;
                parts = (parts - 1).max(2);
            }
            None if parts >= best.switches().len() => return Ok(best),
            None => parts *= 2,
        }
        let keys: Vec<u64> = best.switches().iter().map(|switch| switch.key).collect();
        if keys.len() <= 1 || left == 0 {
            return Ok(best);
        }
        candidates = complements(&keys, parts);
    }
}

fn guesses(run: &Run) -> Vec<Vec<u64>> {
    let switches = run.switches();
    let overtaken = switches.iter().rev().filter(|switch| switch.meanwhile.is_some());
    let singles = overtaken.take(MOST_GUESSES).map(|switch| vec![switch.key]);
    [Vec::new()].into_iter().chain(singles).filter(|only| only.len() < switches.len()).collect()
}

/// The keys without each of so many parts in turn.
fn complements(keys: &[u64], parts: usize) -> Vec<Vec<u64>> {
    let size = keys.len().div_ceil(parts);
    let without = |start: usize| [&keys[..start], &keys[keys.len().min(start + size)..]].concat();
    (0..keys.len()).step_by(size).map(without).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_is_left_out_of_one_complement() {
        assert_eq!(complements(&[1, 2, 3, 4, 5], 2), [vec![4, 5], vec![1, 2, 3]]);
        assert_eq!(complements(&[1, 2, 3], 8), [[2, 3], [1, 3], [1, 2]]);
    }
}
