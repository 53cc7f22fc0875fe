//! Where reports go: all to standard output as JSON, or as text to the stream that suits each.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use fathom_debugger::Status;
use fathom_debugger::script::{Palette, Report};

#[derive(Clone, Copy)]
pub struct Printer {
    is_json: bool,
}

impl Printer {
    pub fn new(is_json: bool) -> Self {
        Self { is_json }
    }

    pub fn print(self, report: &Report) {
        let written = match report {
            _ if self.is_json => writeln!(io::stdout(), "{}", report.to_json()),
            Report::Error { .. } | Report::Unhit(_) | Report::Output { stream: "stderr", .. } => {
                write_text(io::stderr(), report)
            }
            _ => write_text(io::stdout(), report),
        };
        // The reader has gone, and the script's verdict is unknown. A launched VM ends with us.
        if written.is_err() {
            std::process::exit(Status::Failed.code().into());
        }
    }

    /// Prints an error, and hands its status back.
    pub fn fail(self, message: impl Display, status: Status) -> Status {
        self.print(&Report::Error { message: message.to_string() });
        status
    }
}

fn write_text(mut stream: impl Write + IsTerminal, report: &Report) -> io::Result<()> {
    let has_colour = stream.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let palette = if has_colour { Palette::Colour } else { Palette::Plain };
    stream.write_all(report.to_text(palette).as_bytes())
}
