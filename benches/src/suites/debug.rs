//! What a debugger's requests cost code that is hot already.
//!
//! `Warehouse.java` warms up, and is stopped for the request to be made. It then times itself,
//! waits for its input to end, and does what the request is waiting for. A row counts only if the
//! program then stops where it should, so a VM cannot do well by ignoring a request.

use std::io::{self, PipeWriter};

use fathom_debugger::protocol::{EventKind, Location, Modifier};
use fathom_debugger::{Action, Session, Spot, Step, Stop};

use crate::measure::{Measured, Sample};
use crate::process::TIME_LIMIT;
use crate::report::{Quantity, Row, Table, duration};
use crate::{Bench, Error, Pair, Programs, Result, Vm};

const CLASS: &str = "Warehouse";
const SOURCE: &str = include_str!("../../programs/debug/Warehouse.java");

/// The hit at which a count filter is shown to stop.
const PROOF_COUNT: i32 = 100;

#[derive(Clone, Copy)]
pub enum Request {
    Nothing,
    UntakenBreakpoint,
    EntryAndExit,
    Watchpoint,
    StepOver,
    CountedBreakpoint,
}

pub const ROWS: [(&str, Request); 6] = [
    ("attached-idle", Request::Nothing),
    ("breakpoint-untaken", Request::UntakenBreakpoint),
    ("method-entry-exit", Request::EntryAndExit),
    ("watch-cold-field", Request::Watchpoint),
    ("step-over", Request::StepOver),
    ("breakpoint-count", Request::CountedBreakpoint),
];

pub async fn run(bench: &Bench) -> Table {
    let alone = async |vm: &Vm| Sample::from_harness(&vm.run(&bench.programs, CLASS)?.stdout);
    // Its noise is in every row, so it gets more runs than they do.
    let baseline = bench.measure("no debugger", 2, alone).await;

    let mut table = Table::new(Quantity::Slowdown);
    for (name, request) in ROWS.into_iter().filter(|(name, _)| bench.wants(name)) {
        let figures = match &baseline {
            Ok(baseline) => slowdowns(bench, name, request, baseline).await,
            Err(error) => Err(Error::NoBaseline(error.to_string())),
        };
        table.rows.push(Row { name, figures });
    }
    table.note = baseline.ok().map(|baseline| {
        let Pair { fathom, other } = baseline.costs.map(duration);
        let name = &bench.vms.other.name;
        format!("With no debugger, a unit of work takes {fathom} on Fathom and {other} on {name}.")
    });
    table
}

async fn slowdowns(
    bench: &Bench,
    name: &str,
    request: Request,
    baseline: &Measured,
) -> Result<Pair<f64>> {
    let sample = async |vm: &Vm| {
        let sample = under_debugger(vm, &bench.programs, request).await?;
        bench.check(vm, sample.result.clone(), &baseline.result)?;
        Ok(sample)
    };
    let slowed = bench.measure(name, 1, sample).await?.costs;
    let alone = baseline.costs;
    Ok(Pair { fathom: slowed.fathom / alone.fathom, other: slowed.other / alone.other })
}

async fn under_debugger(vm: &Vm, programs: &Programs, request: Request) -> Result<Sample> {
    let (stdin, input) = io::pipe().map_err(Error::at("a pipe"))?;
    let mut session = vm.debug(programs, CLASS, stdin).await?;
    let hot = run_once_to(&mut session, "hot").await?;
    run_once_to(&mut session, "timed").await?;

    request.make(&mut session, hot).await?;
    let process = session.process().expect("the session launched it");
    let printed = process.wait_for_output(TIME_LIMIT, |output| {
        output.stdout.ends_with(b"\n").then(|| output.stdout_text())
    });
    let sample = Sample::from_harness(&printed.await?)?;

    request.prove(&mut session, hot, input).await?;
    match session.run_to_exit().await? {
        Some(status) if status.success() => Ok(sample),
        status => {
            let stderr = session.process().map(|process| process.output().stderr_text());
            let stderr = stderr.unwrap_or_default();
            Err(fathom_debugger::Error::Exited { status, stderr }.into())
        }
    }
}

impl Request {
    /// Makes the request, and lets the program time itself.
    async fn make(self, session: &mut Session, hot: Location) -> Result<()> {
        match self {
            Self::Nothing => {}
            Self::UntakenBreakpoint => {
                session.break_at(Spot::line(CLASS, line_marked("untaken")?)).await?;
            }
            Self::EntryAndExit => {
                for kind in [EventKind::MethodEntry, EventKind::MethodExit] {
                    let filter = Modifier::ClassMatch { pattern: "Audit".into() };
                    session.request(kind, Action::Stop, vec![filter]).await?;
                }
            }
            Self::Watchpoint => {
                let spot = Spot::Write { class: CLASS.into(), field: "refused".into() };
                session.break_at(spot).await?;
            }
            Self::StepOver => {
                expect_at(&session.step(Step::OVER).await?, "stepped")?;
            }
            Self::CountedBreakpoint => break_after(session, hot, i32::MAX).await?,
        }
        Ok(session.resume().await?)
    }

    /// Closes the program's input so that it goes on, and checks that the request fires.
    async fn prove(self, session: &mut Session, hot: Location, input: PipeWriter) -> Result<()> {
        let markers: &[&str] = match self {
            Self::Nothing => {
                session.break_at(Spot::line(CLASS, line_marked("untaken")?)).await?;
                &["untaken"]
            }
            Self::UntakenBreakpoint | Self::Watchpoint => &["untaken"],
            Self::EntryAndExit => &["entry", "exit"],
            // Its stop is what ended the timing.
            Self::StepOver => &[],
            // The timed request never reaches its count, so a second one shows that counts work.
            Self::CountedBreakpoint => {
                break_after(session, hot, PROOF_COUNT).await?;
                &["hot"]
            }
        };
        drop(input);
        for marker in markers {
            expect_at(&session.run_to_stop().await?, marker)?;
        }
        if let Self::CountedBreakpoint = self {
            let order = session.evaluate(0, "order").await?.text;
            if order != PROOF_COUNT.to_string() {
                let expected = format!("order {PROOF_COUNT}");
                return Err(Error::WrongStop { expected, actual: format!("order {order}") });
            }
        }
        Ok(())
    }
}

async fn break_after(session: &mut Session, location: Location, count: i32) -> Result<()> {
    let modifiers = vec![Modifier::LocationOnly { location }, Modifier::Count { count }];
    session.request(EventKind::Breakpoint, Action::Stop, modifiers).await?;
    Ok(())
}

/// Runs to a marked line, and leaves no request behind.
async fn run_once_to(session: &mut Session, marker: &str) -> Result<Location> {
    let breakpoint = session.break_at(Spot::line(CLASS, line_marked(marker)?)).await?;
    let stop = session.run_to_stop().await?;
    session.delete(breakpoint).await?;
    expect_at(&stop, marker)
}

fn expect_at(stop: &Stop, marker: &str) -> Result<Location> {
    let line = line_marked(marker)?;
    match &stop.place {
        Some(place) if place.line == Some(line) => Ok(place.location),
        place => Err(Error::WrongStop {
            expected: format!("line {line}"),
            actual: place.as_ref().map_or("no location".into(), ToString::to_string),
        }),
    }
}

fn line_marked(marker: &str) -> Result<i32> {
    let comment = format!("// @{marker}");
    let found = (1..).zip(SOURCE.lines()).find(|(_, line)| line.ends_with(&comment));
    found.map(|(number, _)| number).ok_or(Error::NoMarker(comment))
}
