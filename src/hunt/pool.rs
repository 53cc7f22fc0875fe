//! Makes runs side by side. Their results are taken in order, so the number of processors does not change them.

use std::collections::BTreeMap;
use std::sync::Arc;

use fathom_vm::Schedule;
use tokio::task::JoinSet;

use super::run::{Program, Run, RunError};

pub struct Pool {
    pub program: Arc<Program>,
    pub jobs: usize,
}

impl Pool {
    /// The first run that is wanted. The runs under way beside it end by themselves, since a killed one may leave
    /// behind a file that fails the next.
    pub async fn find(
        &self,
        schedules: impl IntoIterator<Item = Schedule>,
        mut is_wanted: impl FnMut(&Run) -> bool,
    ) -> Result<Option<Run>, RunError> {
        let mut schedules = schedules.into_iter().enumerate();
        let mut running = JoinSet::new();
        let mut finished = BTreeMap::new();
        let mut next = 0;
        loop {
            for (index, schedule) in schedules.by_ref().take(self.jobs - running.len()) {
                let program = self.program.clone();
                running.spawn(async move { (index, program.run(schedule).await) });
            }
            let Some(joined) = running.join_next().await else { return Ok(None) };
            let (index, run) = joined.expect("a run does not panic");
            finished.insert(index, run?);
            while let Some(run) = finished.remove(&next) {
                next += 1;
                if is_wanted(&run) {
                    running.join_all().await;
                    return Ok(Some(run));
                }
            }
        }
    }
}
