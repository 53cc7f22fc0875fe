//! Which schedules a hunt tries.
//!
//! Runs come in generations. Each knows the sites at which earlier generations have seen threads share memory, so a schedule
//! depends on the seed and on its number, and not on which run has ended first.

use std::collections::BTreeSet;

use fathom_vm::Schedule;
use fathom_vm::tool::replay::Note;

use super::pool::Pool;
use super::report::Reporter;
use super::run::{Failure, Run, RunError};

const FIRST_GENERATION: usize = 4;
const GROWTH: usize = 4;

pub struct Search {
    pub seed: u64,
    pub runs: usize,
}

impl Search {
    /// The first run that fails.
    pub async fn run(
        &self,
        pool: &mut Pool,
        reporter: &mut Reporter,
    ) -> Result<Option<Run>, RunError> {
        let mut sites = BTreeSet::new();
        let mut made = 0;
        while made < self.runs {
            let end = made.saturating_mul(GROWTH).max(FIRST_GENERATION).min(self.runs);
            let known: Vec<u64> = sites.iter().copied().collect();
            let schedules = (made..end).map(|index| Schedule {
                seed: self.seed_of(index),
                shared_sites: known.clone(),
                only: None,
            });
            let has_failed = |run: &Run| {
                made += 1;
                reporter.progress(made, self.runs);
                sites.extend(run.notes.iter().filter_map(|note| match note {
                    Note::SharedSite(site) => Some(*site),
                    _ => None,
                }));
                run.failure.is_some()
            };
            if let Some(run) = pool.find(schedules, has_failed).await?
                && let Some(run) = confirm(run, pool, reporter).await?
            {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    fn seed_of(&self, index: usize) -> u64 {
        let hunt = fastrand::Rng::with_seed(self.seed).u64(..);
        hunt.wrapping_add(index as u64)
    }
}

/// Runs of a correct program can fail each other, through a file or a port. So the failing one is made again, alone.
async fn confirm(
    run: Run,
    pool: &mut Pool,
    reporter: &mut Reporter,
) -> Result<Option<Run>, RunError> {
    if pool.jobs == 1 || matches!(run.failure, Some(Failure::NotStarted | Failure::DepthMismatch)) {
        return Ok(Some(run));
    }
    let reason = run.failure.map(|failure| failure.to_string()).unwrap_or_default();
    let again = pool.program.run(run.schedule).await?;
    if again.failure.is_some() {
        return Ok(Some(again));
    }
    reporter.warn(&format!(
        "a run failed beside others ({reason}) but not alone, so runs are made one at a time from now on"
    ));
    pool.jobs = 1;
    Ok(None)
}
