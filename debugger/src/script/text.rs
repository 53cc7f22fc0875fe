//! Reports as text for people. Whatever came from the program has its control characters escaped.

use std::fmt;

use super::escape::harmless;
use super::report::{
    BreakpointState, ClassEntry, ObjectEntry, PathEntry, Position, Report, SourceLine, StackEntry,
    ThreadEntry, WriteEntry,
};

/// Deeper calls in a trace are not indented further.
const MAX_INDENT: usize = 40;

/// Whether text is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Palette {
    /// No escape sequences.
    Plain,
    /// ANSI colours, for a terminal.
    Colour,
}

#[derive(Clone, Copy)]
enum Tone {
    Normal = 0,
    Strong = 1,
    Faint = 2,
    Alarm = 31,
    Warning = 33,
    Place = 36,
}

type Lines = Vec<(Tone, String)>;

impl Report {
    /// Whole lines, each with its line end.
    pub fn to_text(&self, palette: Palette) -> String {
        let paint = |(tone, text): (Tone, String)| match (palette, tone) {
            (Palette::Plain, _) | (_, Tone::Normal) => format!("{}\n", harmless(&text)),
            _ => format!("\x1b[{}m{}\x1b[0m\n", tone as u8, harmless(&text)),
        };
        self.lines().into_iter().map(paint).collect()
    }

    fn lines(&self) -> Lines {
        let normal = |text| vec![(Tone::Normal, text)];
        match self {
            Self::Stop { reason, thread, at, depth, level, detail, moment, source } => {
                let level =
                    if *level > 0 { format!(", call level {level}") } else { String::new() };
                let moment =
                    moment.as_ref().map(|moment| format!(", moment {moment}")).unwrap_or_default();
                let heading = format!(
                    "Stopped at {at} ({reason}, thread {thread}, depth {depth}{level}{moment})"
                );
                let mut lines = vec![(Tone::Place, heading)];
                lines.extend(detail.iter().map(|detail| (Tone::Warning, format!("  {detail}"))));
                lines.extend(listing(source));
                lines
            }
            Self::Frame { thread, index, at, source } => {
                [vec![(Tone::Place, format!("Frame {index} of {thread}: {at}"))], listing(source)]
                    .concat()
            }
            Self::Value(value) => normal(format!("{} = {}", value.expression, value.display)),
            Self::Depth { counter, walk } => normal(format!("counter {counter}, walk {walk}")),
            Self::Output { text, .. } => normal(text.lines().collect()),
            Self::Exit { status: None } => vec![(Tone::Place, "The program has ended".into())],
            Self::Exit { status: Some(status) } => {
                vec![(Tone::Place, format!("The program has ended with status {status}"))]
            }
            Self::Error { message } => vec![(Tone::Alarm, format!("error: {message}"))],
            Self::Log { text } | Self::Help { text } => normal(text.clone()),
            Self::Trace { kind, thread, at, depth, value } => {
                let indent = " ".repeat((*depth as usize).min(MAX_INDENT));
                let arrow = if *kind == "entry" { '>' } else { '<' };
                let value = value.as_ref().map(|value| format!(" = {value}")).unwrap_or_default();
                normal(format!("[{thread}] {depth:>3}{indent}{arrow} {at}{value}"))
            }
            Self::Breakpoint(state) => vec![(Tone::Faint, state.to_string())],
            Self::Breakpoints { breakpoints } if breakpoints.is_empty() => {
                normal("No breakpoints".into())
            }
            Self::Breakpoints { breakpoints } => {
                breakpoints.iter().map(|state| (Tone::Normal, state.to_string())).collect()
            }
            Self::Unhit(state) => vec![(Tone::Warning, format!("warning: never hit: {state}"))],
            Self::Stack { frames } => stack(frames),
            Self::Threads { threads, deadlocks, shortened } => {
                let rest = shortened.then(|| (Tone::Faint, "… and more virtual threads".into()));
                thread_list(threads, deadlocks).into_iter().chain(rest).collect()
            }
            Self::Locals { locals } if locals.is_empty() => normal("No locals".into()),
            Self::Locals { locals } => {
                locals.iter().flat_map(|local| Self::Value(local.clone()).lines()).collect()
            }
            Self::History { expression, writes, .. } if writes.is_empty() => {
                normal(format!("{expression} is never written"))
            }
            Self::History { writes, shortened, .. } => {
                let rest = shortened.then(|| (Tone::Faint, "… and later writes".into()));
                writes.iter().map(|write| (Tone::Normal, write.to_string())).chain(rest).collect()
            }
            Self::Heap { classes, instances, bytes } => histogram(classes, *instances, *bytes),
            Self::Objects { objects, count } => object_list(objects, *count),
            Self::Path { steps, .. } if steps.is_empty() => {
                normal("Only the debugger keeps it alive".into())
            }
            Self::Path { steps, strong } => path(steps, *strong),
            Self::Dump { path, bytes } => normal(format!("{bytes} bytes written to {path}")),
            Self::Progress { percent } => {
                let share = percent.map(|percent| format!(" {percent}%")).unwrap_or_default();
                vec![(Tone::Faint, format!("Searching…{share} (Ctrl-C stops)"))]
            }
            Self::Source { lines, .. } => listing(lines),
            Self::Redefined { changes, .. } => {
                changes.to_string().lines().map(|line| (Tone::Normal, line.to_owned())).collect()
            }
            Self::Ok { .. } => Vec::new(),
        }
    }
}

