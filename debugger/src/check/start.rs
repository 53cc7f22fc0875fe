//! Brings a program to the place where the check begins.

use std::fmt;
use std::str::FromStr;

use fathom_protocol::commands::{reference_type, virtual_machine};
use fathom_protocol::{
    ClassStatus, ErrorCode, Event, EventKind, ReferenceTypeId, ThreadId, TypeTag,
};

use crate::session::{is_jdk, outside_jdk};
use crate::{Action, Error, Result, Session, Spot};

/// Where a check makes its first move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// The first `main` method outside the JDK.
    Main,
    /// The entry of a method.
    Method {
        /// The class's name.
        class: String,
        /// The method's name, for every overload.
        method: String,
    },
    /// A line of a class.
    Line {
        /// The class's name.
        class: String,
        /// Counted from one.
        line: i32,
    },
    /// A line of a source file, in any class from it.
    SourceLine {
        /// The file's name, without folders.
        file: String,
        /// Counted from one.
        line: i32,
    },
    /// Wherever a thread next runs the program's own code.
    Anywhere,
}

impl FromStr for Start {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected pkg.Class:LINE, File.java:LINE or pkg.Class.method";
        let is_name =
            |name: &str| !name.split('.').any(str::is_empty) && !name.contains(['*', '/']);
        match (text.rsplit_once(':'), text.rsplit_once('.')) {
            (Some((name, line)), _) if is_name(name) => {
                let line = line.parse().ok().filter(|line| *line > 0).ok_or(FORMS)?;
                Ok(if name.ends_with(".java") {
                    Self::SourceLine { file: name.into(), line }
                } else {
                    Self::Line { class: name.into(), line }
                })
            }
            (None, Some((class, method))) if is_name(text) && method != "java" => {
                Ok(Self::Method { class: class.into(), method: method.into() })
            }
            _ => Err(FORMS),
        }
    }
}

/// A location is shown as a script names it.
impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Main => f.write_str("a main method"),
            Self::Method { class, method } => write!(f, "{class}.{method}"),
            Self::Line { class: name, line } | Self::SourceLine { file: name, line } => {
                write!(f, "{name}:{line}")
            }
            Self::Anywhere => f.write_str("any code outside the JDK"),
        }
    }
}

impl Start {
    /// Leaves the VM suspended. Returns the thread that has arrived, unless any will do.
    pub(super) async fn reach(&self, session: &mut Session) -> Result<Option<ThreadId>> {
        let arrived = match self {
            Self::Method { class, method } => run_to(session, Spot::method(class, method)).await,
            Self::Line { class, line } => run_to(session, Spot::line(class, *line)).await,
            Self::Main | Self::SourceLine { .. } => self.search_classes(session).await,
            Self::Anywhere => {
                session.connection().send(virtual_machine::Suspend {}).await?;
                return Ok(None);
            }
        };
        arrived.map(Some).map_err(|error| match error {
            Error::Timeout { after, .. } => {
                Error::Timeout { awaited: format!("the program to reach {self}"), after }
            }
            other => other,
        })
    }

    /// Looks at each of the program's classes, those that are loaded and those to come.
    async fn search_classes(&self, session: &mut Session) -> Result<ThreadId> {
        let filters = outside_jdk().collect();
        let loads = session.request(EventKind::ClassPrepare, Action::Stop, filters).await?;
        let mut loaded = session.connection().send(virtual_machine::AllClasses {}).await?;
        loaded.retain(|it| {
            it.class.tag != TypeTag::Array
                && it.status.contains(ClassStatus::PREPARED)
                && !is_jdk(&it.signature.replacen('L', "", 1).replace('/', "."))
        });
        let mut classes: Vec<_> = loaded.iter().map(|it| it.class.id).collect();
        let mut breakpoints = Vec::new();
        let thread = loop {
            for class in classes.drain(..) {
                if let Some(spot) = self.spot_in(session, class).await? {
                    breakpoints.push(session.break_at(spot).await?);
                }
            }
            let stop = session.run_to_stop().await?;
            match stop.events.first() {
                Some(Event::ClassPrepare { class, .. }) => classes.push(class.id),
                _ => break stop.thread,
            }
        };
        session.cancel(EventKind::ClassPrepare, loads).await?;
        for breakpoint in breakpoints {
            session.delete(breakpoint).await?;
        }
        Ok(thread)
    }

    async fn spot_in(&self, session: &mut Session, class: ReferenceTypeId) -> Result<Option<Spot>> {
        let known = session.class(class).await?;
        let Self::SourceLine { file, line } = self else {
            let mut mains = known.methods.iter().filter(|method| method.name == "main");
            let has_main = mains.any(|method| method.signature == "([Ljava/lang/String;)V");
            return Ok(has_main.then(|| Spot::method(&known.name, "main")));
        };
        match session.connection().send(reference_type::SourceFile { class }).await {
            Err(error) if error.code() == Some(ErrorCode::ABSENT_INFORMATION) => Ok(None),
            source => Ok((source? == *file).then(|| Spot::line(&known.name, *line))),
        }
    }
}

async fn run_to(session: &mut Session, spot: Spot) -> Result<ThreadId> {
    let breakpoint = session.break_at(spot).await?;
    let stop = session.run_to_stop().await?;
    session.delete(breakpoint).await?;
    Ok(stop.thread)
}
