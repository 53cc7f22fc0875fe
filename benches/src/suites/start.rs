//! Start-up time and memory.

use std::process::Stdio;
use std::time::Instant;

use fathom_debugger::Spot;

use crate::measure::Sample;
use crate::process::Finished;
use crate::report::{Quantity, Row, Table};
use crate::{Bench, Programs, Result, Vm};

/// These runs are short, and so are noisy and cheap.
const RUNS_PER_ROUND: usize = 5;

#[derive(Clone, Copy)]
pub enum Until {
    Exit(&'static str),
    BreakpointInMain(&'static str),
}

pub const ROWS: [(&str, Until); 3] = [
    ("hello", Until::Exit("Greeting")),
    ("lambdas", Until::Exit("Lambdas")),
    ("first-breakpoint", Until::BreakpointInMain("Greeting")),
];

pub async fn run(bench: &Bench) -> [Table; 2] {
    let mut time = Table::new(Quantity::StartTime);
    let mut memory = Table::new(Quantity::StartMemory);
    for (name, until) in ROWS.into_iter().filter(|(name, _)| bench.wants(name)) {
        match until {
            Until::Exit(class) => {
                time.rows.push(to_exit(bench, name, class, |run| run.wall.as_secs_f64()).await);
                memory.rows.push(to_exit(bench, name, class, |run| run.peak_bytes).await);
            }
            Until::BreakpointInMain(class) => {
                let sample = async |vm: &Vm| to_breakpoint(vm, &bench.programs, class).await;
                let measured = bench.measure(name, RUNS_PER_ROUND, sample).await;
                time.rows.push(Row { name, figures: measured.map(|measured| measured.costs) });
            }
        }
    }
    [time, memory]
}

async fn to_exit(
    bench: &Bench,
    name: &'static str,
    class: &str,
    cost: fn(&Finished) -> f64,
) -> Row {
    let sample = async |vm: &Vm| {
        let finished = vm.run(&bench.programs, class)?;
        Ok(Sample { cost: cost(&finished), result: finished.stdout })
    };
    let measured = bench.measure(name, RUNS_PER_ROUND, sample).await;
    Row { name, figures: measured.map(|measured| measured.costs) }
}

/// The result is the place of the stop.
async fn to_breakpoint(vm: &Vm, programs: &Programs, class: &str) -> Result<Sample> {
    let started = Instant::now();
    let mut session = vm.debug(programs, class, Stdio::null()).await?;
    session.break_at(Spot::method(class, "main")).await?;
    let stop = session.run_to_stop().await?;
    let cost = started.elapsed().as_secs_f64();
    // Left to be killed, the VM would overlap with the next run.
    session.run_to_exit().await?;
    Ok(Sample { result: stop.place.map(|place| place.to_string()).unwrap_or_default(), cost })
}
