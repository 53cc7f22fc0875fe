//! What recording and replaying cost. Here Fathom is its own peer.

use std::fs;
use std::path::Path;

use super::speed::{self, Work};
use crate::measure::Sample;
use crate::process::{self, Finished};
use crate::programs::scratch_folder;
use crate::report::{Quantity, Row, Table, mebibytes};
use crate::{Bench, Error, Pair, Result, Vm};

/// The rows that run `Workers.java`, and for how many seconds.
pub const WORKERS: [(&str, u32); 2] = [("workers", 2), ("workers-long", 20)];

pub async fn run(bench: &Bench) -> Result<Vec<Table>> {
    let folder = scratch_folder()?;
    let file = folder.path().join("run.fathom");
    let plain = bench.vms.fathom.clone().named("Not recording");
    let recording = plain.clone().named("Recording").with(format!("-XX:Record={}", file.display()));
    let bench = bench.between(Pair { fathom: recording, other: plain });

    let mut speed = Table::between(Quantity::RecordingSpeed, "Recording", "Not recording");
    let mut replay = Table::between(Quantity::ReplayTime, "Replay", "Recording");
    let mut memory = Table::between(Quantity::RecordingMemory, "Recording", "Not recording");
    for (name, work) in speed::ROWS.into_iter().filter(|(name, _)| bench.wants(name)) {
        let Work::Warm(class) = work else { continue };
        let sample = async |vm: &Vm| {
            remove(&file);
            Sample::from_harness(&vm.run(&bench.programs, class)?.stdout)
        };
        let figures = bench.measure(name, 1, sample).await.map(|measured| measured.costs);
        speed.rows.push(Row { name, figures });
    }

    let mut sizes = Vec::new();
    for (name, seconds) in WORKERS.into_iter().filter(|(name, _)| bench.wants(name)) {
        eprintln!("{name}");
        remove(&file);
        let recorded = workers(&bench, &bench.vms.fathom, seconds)?;
        let plain = workers(&bench, &bench.vms.other, seconds)?;
        let replayed = process::run(bench.vms.other.command().arg("replay").arg(&file))?;
        bench.check(&bench.vms.fathom, recorded.stdout, &plain.stdout)?;
        bench.check(&bench.vms.fathom, replayed.stdout, &plain.stdout)?;
        let times = Pair { fathom: replayed.wall, other: recorded.wall };
        replay.rows.push(Row { name, figures: Ok(times.map(|time| time.as_secs_f64())) });
        let peaks = Pair { fathom: recorded.peak_bytes, other: plain.peak_bytes };
        memory.rows.push(Row { name, figures: Ok(peaks) });
        sizes.push((
            f64::from(seconds),
            fs::metadata(&file).map_err(Error::at(&file))?.len() as f64,
        ));
    }
    // The difference leaves out the engine and the JDK's start.
    if let [(short, small), (long, large)] = sizes[..] {
        let growth = mebibytes((large - small) * 60.0 / (long - short));
        let small = mebibytes(small);
        memory.note =
            Some(format!("The shorter run's file has {small}, and grows by {growth} a minute."));
    }
    Ok(vec![speed, replay, memory])
}

fn workers(bench: &Bench, vm: &Vm, seconds: u32) -> Result<Finished> {
    let mut command = vm.command();
    command.arg("-cp").arg(bench.programs.classes()).arg("Workers").arg(seconds.to_string());
    process::run(&mut command)
}

/// The file of the run before, if there is one.
fn remove(file: &Path) {
    fs::remove_file(file).ok();
}
