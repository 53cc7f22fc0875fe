//! What must hold after a move. These are pure functions of what the VM reported.

use super::code::{is_program, is_stoppable, method_of, stoppable_caller};
use super::moves::StepKind;
use super::printable::printable;
use super::replay::Witness;
use super::shadow_stack::{Fault, ShadowStack};
use crate::Place;

const SHOWN_FRAMES: usize = 8;

/// Something that must hold after every move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The frame count equals the length of the frame list.
    FrameCount,
    /// Fathom's counter equals its stack walk.
    Counter,
    /// A step ends at a depth that its kind allows.
    Step,
    /// Each method that returned reported its exit once.
    Exits,
    /// An invoke leaves the stack and its locals as they were.
    Invoke,
    /// In a replay, going back and then forward returns to the same moment, stack and locals.
    Travel,
}

impl Rule {
    /// In the order of the JUnit report.
    pub const ALL: [Self; 6] =
        [Self::FrameCount, Self::Counter, Self::Step, Self::Exits, Self::Invoke, Self::Travel];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::FrameCount => "frame-count",
            Self::Counter => "counter",
            Self::Step => "step",
            Self::Exits => "exits",
            Self::Invoke => "invoke",
            Self::Travel => "travel",
        }
    }
}

/// A move that broke a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    /// Which one.
    pub rule: Rule,
    /// The number of the move that showed it, counting from one.
    pub at_move: usize,
    /// What was expected and what was found.
    pub message: String,
    /// The stack before that move, innermost frame first.
    pub before: Vec<String>,
    /// The stack after it.
    pub after: Vec<String>,
}

impl Violation {
    /// The message and the innermost frames of both stacks, on several lines.
    pub(super) fn describe(&self) -> String {
        let Violation { rule, at_move, message, before, after } = self;
        let mut lines = vec![format!("violation ({}) at move {at_move}: {message}", rule.name())];
        for (title, stack) in [("before", before), ("after", after)] {
            for (index, frame) in stack.iter().take(SHOWN_FRAMES).enumerate() {
                let title = if index == 0 { title } else { "" };
                lines.push(format!("  {title:6} {:3}  {frame}", stack.len() - index));
            }
        }
        lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
    }
}

/// A broken rule, and how a script can see that.
#[derive(Debug)]
pub(super) struct Finding {
    pub rule: Rule,
    pub message: String,
    pub witness: Witness,
}

/// Whether the same methods are at the same bytecodes.
pub(super) fn same_frames(a: &[Place], b: &[Place]) -> bool {
    a.iter().map(|place| place.location).eq(b.iter().map(|place| place.location))
}

/// Judges where a step ended. One that a breakpoint cut short can only have gone too far.
pub(super) fn step(
    kind: StepKind,
    completed: bool,
    before: &[Place],
    after: &[Place],
    shadow: &ShadowStack,
) -> Option<Finding> {
    let (start, callers) = before.split_last()?;
    let end = after.last()?;
    let finding = |complaint: String, comparison: &str, depth: usize| {
        let message = format!(
            "a {} from {start} (depth {}) ended in {end} (depth {}), {complaint}",
            kind.name(),
            before.len(),
            after.len(),
        );
        let witness = Witness::Assert(format!("$depth {comparison} {depth}"));
        Some(Finding { rule: Rule::Step, message, witness })
    };

    // Only an exception takes a step past a caller. Otherwise it ends as soon as that caller runs.
    if let Some(index) = stoppable_caller(before).filter(|_| !shadow.saw_throw) {
        let caller = &before[index];
        let depth = index + 1;
        let is_kept = after.get(index).is_some_and(|frame| {
            method_of(frame.location) == method_of(caller.location)
                && same_frames(&before[..index], &after[..index])
                && (after.len() == depth || frame.location == caller.location)
        });
        if !is_kept {
            let complaint = format!("past its caller {caller} (depth {depth})");
            let mut finding = finding(complaint, ">=", depth)?;
            if after.len() >= depth {
                let line = end.line.unwrap_or(-1);
                finding.witness =
                    Witness::Assert(format!("$depth != {} || $line != {line}", after.len()));
            }
            return Some(finding);
        }
    }

    // Once the first frame is gone, the JDK, C or the VM may call the program again at any depth.
    let catcher_is_seen = callers.last().is_some_and(is_stoppable)
        && start.method != "<clinit>"
        && after.get(..callers.len()).is_some_and(|frames| same_frames(frames, callers));
    let may_be_gone =
        shadow.saw_return() || !is_program(start) || (shadow.saw_throw && !catcher_is_seen);
    match kind {
        _ if may_be_gone || !completed => None,
        StepKind::Over if after.len() > before.len() => {
            finding("inside a call".into(), "<=", before.len())
        }
        StepKind::Out if after.len() >= before.len() => {
            finding("before the method returned".into(), "<", before.len())
        }
        _ => None,
    }
}

