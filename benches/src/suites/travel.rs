//! What going backwards costs at the end of a long recording, beside replaying it.

use std::time::Instant;

use fathom_debugger::protocol::Reached;
use fathom_debugger::{Launch, Session, Spot, Step, Travel};

use crate::process::{self, TIME_LIMIT};
use crate::programs::scratch_folder;
use crate::report::{Quantity, Row, Table};
use crate::stats::median;
use crate::{Bench, Error, Pair, Result};

pub const ROWS: [&str; 3] = ["first-backward-step", "backward-step", "last-write"];
const STEPS: usize = 21;

pub async fn run(bench: &Bench) -> Result<Table> {
    let folder = scratch_folder()?;
    let file = folder.path().join("run.fathom");
    let fathom = &bench.vms.fathom;
    eprintln!("recording and replaying a minute");
    fathom.clone().with(format!("-XX:Record={}", file.display())).run(&bench.programs, "Busy")?;
    let replay = process::run(fathom.command().arg("replay").arg(&file))?.wall.as_secs_f64();

    let launch = Launch::listening([fathom.command().get_program()]).timeout(TIME_LIMIT);
    let mut session = Session::launch(launch.args(["replay", "--jdwp", "0"]).args([&file])).await?;
    session.break_at(Spot::method("Busy", "finish")).await?;
    session.run_to_stop().await?;
    let mut steps = Vec::new();
    for _ in 0..STEPS {
        steps.push(timed(&mut session, Travel::Step(Step::INTO.skipping_jdk())).await?);
    }
    let origin = session.variable(0, "Busy.origin").await?;
    let write = timed(&mut session, Travel::LastWrite(origin)).await?;

    let times = [steps[0], median(steps).expect("there are steps"), write];
    let mut table = Table::between(Quantity::TravelTime, "Move", "Replay");
    let rows = ROWS.into_iter().zip(times).filter(|(name, _)| bench.wants(name));
    table.rows.extend(
        rows.map(|(name, time)| Row { name, figures: Ok(Pair { fathom: time, other: replay }) }),
    );
    Ok(table)
}

async fn timed(session: &mut Session, travel: Travel) -> Result<f64> {
    let began = Instant::now();
    match session.travel(travel).await? {
        Reached::Goal => Ok(began.elapsed().as_secs_f64()),
        reached => Err(Error::Unreadable(format!("a move has ended at {reached:?}"))),
    }
}
