//! The prompt: history, completion, and Ctrl-C to pause. A failure does not end it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fathom_debugger::Status;
use fathom_debugger::script::{Flow, Runner, ScriptBuilder, command_names};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor, highlight, hint, validate};
use tokio::signal::unix::{SignalKind, signal};

use super::printer::Printer;

const HISTORY_FILE: &str = ".fathom_history";

/// What can be completed after a command's name.
struct Words(Vec<String>);

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let before =
            line[..cursor].trim_end_matches(|c: char| c.is_alphanumeric() || "_$.".contains(c));
        let mut words: Vec<String> = match before.trim() {
            "" | "help" => command_names().map(String::from).collect(),
            _ => self.0.clone(),
        };
        words.retain(|word| word.starts_with(&line[before.len()..cursor]));
        words.sort();
        words.dedup();
        Ok((before.len(), words))
    }
}

impl hint::Hinter for Words {
    type Hint = String;
}
impl highlight::Highlighter for Words {}
impl validate::Validator for Words {}
impl rustyline::Helper for Words {}

pub async fn converse(
    runner: &mut Runner,
    printer: &Printer,
    interrupt: Arc<AtomicBool>,
) -> Status {
    match read_and_run(runner, printer, interrupt).await {
        Ok(()) => Status::Held,
        Err(error) => printer.fail(format!("cannot use the terminal: {error}"), Status::Failed),
    }
}

async fn read_and_run(
    runner: &mut Runner,
    printer: &Printer,
    interrupt: Arc<AtomicBool>,
) -> rustyline::Result<()> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    tokio::spawn(async move {
        while interrupts.recv().await.is_some() {
            interrupt.store(true, Ordering::Relaxed);
        }
    });
    let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
    let mut editor = Editor::<Words, DefaultHistory>::with_config(config.build())?;
    // History is a convenience: the prompt works without its file.
    let history = std::env::home_dir().map(|home: PathBuf| home.join(HISTORY_FILE));
    let _ = history.as_ref().map(|path| editor.load_history(path));
    println!("Type `break LOCATION` and `run`, or `help`. Tab completes, and Ctrl-C pauses.");

    let mut builder = ScriptBuilder::default();
    loop {
        editor.set_helper(Some(Words(runner.completions().await)));
        let prompt = if builder.finish().is_ok() { "(fathom) " } else { "     ... " };
        let reading = tokio::task::spawn_blocking(move || (editor.readline(prompt), editor));
        while runner.is_running() && !reading.is_finished() {
            if let Err(failure) = runner.idle().await {
                printer.fail(&failure, failure.status);
                break;
            }
        }
        let line;
        (line, editor) = reading.await.map_err(std::io::Error::from)?;
        let _ = history.as_ref().map(|path| editor.append_history(path));
        let line = match line {
            Err(ReadlineError::Interrupted) => {
                builder = ScriptBuilder::default();
                if runner.is_running() { "pause".to_owned() } else { continue }
            }
            Err(ReadlineError::Eof) => return Ok(()),
            line => line?,
        };
        match builder.push(&line) {
            Ok(script) => match runner.run(&script).await {
                Ok(Flow::Next) => {}
                Ok(Flow::Quit) => return Ok(()),
                Err(failure) => drop(printer.fail(&failure, failure.status)),
            },
            Err(error) => {
                println!("{}^", " ".repeat(prompt.len() + error.column - 1));
                printer.fail(error.message, Status::Usage);
            }
        }
    }
}
