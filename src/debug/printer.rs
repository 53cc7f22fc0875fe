//! Where reports go: all to standard output as JSON, or as text to the stream that suits each.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::rc::Rc;

use fathom_debugger::Status;
use fathom_debugger::check::Format;
use fathom_debugger::script::{Failure, Palette, Report};

#[derive(Clone)]
pub struct Printer {
    format: Format,
    answer: Rc<Cell<Answer>>,
}

/// In a conversation, the last report of each answer is marked. So one that may turn out to be the
/// last is held back until the next comes.
#[derive(Default)]
enum Answer {
    #[default]
    Closed,
    Open(Option<Box<Report>>),
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self { format, answer: Rc::default() }
    }

    pub fn print(&self, report: Report) {
        let Answer::Open(held) = self.answer.take() else { return self.write(&report) };
        held.inspect(|held| self.write(held));
        if matches!(report, Report::Output { .. } | Report::Log { .. } | Report::Trace { .. }) {
            self.write(&report);
            self.begin_answer();
        } else {
            self.answer.set(Answer::Open(Some(report.into())));
        }
    }

    pub fn begin_answer(&self) {
        self.answer.set(Answer::Open(None));
    }

    pub fn end_answer(&self) {
        let last = match self.answer.take() {
            Answer::Open(Some(last)) => *last,
            _ => Report::Ok { command: "wait" },
        };
        exit_on_failure(writeln!(io::stdout(), "{}", last.to_last_json()));
    }

    /// Prints an error, and hands its status back.
    pub fn fail(&self, message: impl Display, status: Status) -> Status {
        self.print(Report::Error { message: message.to_string() });
        status
    }

    /// Prints a script's failure with its line, and hands its status back.
    pub fn report_failure(&self, script: &str, failure: Failure) -> Status {
        let place = failure.line.map(|line| format!("{script}:{line}: ")).unwrap_or_default();
        self.fail(format!("{place}{failure}"), failure.status)
    }

    fn write(&self, report: &Report) {
        exit_on_failure(match report {
            _ if self.format == Format::Json => writeln!(io::stdout(), "{}", report.to_json()),
            Report::Error { .. } | Report::Unhit(_) | Report::Output { stream: "stderr", .. } => {
                write_text(io::stderr(), report)
            }
            _ => write_text(io::stdout(), report),
        });
    }
}

/// Exits if the output is closed, since the result can no longer be told. A launched VM dies too.
fn exit_on_failure(written: io::Result<()>) {
    if written.is_err() {
        std::process::exit(Status::Failed.code().into());
    }
}

fn write_text(mut stream: impl Write + IsTerminal, report: &Report) -> io::Result<()> {
    let has_colour = stream.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let palette = if has_colour { Palette::Colour } else { Palette::Plain };
    stream.write_all(report.to_text(palette).as_bytes())
}
