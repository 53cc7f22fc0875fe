//! Whole programs on real libraries, and the collector's pauses.

use std::cell::RefCell;

use crate::measure::Sample;
use crate::process;
use crate::report::{Quantity, Row, Table};
use crate::stats::median;
use crate::{Bench, Pair, Vm};

#[derive(Clone, Copy)]
pub enum Needs {
    /// A jar where Debian's packages put it.
    Jar(&'static str),
    VirtualThreads,
}

pub const PROGRAMS: [(&str, &str, Needs); 4] = [
    ("h2", "Library", Needs::Jar("/usr/share/java/h2.jar")),
    ("rhino", "Routes", Needs::Jar("/usr/share/java/js.jar")),
    ("clojure", "Anagrams", Needs::Jar("/usr/share/java/clojure.jar")),
    ("virtual-threads", "Errands", Needs::VirtualThreads),
];

/// Each with the MiB that are live.
pub const PAUSES: [(&str, &str); 2] = [("100-mib-live", "100"), ("1000-mib-live", "1000")];

pub async fn run(bench: &Bench) -> [Table; 3] {
    let mut time = Table::new(Quantity::WholeTime);
    let mut memory = Table::new(Quantity::WholeMemory);
    for (name, class, needs) in PROGRAMS.into_iter().filter(|(name, ..)| bench.wants(name)) {
        let classes = bench.programs.classes().display();
        let class_path = match needs {
            Needs::Jar(jar) => format!("{classes}:{jar}"),
            Needs::VirtualThreads if bench.vms.other.version.contains("(build 17") => continue,
            Needs::VirtualThreads => classes.to_string(),
        };
        let peaks = RefCell::new(Pair::<Vec<f64>>::default());
        let sample = async |vm: &Vm| {
            let finished = process::run(vm.command().args(["-cp", &class_path, class]))?;
            let Pair { fathom, other } = &mut *peaks.borrow_mut();
            let peaks = if vm.name == bench.vms.fathom.name { fathom } else { other };
            peaks.push(finished.peak_bytes);
            Ok(Sample { cost: finished.wall.as_secs_f64(), result: finished.stdout })
        };
        let figures = bench.measure(name, 1, sample).await.map(|measured| measured.costs);
        let peaks = peaks.into_inner().map(|peaks| median(peaks).unwrap_or_default());
        memory.rows.extend(figures.is_ok().then_some(Row { name, figures: Ok(peaks) }));
        time.rows.push(Row { name, figures });
    }
    [time, memory, pauses(bench).await]
}

async fn pauses(bench: &Bench) -> Table {
    let mut table = Table::new(Quantity::Pause);
    for (name, live) in PAUSES.into_iter().filter(|(name, _)| bench.wants(name)) {
        let sample = async |vm: &Vm| {
            let mut command = vm.command();
            command.args(["-Xmx3g", "-cp"]).arg(bench.programs.classes()).args(["Sessions", live]);
            Sample::from_harness(&process::run(&mut command)?.stdout)
        };
        let figures = bench.measure(name, 1, sample).await.map(|measured| measured.costs);
        table.rows.push(Row { name, figures });
    }
    table
}
