//! Brings a program to the place where the walk begins.

use std::fmt;

use fathom_protocol::commands::virtual_machine;
use fathom_protocol::{Event, EventKind, ThreadId};

use super::code::outside_jdk;
use crate::{Action, Error, Result, Session, Spot};

#[derive(Clone, Debug)]
pub enum Start {
    /// The first `main` method outside the JDK.
    Main,
    /// A spot, and its name in a script.
    At(Spot, String),
    /// Wherever a thread next runs the program's own code.
    Anywhere,
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Main => f.write_str("it reached a main method"),
            Self::At(_, name) => write!(f, "it reached {name}"),
            Self::Anywhere => f.write_str("it ran any code outside the JDK"),
        }
    }
}

impl Start {
    /// Leaves the VM suspended. Returns the thread that has arrived, unless any will do.
    pub(super) async fn reach(&self, session: &mut Session) -> Result<Option<ThreadId>> {
        let arrived = match self {
            Self::Main => reach_main(session).await,
            Self::At(spot, _) => reach_spot(session, spot.clone()).await,
            Self::Anywhere => {
                session.connection().send(virtual_machine::Suspend {}).await?;
                return Ok(None);
            }
        };
        arrived.map(Some).map_err(|error| match error {
            Error::Timeout { after, .. } => {
                Error::Timeout { awaited: format!("the program until {self}"), after }
            }
            other => other,
        })
    }
}

async fn reach_spot(session: &mut Session, spot: Spot) -> Result<ThreadId> {
    let breakpoint = session.break_at(spot).await?;
    let stop = session.run_to_stop().await?;
    session.delete(breakpoint).await?;
    Ok(stop.thread)
}

/// Looks at classes as they load, since the main class may be named in a JAR or a module.
async fn reach_main(session: &mut Session) -> Result<ThreadId> {
    let loads =
        session.request(EventKind::ClassPrepare, Action::Stop, outside_jdk().collect()).await?;
    let mut breakpoints = Vec::new();
    let thread = loop {
        let stop = session.run_to_stop().await?;
        let Some(Event::ClassPrepare { class, .. }) = stop.events.first() else {
            break stop.thread;
        };
        let class = session.class(class.id).await?;
        let mut methods = class.methods.iter();
        if methods.any(|it| it.name == "main" && it.signature == "([Ljava/lang/String;)V") {
            breakpoints.push(session.break_at(Spot::method(&class.name, "main")).await?);
        }
    };
    session.cancel(EventKind::ClassPrepare, loads).await?;
    for breakpoint in breakpoints {
        session.delete(breakpoint).await?;
    }
    Ok(thread)
}