/// Describes a fault that the shadow stack found in a method's events.
pub(super) fn exits(fault: Fault, place: &Place, shadow: &ShadowStack) -> Finding {
    let method = format!("{}.{}", place.class, place.method);
    let counts = shadow.counts(place.location);
    let (complaint, counter, comparison, count) = match fault {
        Fault::LostExit => ("returned, but its exit was not reported", "$exits", '>', counts.exits),
        Fault::SurplusExit => ("reported an exit too many", "$exits", '<', counts.exits),
        Fault::LostEntry => {
            ("began, but its entry was not reported", "$entries", '>', counts.entries)
        }
    };
    let message = format!("{method} {complaint}");
    let witness = Witness::Traced { method, counter, comparison, count };
    Finding { rule: Rule::Exits, message, witness }
}

#[cfg(test)]
mod tests {
    use fathom_protocol::{Location, MethodId, ReferenceTypeId, TypeTag};

    use super::*;

    /// A letter for each frame, outermost first. `n` is native, and `j` is the JDK's.
    fn stack(methods: &str) -> Vec<Place> {
        let place = |name: char| Place {
            location: Location {
                type_tag: TypeTag::Class,
                class: ReferenceTypeId(1),
                method: MethodId(name.into()),
                index: 0,
            },
            class: if name == 'j' { "java.util.List" } else { "App" }.into(),
            method: name.into(),
            line: (name != 'n').then_some(1),
            class_line: None,
            mapped_file: None,
            is_bridge: false,
        };
        methods.chars().map(place).collect()
    }

    fn holds(
        kind: StepKind,
        before: &str,
        after: &str,
        events: fn(&mut ShadowStack, Location),
    ) -> bool {
        let before = stack(before);
        let mut shadow = ShadowStack::new(before.iter().map(|place| place.location).collect());
        events(&mut shadow, before.last().unwrap().location);
        step(kind, true, &before, &stack(after), &shadow).is_none()
    }

    #[test]
    fn a_step_out_ends_in_the_nearest_caller_that_can_be_stopped_in() {
        assert!(holds(StepKind::Out, "abjnc", "ab", ShadowStack::exit));
        assert!(holds(StepKind::Out, "abnc", "abnd", ShadowStack::exit));
        assert!(holds(StepKind::Out, "abnc", "a", |shadow, _| shadow.throw()));
        assert!(!holds(StepKind::Out, "abnc", "a", ShadowStack::exit));
        assert!(!holds(StepKind::Out, "abc", "abc", |_, _| ()));
    }

    #[test]
    fn a_step_over_does_not_end_in_a_call() {
        assert!(holds(StepKind::Into, "ab", "abc", |_, _| ()));
        assert!(!holds(StepKind::Over, "ab", "abc", |_, _| ()));
        assert!(!holds(StepKind::Over, "ab", "abc", |shadow, _| shadow.throw()));
    }
}
