//! Measures Fathom beside another JVM, and prints the tables of `docs/performance.md`.
//!
//! Standard output holds only Markdown. Progress goes to standard error.

#![deny(unsafe_code)]

mod chart;
mod error;
mod measure;
mod process;
mod programs;
mod report;
mod stats;
mod suites;
mod vm;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use error::{Error, Result};
use measure::Bench;
use programs::Programs;
use suites::Suite;
use vm::{Pair, Vm};

/// Measures Fathom beside another JVM, and prints Markdown tables.
#[derive(Parser)]
struct Options {
    /// A release build of Fathom
    fathom: PathBuf,
    /// The VM to compare with
    #[arg(long, value_name = "VM", default_value = "java")]
    against: PathBuf,
    /// Run only this suite, or these if it is repeated
    #[arg(long)]
    suite: Vec<Suite>,
    /// Run this row alone
    #[arg(long, value_name = "ROW")]
    only: Option<String>,
    /// How often each VM runs each row
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
    /// Draw the speed ratios and the debugging slowdowns
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(options: Options) -> Result<()> {
    let suites = suites::select(options.suite, options.only.as_deref())?;
    let bench = Bench {
        vms: Pair { fathom: Vm::fathom(options.fathom)?, other: Vm::other(options.against)? },
        programs: Programs::compile()?.into(),
        rounds: options.rounds.get(),
        only: options.only,
    };
    println!("{}", report::preamble(&bench));

    let names = bench.vms.as_ref().map(|vm| vm.name.as_str());
    let mut tables = Vec::new();
    for suite in suites {
        for table in suite.run(&bench).await? {
            print!("\n{}", report::markdown(&table, names));
            tables.push(table);
        }
    }
    if let Some(path) = options.chart {
        let svg = chart::svg(&tables, names).ok_or(Error::NothingToDraw)?;
        fs::write(&path, svg).map_err(Error::at(&path))?;
    }
    match tables.iter().flat_map(|table| &table.rows).filter(|row| row.figures.is_err()).count() {
        0 => Ok(()),
        failed => Err(Error::RowsFailed(failed)),
    }
}
