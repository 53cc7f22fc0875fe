//! Tables of figures, and their Markdown.

use std::{fs, thread};

use crate::stats::geometric_mean;
use crate::{Bench, Pair, Result};

/// What a table's figures are. For each, less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Seconds for a unit of work.
    Speed,
    /// Seconds for a whole process that does real work.
    WholeProgram,
    /// Seconds for a whole process on a real library.
    WholeTime,
    /// Bytes.
    WholeMemory,
    /// Seconds for which the program stood still.
    Pause,
    /// Seconds for a whole process that does next to nothing.
    StartTime,
    /// Bytes.
    StartMemory,
    /// The time under a debugger, over the same VM's time without one.
    Slowdown,
    /// Seconds for a unit of work.
    RecordingSpeed,
    /// Seconds for a whole process.
    ReplayTime,
    /// Bytes.
    RecordingMemory,
    /// Seconds for a move, and for a whole replay.
    TravelTime,
    /// Seconds for a whole process.
    HuntRun,
    /// Seconds for a unit of work.
    ProfilingSpeed,
    /// Seconds for one dump.
    DumpTime,
    /// Bytes.
    DumpMemory,
}

impl Quantity {
    fn title(self) -> &'static str {
        match self {
            Self::Speed => "Speed: time for a unit of warmed-up work",
            Self::WholeProgram => "Speed: wall time of a whole program, from cold",
            Self::WholeTime => "Whole programs: wall time",
            Self::WholeMemory => "Whole programs: peak resident memory",
            Self::Pause => "The longest pause",
            Self::StartTime => "Start-up: wall time",
            Self::StartMemory => "Start-up: peak resident memory",
            Self::Slowdown => "Debugging: slowdown against the same VM with no debugger",
            Self::RecordingSpeed => "Recording: time for a unit of warmed-up work",
            Self::ReplayTime => "Replay: wall time",
            Self::RecordingMemory => "Recording: peak resident memory",
            Self::TravelTime => "Going backwards: at the end of a busy minute with 500 MiB live",
            Self::HuntRun => "Hunting: wall time of one run, beside a plain run",
            Self::ProfilingSpeed => {
                "Profiling at 100 samples a second: time for a unit of warmed-up work"
            }
            Self::DumpTime => "Heap dump with 1 GiB live: time",
            Self::DumpMemory => "Heap dump with 1 GiB live: peak resident memory",
        }
    }

    fn show(self, figure: f64) -> String {
        match self {
            Self::Speed
            | Self::WholeProgram
            | Self::WholeTime
            | Self::Pause
            | Self::StartTime
            | Self::RecordingSpeed
            | Self::TravelTime
            | Self::HuntRun
            | Self::ProfilingSpeed
            | Self::DumpTime
            | Self::ReplayTime => duration(figure),
            Self::WholeMemory | Self::StartMemory | Self::RecordingMemory | Self::DumpMemory => {
                mebibytes(figure)
            }
            Self::Slowdown => times(figure),
        }
    }
}

pub struct Row {
    pub name: &'static str,
    pub figures: Result<Pair<f64>>,
}

pub struct Table {
    pub quantity: Quantity,
    pub rows: Vec<Row>,
    /// A sentence to go below the table.
    pub note: Option<String>,
    /// The headings of the columns, if they are not the two VMs.
    names: Option<Pair<&'static str>>,
}

impl Table {
    pub fn new(quantity: Quantity) -> Self {
        Self { quantity, rows: Vec::new(), note: None, names: None }
    }

    pub fn between(quantity: Quantity, fathom: &'static str, other: &'static str) -> Self {
        Self { names: Some(Pair { fathom, other }), ..Self::new(quantity) }
    }

    /// The rows that did not fail.
    pub fn measured(&self) -> impl Iterator<Item = (&'static str, Pair<f64>)> {
        self.rows.iter().filter_map(|row| Some((row.name, *row.figures.as_ref().ok()?)))
    }
}

/// Says what was measured, and where.
pub fn preamble(bench: &Bench) -> String {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or("unknown processor", |(_, model)| model);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let Pair { fathom, other } = &bench.vms;
    [
        format!("- Machine: {model}, {cores} cores"),
        format!("- {}: {}", fathom.name, fathom.version),
        format!("- {}: {}", other.name, other.version),
        format!("- Rounds: {}", bench.rounds),
    ]
    .join("\n")
}

pub fn markdown(table: &Table, names: Pair<&str>) -> String {
    let names = table.names.unwrap_or(names);
    let mut lines = vec![
        format!("### {}\n", table.quantity.title()),
        format!("| Row | {} | {} | Ratio |", names.fathom, names.other),
        "| --- | ---: | ---: | ---: |".to_owned(),
    ];
    lines.extend(table.rows.iter().map(|Row { name, figures }| match figures {
        Ok(figures) => {
            let Pair { fathom, other } = figures.map(|figure| table.quantity.show(figure));
            format!("| `{name}` | {fathom} | {other} | {} |", rounded(figures.ratio()))
        }
        Err(_) => format!("| `{name}` | | | **failed** |"),
    }));
    let mean = geometric_mean(table.measured().map(|(_, figures)| figures.ratio()));
    let mean = mean.filter(|_| table.quantity != Quantity::TravelTime);
    // A mean without the failed rows would flatter.
    let is_whole = table.measured().count() == table.rows.len();
    if let Some(mean) = mean.filter(|_| is_whole && table.rows.len() > 1) {
        lines.push(format!("| Geometric mean | | | **{}** |", rounded(mean)));
    }
    lines.extend(table.note.iter().map(|note| format!("\n{note}")));
    lines.join("\n") + "\n"
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{} s", rounded(seconds)),
        1e-3.. => format!("{} ms", rounded(seconds * 1e3)),
        _ => format!("{} µs", rounded(seconds * 1e6)),
    }
}

pub fn mebibytes(bytes: f64) -> String {
    format!("{} MiB", rounded(bytes / f64::from(1 << 20)))
}

pub fn times(factor: f64) -> String {
    format!("{}×", rounded(factor))
}

fn rounded(value: f64) -> String {
    let decimals = match value {
        100.0.. => 0,
        10.0.. => 1,
        0.1.. => 2,
        0.01.. => 3,
        _ => 4,
    };
    format!("{value:.decimals$}")
}