fn histogram(classes: &[ClassEntry], instances: u64, bytes: u64) -> Lines {
    let mut lines = vec![(
        Tone::Faint,
        format!("{:>14} {:>14} {:>11}  class", "retained", "own bytes", "instances"),
    )];
    for ClassEntry { class, instances, bytes, retained } in classes {
        lines.push((Tone::Normal, format!("{retained:>14} {bytes:>14} {instances:>11}  {class}")));
    }
    lines.push((Tone::Faint, format!("{:>14} {bytes:>14} {instances:>11}  in all", "")));
    lines
}

fn object_list(objects: &[ObjectEntry], count: u64) -> Lines {
    let show = |ObjectEntry { object, via }: &ObjectEntry| {
        let via = via.as_ref().map(|via| format!("{via} of ")).unwrap_or_default();
        (Tone::Normal, format!("{via}{} = {}", object.expression, object.display))
    };
    objects.iter().map(show).chain([(Tone::Faint, format!("{count} in all"))]).collect()
}

fn path(steps: &[PathEntry], is_strong: bool) -> Lines {
    let mut lines = vec![(Tone::Place, format!("{}, {}", steps[0].object, steps[0].via))];
    let width = steps[1..].iter().map(|step| step.via.chars().count()).max().unwrap_or(0);
    let is_repeated = |last: &PathEntry, next: &PathEntry| {
        last.via == next.via && last.object == next.object && next.skipped == 0
    };
    for run in steps[1..].chunk_by(is_repeated) {
        let PathEntry { via, object, skipped } = &run[0];
        let times = if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
        lines.extend((*skipped > 0).then(|| (Tone::Faint, format!("  … {skipped} more"))));
        lines.push((Tone::Normal, format!("  {via:<width$}  {object}{times}")));
    }
    lines.extend(
        (!is_strong).then(|| (Tone::Warning, "No path of strong references leads to it".into())),
    );
    lines
}

fn listing(source: &[SourceLine]) -> Lines {
    let show = |SourceLine { line, text, current }: &SourceLine| match current {
        true => (Tone::Strong, format!("> {line:>4}  {text}")),
        false => (Tone::Faint, format!("  {line:>4}  {text}")),
    };
    source.iter().map(show).collect()
}

fn stack(frames: &[StackEntry]) -> Lines {
    let mut indices = 0..;
    let show = |frame: &StackEntry| {
        let bytes = frame.bytes.map(|bytes| format!("  [{bytes} bytes]")).unwrap_or_default();
        if let Some(text) = &frame.text {
            return (Tone::Faint, format!("      {}: {text}{bytes}", frame.kind));
        }
        let index = indices.next().unwrap_or(0);
        let at = &frame.at;
        let note = if frame.kind == "native" { " (native)" } else { "" };
        (Tone::Normal, format!("{index:>4}  {at}{note}{bytes}"))
    };
    frames.iter().map(show).collect()
}

fn thread_list(threads: &[ThreadEntry], deadlocks: &[Vec<String>]) -> Lines {
    let mut lines = Vec::new();
    for ThreadEntry { name, is_virtual, state, lock, owner, frames } in threads {
        let lock = lock.as_ref().map(|lock| format!(" on a {lock}")).unwrap_or_default();
        let owner = owner.as_ref().map(|owner| format!(", held by {owner}")).unwrap_or_default();
        let kind = if *is_virtual { " (virtual)" } else { "" };
        lines.push((Tone::Normal, format!("{name:<24} {state}{kind}{lock}{owner}")));
        lines.extend(stack(frames));
    }
    let alarm = |names: &Vec<String>| (Tone::Alarm, format!("deadlock: {}", names.join(" and ")));
    lines.extend(deadlocks.iter().map(alarm));
    lines
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(class), Some(method)) = (&self.class, &self.method) else {
            return f.write_str("no Java code");
        };
        write!(f, "{class}.{method}")?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        let foreign = self.source.file.as_ref().filter(|_| self.source.is_foreign);
        foreign.map_or(Ok(()), |file| write!(f, " of {file}"))
    }
}

impl fmt::Display for BreakpointState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.number, self.command)?;
        match (self.reason, self.hits) {
            (Some(reason), _) => match &self.suggestion {
                Some(class) => write!(f, " ({reason}; did you mean `{class}`?)"),
                None => write!(f, " ({reason})"),
            },
            (None, 0) => Ok(()),
            (None, hits) => write!(f, " (hits: {hits})"),
        }
    }
}

impl fmt::Display for WriteEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { moment, thread, at, value } = self;
        write!(f, "{moment:<20} [{thread}] {at} = {value}")
    }
}
