//! A conversation in JSON: each line is answered as it arrives, and an error does not end it.

use std::io::{self, BufRead, Read};

use fathom_debugger::Status;
use fathom_debugger::script::{Flow, ParseError, Runner, ScriptBuilder};

use super::input::{MAX_SCRIPT_BYTES, STDIN_NAME, no_commands};
use super::printer::Printer;

/// The status is the worst that any command had.
pub async fn serve(runner: &mut Runner, printer: &Printer) -> Status {
    let wrong = |error: ParseError| printer.fail(format!("{STDIN_NAME}:{error}"), Status::Usage);
    let mut builder = ScriptBuilder::default();
    let mut worst = None;
    loop {
        let reading = tokio::task::spawn_blocking(read_line);
        while runner.is_running() && !reading.is_finished() {
            if let Err(failure) = runner.idle().await {
                worst = worst.max(Some(printer.report_failure(STDIN_NAME, failure)));
                break;
            }
            // The client may be waiting for a line of the program's before it sends more.
            if !reading.is_finished() {
                runner.pass_held_lines();
            }
        }
        let parsed = match reading.await.unwrap_or_else(|error| Err(error.into())) {
            Ok(Some(line)) => builder.push(&line),
            Ok(None) => {
                worst = worst.max(builder.finish().err().map(wrong));
                return worst
                    .unwrap_or_else(|| printer.fail(no_commands(STDIN_NAME), Status::Usage));
            }
            Err(error) => {
                return printer.fail(format!("cannot read {STDIN_NAME}: {error}"), Status::Usage);
            }
        };
        if parsed.as_ref().is_ok_and(|script| script.is_empty()) {
            continue;
        }
        printer.begin_answer();
        let outcome = match parsed {
            Ok(script) => runner
                .run(&script)
                .await
                .map_err(|failure| printer.report_failure(STDIN_NAME, failure)),
            Err(error) => Err(wrong(error)),
        };
        printer.end_answer();
        let status = outcome.err().unwrap_or(Status::Held);
        if outcome == Ok(Flow::Quit) {
            return worst.unwrap_or(status);
        }
        worst = worst.max(Some(status));
    }
}

fn read_line() -> io::Result<Option<String>> {
    match io::stdin().lock().take(MAX_SCRIPT_BYTES).lines().next().transpose()? {
        Some(line) if line.len() as u64 == MAX_SCRIPT_BYTES => {
            Err(io::Error::other(format!("a line is longer than {} MiB", MAX_SCRIPT_BYTES >> 20)))
        }
        line => Ok(line),
    }
}
