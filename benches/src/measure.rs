//! Runs the two VMs alternately, and checks that every run computes the same result.

use std::rc::Rc;

use crate::stats::median;
use crate::{Error, Pair, Programs, Result, Vm};

/// What one run computed, and what that cost in seconds or bytes.
pub struct Sample {
    pub result: String,
    pub cost: f64,
}

impl Sample {
    /// Reads the line that `Harness.java` prints: a result, and nanoseconds per unit of work.
    pub fn from_harness(output: &str) -> Result<Self> {
        let read = || {
            let (result, nanos) = output.trim().split_once(' ')?;
            let nanos = nanos.parse::<u64>().ok().filter(|&nanos| nanos > 0)?;
            Some(Self { result: result.to_owned(), cost: nanos as f64 / 1e9 })
        };
        read().ok_or_else(|| Error::Unreadable(output.to_owned()))
    }
}

/// The result on which all runs agreed, and each VM's median cost.
pub struct Measured {
    pub result: String,
    pub costs: Pair<f64>,
}

pub struct Bench {
    pub vms: Pair<Vm>,
    pub programs: Rc<Programs>,
    pub rounds: usize,
    pub only: Option<String>,
}

impl Bench {
    /// The same programs and rounds, for other VMs.
    pub fn between(&self, vms: Pair<Vm>) -> Self {
        Self { vms, programs: self.programs.clone(), rounds: self.rounds, only: self.only.clone() }
    }

    pub fn wants(&self, row: &str) -> bool {
        self.only.as_deref().is_none_or(|only| only == row)
    }

    /// Samples each VM `runs` times a round.
    pub async fn measure(
        &self,
        row: &str,
        runs: usize,
        sample: impl AsyncFn(&Vm) -> Result<Sample>,
    ) -> Result<Measured> {
        eprintln!("{row}");
        let measured = self.take_turns(self.rounds.saturating_mul(runs), sample).await;
        measured.inspect_err(|error| eprintln!("{row} failed: {error}"))
    }

    async fn take_turns(
        &self,
        turns: usize,
        sample: impl AsyncFn(&Vm) -> Result<Sample>,
    ) -> Result<Measured> {
        let Pair { fathom, other } = &self.vms;
        let mut costs = Pair::<Vec<f64>>::default();
        let mut agreed = None;
        for _ in 0..turns {
            for (vm, costs) in [(other, &mut costs.other), (fathom, &mut costs.fathom)] {
                let Sample { result, cost } = sample(vm)
                    .await
                    .map_err(|error| Error::OnVm { vm: vm.name.clone(), source: error.into() })?;
                let expected = agreed.get_or_insert_with(|| result.clone());
                self.check(vm, result, expected)?;
                costs.push(cost);
            }
        }
        let costs = costs.map(|costs| median(costs).expect("there is at least one turn"));
        Ok(Measured { result: agreed.unwrap_or_default(), costs })
    }

    pub fn check(&self, vm: &Vm, actual: String, expected: &str) -> Result<()> {
        if actual == expected {
            return Ok(());
        }
        let vm = vm.name.clone();
        let reference = self.vms.other.name.clone();
        Err(Error::Mismatch { vm, actual, reference, expected: expected.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_result_and_a_positive_time_make_a_sample() {
        let sample = Sample::from_harness("-42 500000000\n").unwrap();
        assert_eq!((sample.result.as_str(), sample.cost), ("-42", 0.5));
        for output in ["", "42", "42 0", "42 NaN", "warning\n42 7 9"] {
            assert!(Sample::from_harness(output).is_err(), "{output:?}");
        }
    }
}
