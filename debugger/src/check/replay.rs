//! The moves up to the first violation, and the script for `fathom debug` that repeats them.

use std::collections::HashMap;

use super::moves::{PureMethod, StepKind};
use super::printable::printable;
use super::pure_calls::OUTER_METHOD;
use super::start::Start;
use crate::Place;

/// A move as it was made. It is a few bytes, since a check may make millions.
#[derive(Clone, Copy, Debug)]
pub(super) enum Recorded {
    Step(StepKind),
    RunTo(StepKind, SpotId),
    RoundTrip(StepKind),
    Invoke {
        pure_method: PureMethod,
        argument: i16,
        nesting: u8,
    },
    /// A step that was cut short at the last of these entries of a method.
    CutShort(StepKind, SpotId, u16),
    /// Another thread took the check over on this line.
    HandOver(SpotId),
    /// An untraced run, until a line had been reached so many times.
    RunUntraced(Option<SpotId>, i32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SpotId(u32);

/// The assertion that a replay script ends with. It holds on a correct VM, and fails on this one.
#[derive(Clone, Debug, Default)]
pub(super) enum Witness {
    #[default]
    Depth,
    /// The move's own assertions fail.
    Moves,
    Assert(String),
    Unchanged {
        frame: usize,
        expression: String,
    },
    /// The growth of a counter, while only this method is traced.
    Traced {
        method: String,
        counter: &'static str,
        comparison: char,
        count: u64,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    start: String,
    made: Vec<Recorded>,
    /// The locations that breakpoints were set at, as a script names them.
    spots: Vec<String>,
    spot_ids: HashMap<String, SpotId>,
    /// The first violation. No move is kept after it.
    ending: Option<(String, Witness)>,
}

impl History {
    pub fn begin(&mut self, start: &Start, place: Option<&Place>) {
        self.start = match (start, place) {
            (Start::Main, Some(place)) => format!("{}.main", place.class),
            (Start::Anywhere, Some(place)) => location(place),
            _ => start.to_string(),
        };
    }

    pub fn push(&mut self, made: Recorded) {
        if self.ending.is_none() {
            self.made.push(made);
        }
    }

    pub fn push_run(&mut self, kind: StepKind, target: &Place) {
        let line = self.spot_id(target);
        self.push(Recorded::RunTo(kind, line));
    }

    pub fn push_untraced_run(&mut self, line: Option<&Place>, count: i32) {
        let line = line.map(|line| self.spot_id(line));
        self.push(Recorded::RunUntraced(line, count));
    }

    /// Corrects the last move, an untraced run, to name the line at which it really ended.
    pub fn end_untraced_run(&mut self, line: Option<&Place>, count: i32) {
        if self.ending.is_none() {
            self.made.pop();
            self.push_untraced_run(line, count);
        }
    }

    /// The last move was given up for another thread's stop.
    pub fn hand_over(&mut self, place: Option<&Place>) {
        if let (None, Some(place)) = (&self.ending, place) {
            self.made.pop();
            let line = self.spot_id(place);
            self.push(Recorded::HandOver(line));
        }
    }

    /// The last move went no further than this entry of `callee`.
    pub fn cut_short(&mut self, kind: StepKind, callee: &Place, entries: u64) {
        if self.ending.is_none() {
            self.made.pop();
            let method = self.spot_id(&Place { class_line: None, ..callee.clone() });
            self.push(Recorded::CutShort(kind, method, entries.try_into().unwrap_or(u16::MAX)));
        }
    }

    pub fn end(&mut self, message: &str, witness: Witness) {
        self.ending.get_or_insert_with(|| (message.into(), witness));
    }

    pub fn moves(&self) -> usize {
        self.made.len()
    }

    /// The script, if the history ends in a violation.
    pub fn script(&self, seed: u64) -> Option<String> {
        let (message, witness) = self.ending.as_ref()?;
        let mut script = Script::default();
        script.line(format!("# From `fathom check --seed {seed}`: {message}"));
        script.line("# Run it with `fathom debug --script FILE` and the same target.");
        script.run_to(&self.start, "continue");

        let mut prelude = Vec::new();
        let mut verdict = Vec::new();
        match witness {
            Witness::Depth => verdict.push("depth".into()),
            Witness::Moves => {}
            Witness::Assert(condition) => verdict.push(format!("assert {condition}")),
            Witness::Unchanged { frame, expression } => {
                prelude.push(format!("frame {frame}"));
                prelude.push(format!("let $before = {expression}"));
                prelude.push("frame 0".into());
                verdict.push(format!("frame {frame}"));
                verdict.push(format!("assert {expression} == $before"));
            }
            Witness::Traced { method, counter, comparison, count } => {
                script.numbered(format!("trace {method}"));
                prelude.push(format!("let $before = {counter}"));
                verdict.push(format!("assert {counter} - $before {comparison} {count}"));
            }
        }
        let (earlier, last) = self.made.split_at(self.made.len().saturating_sub(1));
        earlier.iter().for_each(|&made| self.write(made, &mut script));
        prelude.into_iter().for_each(|line: String| script.line(line));
        last.iter().for_each(|&made| self.write(made, &mut script));
        verdict.into_iter().for_each(|line: String| script.line(line));
        Some(script.text)
    }

    fn write(&self, made: Recorded, script: &mut Script) {
        match made {
            Recorded::Step(kind) => script.line(kind.command()),
            Recorded::RoundTrip(kind) => {
                script.line("mark here");
                script.line(format!("reverse-{}", kind.command()));
                script.line("depth");
                script.line("goto here");
            }
            Recorded::RunTo(kind, line) => {
                script.run_to(&self.spots[line.0 as usize], kind.command())
            }
            Recorded::CutShort(kind, method, entries) => {
                script.numbered(format!("break {}", self.spots[method.0 as usize]));
                script.line(kind.command());
                script.line(format!("repeat {}", entries.saturating_sub(1)));
                script.line("  continue");
                script.line("end");
                script.line(format!("delete {}", script.number));
            }
            Recorded::RunUntraced(None, _) => script.line("continue"),
            Recorded::RunUntraced(Some(line), count) => {
                script.run_to(&format!("{} hit {count}", self.spots[line.0 as usize]), "continue");
            }
            Recorded::HandOver(line) => {
                script.line("# The walk went on from here, which depends on timing.");
                script.run_to(&self.spots[line.0 as usize], "continue");
            }
            Recorded::Invoke { pure_method, argument, nesting } => {
                for _ in 0..nesting {
                    script.line("let $below = $depth");
                    script.run_to(OUTER_METHOD, &format!("call {OUTER_METHOD}(1)"));
                    script.line("assert $depth == $below + 1");
                }
                let call = pure_method.expression(argument);
                let result = pure_method.result(argument);
                script.line(format!("assert {call} == {result}"));
                (0..nesting).for_each(|_| script.line("continue"));
            }
        }
    }

    fn spot_id(&mut self, place: &Place) -> SpotId {
        *self.spot_ids.entry(location(place)).or_insert_with_key(|name| {
            self.spots.push(name.clone());
            SpotId(self.spots.len() as u32 - 1)
        })
    }
}

fn location(place: &Place) -> String {
    match place.class_line {
        Some(line) => format!("{}:{line}", place.class),
        None => format!("{}.{}", place.class, place.method),
    }
}

#[derive(Default)]
struct Script {
    text: String,
    /// The number of the latest breakpoint or trace.
    number: usize,
}

impl Script {
    /// A name from the program cannot end the line and so become a command.
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &printable(line.as_ref());
        self.text.push('\n');
    }

    fn numbered(&mut self, line: String) {
        self.number += 1;
        self.line(line);
    }

    fn run_to(&mut self, location: &str, command: &str) {
        self.numbered(format!("break {location}"));
        self.line(command);
        self.line(format!("delete {}", self.number));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_untraced_run_is_replayed_by_a_breakpoint_with_its_count() {
        let history = History {
            start: "App.main".into(),
            made: vec![Recorded::RunUntraced(Some(SpotId(0)), 5000), Recorded::Step(StepKind::Out)],
            spots: vec!["App:7".into()],
            ending: Some(("broken".into(), Witness::Depth)),
            ..History::default()
        };
        let script = history.script(1).unwrap();
        assert!(script.ends_with("break App:7 hit 5000\ncontinue\ndelete 2\nfinish\ndepth\n"));
        crate::script::Script::parse(&script).unwrap();
    }
}
