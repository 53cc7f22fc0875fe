//! The suites, and the choice among them.

mod debug;
mod hunt;
mod record;
mod speed;
mod start;
mod travel;
mod watch;
mod whole;

use clap::ValueEnum;

use crate::report::Table;
use crate::{Bench, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Suite {
    Speed,
    Whole,
    Start,
    Debug,
    Record,
    Travel,
    Hunt,
    Watch,
    /// It takes long, and runs only if it is named.
    Bugs,
}

impl Suite {
    fn rows(self) -> Vec<&'static str> {
        match self {
            Self::Speed => speed::ROWS.map(|(name, _)| name).into(),
            Self::Whole => {
                let programs = whole::PROGRAMS.map(|(name, ..)| name);
                programs.into_iter().chain(whole::PAUSES.map(|(name, _)| name)).collect()
            }
            Self::Start => start::ROWS.map(|(name, _)| name).into(),
            Self::Debug => debug::ROWS.map(|(name, _)| name).into(),
            Self::Travel => travel::ROWS.into(),
            Self::Hunt => vec![hunt::ROW],
            Self::Watch => [Self::Speed.rows(), vec![watch::DUMP]].concat(),
            Self::Bugs => Vec::new(),
            Self::Record => {
                [Self::Speed.rows(), record::WORKERS.map(|(name, _)| name).into()].concat()
            }
        }
    }

    pub async fn run(self, bench: &Bench) -> Result<Vec<Table>> {
        let mut tables = match self {
            Self::Speed => speed::run(bench).await.into(),
            Self::Whole => whole::run(bench).await.into(),
            Self::Start => start::run(bench).await.into(),
            Self::Debug => vec![debug::run(bench).await],
            Self::Record => record::run(bench).await?,
            Self::Travel => vec![travel::run(bench).await?],
            Self::Hunt => vec![hunt::cost(bench).await?],
            Self::Watch => watch::run(bench).await?,
            Self::Bugs => hunt::print_findings(bench).await.map(|()| Vec::new())?,
        };
        tables.retain(|table| !table.rows.is_empty());
        Ok(tables)
    }
}

/// The suites that `--suite` and `--only` leave.
pub fn select(mut suites: Vec<Suite>, only: Option<&str>) -> Result<Vec<Suite>> {
    if suites.is_empty() {
        suites.extend(Suite::value_variants().iter().filter(|&&each| each != Suite::Bugs));
    }
    let Some(row) = only.filter(|_| suites != [Suite::Bugs]) else { return Ok(suites) };
    let known: Vec<_> = suites.iter().flat_map(|suite| suite.rows()).collect();
    if !known.contains(&row) {
        return Err(Error::UnknownRow { row: row.to_owned(), known: known.join(", ") });
    }
    suites.retain(|suite| suite.rows().contains(&row));
    Ok(suites)
}
