//! How fast everyday Java runs, with no debugger.

use std::fs;
use std::hash::{DefaultHasher, Hasher};

use crate::measure::Sample;
use crate::programs::{files_under, scratch_folder};
use crate::report::{Quantity, Row, Table};
use crate::{Bench, Error, Programs, Result, Vm, process};

#[derive(Clone, Copy)]
pub enum Work {
    /// A class that times itself through `Harness.java`.
    Warm(&'static str),
    /// The whole process of `javac`, compiling all of the programs.
    Javac,
}

pub const ROWS: [(&str, Work); 11] = [
    ("json", Work::Warm("Json")),
    ("regex", Work::Warm("LogSearch")),
    ("big-numbers", Work::Warm("BigNumbers")),
    ("sorting", Work::Warm("Scheduling")),
    ("matrices", Work::Warm("Matrices")),
    ("ast", Work::Warm("Evaluator")),
    ("buffers", Work::Warm("Packets")),
    ("concurrent", Work::Warm("Metrics")),
    ("formatting", Work::Warm("Invoices")),
    ("collectors", Work::Warm("Census")),
    ("javac", Work::Javac),
];

/// A cold process and warmed-up work make separate tables, so that no mean mixes them.
pub async fn run(bench: &Bench) -> [Table; 2] {
    let mut warm = Table::new(Quantity::Speed);
    let mut cold = Table::new(Quantity::WholeProgram);
    for (name, work) in ROWS.into_iter().filter(|(name, _)| bench.wants(name)) {
        let sample = async |vm: &Vm| match work {
            Work::Warm(class) => Sample::from_harness(&vm.run(&bench.programs, class)?.stdout),
            Work::Javac => javac(vm, &bench.programs),
        };
        let figures = bench.measure(name, 1, sample).await.map(|measured| measured.costs);
        let table = if let Work::Warm(_) = work { &mut warm } else { &mut cold };
        table.rows.push(Row { name, figures });
    }
    [warm, cold]
}

/// The result is a hash of the class files.
fn javac(vm: &Vm, programs: &Programs) -> Result<Sample> {
    let output = scratch_folder()?;
    let mut command = vm.command();
    command.args(["com.sun.tools.javac.Main", "-d"]).arg(output.path()).args(&programs.sources);
    let finished = process::run(&mut command)?;

    let mut hasher = DefaultHasher::new();
    for path in files_under(output.path())? {
        hasher.write(&fs::read(&path).map_err(Error::at(&path))?);
    }
    Ok(Sample { result: format!("{:x}", hasher.finish()), cost: finished.wall.as_secs_f64() })
}
