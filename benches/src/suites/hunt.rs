//! What a hunt's run costs, and how many of the project's concurrency bugs a hunt finds.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use fathom_debugger::Process;
use serde_json::Value;

use crate::measure::Sample;
use crate::programs::{files_under, scratch_folder};
use crate::report::{Quantity, Row, Table};
use crate::{Bench, Error, Result, Vm, process};

pub const ROW: &str = "junit";
const JUNIT_TEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/junit/QueueTest.java");
/// Where Debian's package `junit4` puts it.
const JUNIT: &str = "/usr/share/java/junit4.jar";
const TIMED_RUNS: u32 = 10;

const BUGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/java/races");
const SEEDS: [u32; 5] = [1, 2, 3, 4, 5];
const RUNS: u32 = 200;
const TWIN_RUNS: u32 = 1000;
/// A plain run that takes longer counts as a deadlock.
const PLAIN_LIMIT: Duration = Duration::from_secs(5);

/// One run at a time, so that the other VM has as many processors.
pub async fn cost(bench: &Bench) -> Result<Table> {
    let classes = scratch_folder()?;
    process::run(Command::new("javac").args(["-cp", JUNIT, JUNIT_TEST, "-d"]).arg(classes.path()))?;
    let class_path = format!("{}:{JUNIT}", classes.path().display());
    let target = ["-cp", &class_path, "org.junit.runner.JUnitCore", "QueueTest"];
    let sample = async |vm: &Vm| {
        let mut command = vm.command();
        let runs = if vm.name == bench.vms.fathom.name { TIMED_RUNS } else { 1 };
        if runs > 1 {
            command.args(["hunt", "--jobs", "1", "--runs", &runs.to_string(), "--"]);
        }
        let wall = process::run(command.args(target))?.wall;
        Ok(Sample { result: String::new(), cost: wall.as_secs_f64() / f64::from(runs) })
    };
    let mut table = Table::new(Quantity::HuntRun);
    let figures = bench.measure(ROW, 1, sample).await.map(|measured| measured.costs);
    table.rows.push(Row { name: ROW, figures });
    Ok(table)
}

/// Prints a row for each bug as it is done, since all of them take long.
pub async fn print_findings(bench: &Bench) -> Result<()> {
    let sources = files_under(Path::new(BUGS))?;
    let classes = scratch_folder()?;
    process::run(Command::new("javac").args(["-g", "-d"]).arg(classes.path()).args(&sources))?;
    let other = &bench.vms.other;
    println!("\n### Hunting: the run that fails first, for each of five seeds\n");
    println!(
        "| Bug | Runs | Failures in {RUNS} plain runs on {} | Twin, in {TWIN_RUNS} runs |",
        other.name
    );
    println!("| --- | --- | ---: | --- |");
    let names = sources.iter().filter_map(|path| path.file_stem()?.to_str());
    for name in names.filter(|name| bench.wants(name)) {
        let mut runs = Vec::new();
        for seed in SEEDS {
            let failed = hunt(bench, classes.path(), seed, RUNS, &[name]).await?;
            runs.push(failed.map_or("none".into(), |run| run.to_string()));
        }
        let mut failures = 0;
        for _ in 0..RUNS {
            let mut command = other.command();
            command.arg("-cp").arg(classes.path()).arg(name);
            let status = Process::spawn(command).await?.wait(PLAIN_LIMIT).await;
            failures += u32::from(!status.is_ok_and(|status| status.success()));
        }
        let twin = hunt(bench, classes.path(), SEEDS[0], TWIN_RUNS, &[name, "fixed"]).await?;
        let twin = twin.map_or("passes".into(), |run| format!("**fails run {run}**"));
        println!("| `{name}` | {} | {failures} | {twin} |", runs.join(", "));
    }
    Ok(())
}

/// The number of the run that fails.
async fn hunt(
    bench: &Bench,
    classes: &Path,
    seed: u32,
    runs: u32,
    words: &[&str],
) -> Result<Option<u64>> {
    let mut command = bench.vms.fathom.command();
    command.args([
        "hunt",
        "--json",
        "--seed",
        &seed.to_string(),
        "--runs",
        &runs.to_string(),
        "-o",
    ]);
    command.arg(classes.join("run.fathom")).args(["--", "-cp"]).arg(classes).args(words);
    let process = Process::spawn(command).await?;
    process.wait(Duration::MAX).await?;
    let output = process.output().stdout_text();
    let summary: Value =
        serde_json::from_str(output.lines().last().unwrap_or_default()).unwrap_or_default();
    match summary["status"].as_u64() {
        Some(0) => Ok(None),
        Some(1) => Ok(summary["runs"].as_u64()),
        _ => Err(Error::Unreadable(output)),
    }
}
