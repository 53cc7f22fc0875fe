//! Finds the fewest preemptions with which a run still fails in the same way, by delta debugging.

use fathom_vm::Schedule;

use super::pool::Pool;
use super::report::Reporter;
use super::run::{Failure, Run, RunError};

/// Shrinking ends after this many runs, with the best so far.
const MOST_RUNS: usize = 200;
/// Most races need one preemption that another thread has taken advantage of, so this many of those are tried first.
const MOST_GUESSES: usize = 8;

pub async fn shrink(first: Run, pool: &Pool, reporter: &mut Reporter) -> Result<Run, RunError> {
    let Some(smallest) = find_smallest(&first, pool, reporter).await? else { return Ok(first) };
    if pool.jobs == 1 {
        return Ok(smallest);
    }
    // The runs beside it may have made it fail.
    let alone = pool.program.run(smallest.schedule).await?;
    Ok(if fail_alike(&alone, &first) { alone } else { first })
}

fn fail_alike(one: &Run, other: &Run) -> bool {
    match (&one.failure, &other.failure) {
        // Any of several like threads may be the one that dies.
        (Some(Failure::Uncaught(_)), Some(Failure::Uncaught(_))) => true,
        (one, other) => one == other,
    }
}

async fn find_smallest(
    first: &Run,
    pool: &Pool,
    reporter: &mut Reporter,
) -> Result<Option<Run>, RunError> {
    let mut best = None;
    let mut keys = keys_of(first);
    let mut left = MOST_RUNS;
    let mut candidates = guesses(first);
    let mut parts = 1;
    loop {
        reporter.shrinking(keys.len());
        let schedules = candidates.into_iter().take(left);
        let schedules =
            schedules.map(|only| Schedule { only: Some(only), ..first.schedule.clone() });
        let fails_alike = |run: &Run| {
            left -= 1;
            fail_alike(run, first)
        };
        match pool.find(schedules, fails_alike).await? {
            Some(smaller) => {
                keys = keys_of(&smaller);
                best = Some(smaller);
                parts = (parts - 1).max(2);
            }
            None if parts >= keys.len() => return Ok(best),
            None => parts *= 2,
        }
        if keys.len() <= 1 || left == 0 {
            return Ok(best);
        }
        candidates = complements(&keys, parts);
    }
}

fn keys_of(run: &Run) -> Vec<u64> {
    run.switches().iter().map(|switch| switch.key).collect()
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
