//! What a heap dump and the profiler cost.

use std::fs;
use std::path::Path;

use super::speed::{self, Work};
use crate::measure::Sample;
use crate::process::{self, Finished};
use crate::programs::scratch_folder;
use crate::report::{Quantity, Row, Table};
use crate::{Bench, Pair, Result, Vm};

pub const DUMP: &str = "heap-dump";

pub async fn run(bench: &Bench) -> Result<Vec<Table>> {
    let folder = scratch_folder()?;
    let mut tables = vec![profiling(bench, &folder.path().join("profile")).await];
    if bench.wants(DUMP) {
        tables.extend(dumping(bench, &folder.path().join("heap.hprof")).await);
    }
    Ok(tables)
}

async fn profiling(bench: &Bench, file: &Path) -> Table {
    let names = ["Profiling", "Not profiling"];
    let [profiled, plain] = names.map(|name| bench.vms.fathom.clone().named(name));
    let profiled = profiled.with(format!("-XX:Profile={}", file.display()));
    let bench = bench.between(Pair { fathom: profiled, other: plain });
    let mut table = Table::between(Quantity::ProfilingSpeed, names[0], names[1]);
    for (name, work) in speed::ROWS.into_iter().filter(|(name, _)| bench.wants(name)) {
        let Work::Warm(class) = work else { continue };
        let sample = async |vm: &Vm| Sample::from_harness(&vm.run(&bench.programs, class)?.stdout);
        let figures = bench.measure(name, 1, sample).await.map(|measured| measured.costs);
        table.rows.push(Row { name, figures });
    }
    table
}

async fn dumping(bench: &Bench, file: &Path) -> [Table; 2] {
    let mut time = Table::new(Quantity::DumpTime);
    let sample = async |vm: &Vm| Sample::from_harness(&hoard(bench, vm, Some(file))?.stdout);
    let figures = bench.measure(DUMP, 1, sample).await.map(|measured| measured.costs);
    time.rows.push(Row { name: DUMP, figures });

    let mut memory = Table::between(Quantity::DumpMemory, "Dumping", "Not dumping");
    let peak = |file| Ok(hoard(bench, &bench.vms.fathom, file)?.peak_bytes);
    let figures = peak(Some(file)).and_then(|fathom| Ok(Pair { fathom, other: peak(None)? }));
    memory.rows.push(Row { name: DUMP, figures });
    [time, memory]
}

fn hoard(bench: &Bench, vm: &Vm, file: Option<&Path>) -> Result<Finished> {
    let mut command = vm.command();
    command.args(["-Xmx3g", "-cp"]).arg(bench.programs.classes()).arg("Hoard").args(file);
    let finished = process::run(&mut command);
    file.map(fs::remove_file);
    finished
}
