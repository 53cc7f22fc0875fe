//! The stack as the entry and exit events of one move describe it, to compare with the real one.
//!
//! JDWP reports no exit of a frame that an exception removes, nor how far the exception went. So
//! each frame that was on the stack at a throw may vanish unreported, and no other may.

use std::collections::HashMap;

use fathom_protocol::Location;

use super::code::{MethodKey, method_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    LostExit,
    /// An exit was reported of a method that was not running, or that still is.
    SurplusExit,
    LostEntry,
}

/// The events of one method.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub entries: u64,
    pub exits: u64,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Outermost first.
    frames: Vec<Location>,
    /// How many of the outermost frames have been under a throw.
    exposed: usize,
    first_depth: usize,
    least_depth: usize,
    tallies: HashMap<MethodKey, Tally>,
    fault: Option<(Fault, Location)>,
    pub saw_throw: bool,
}

impl Ledger {
    /// Starts from the frames whose methods are traced, outermost first.
    pub fn new(frames: Vec<Location>) -> Self {
        Self { first_depth: frames.len(), least_depth: frames.len(), frames, ..Self::default() }
    }

    pub fn enter(&mut self, location: Location) {
        self.tallies.entry(method_of(location)).or_default().entries += 1;
        self.frames.push(location);
    }

    pub fn exit(&mut self, location: Location) {
        let method = method_of(location);
        self.tallies.entry(method).or_default().exits += 1;
        let Some(index) = self.frames.iter().rposition(|frame| method_of(*frame) == method) else {
            self.fault.get_or_insert((Fault::SurplusExit, location));
            return;
        };
        if let Some(&skipped) = self.frames[self.exposed.max(index + 1)..].last() {
            self.fault.get_or_insert((Fault::LostExit, skipped));
        }
        self.frames.truncate(index);
        self.exposed = self.exposed.min(index);
        self.least_depth = self.least_depth.min(index);
    }

    pub fn throw(&mut self) {
        self.saw_throw = true;
        self.exposed = self.frames.len();
    }

    /// Whether the frame that was innermost at the start has returned.
    pub fn saw_return(&self) -> bool {
        self.least_depth < self.first_depth
    }

    pub fn tally(&self, location: Location) -> Tally {
        self.tallies.get(&method_of(location)).copied().unwrap_or_default()
    }

    /// The first way in which the events fail to lead to the real frames.
    pub fn audit(&self, real: &[Location]) -> Option<(Fault, Location)> {
        if self.fault.is_some() {
            return self.fault;
        }
        let same = |a: &Location, b: &Location| method_of(*a) == method_of(*b);
        let (exposed, certain) = self.frames.split_at(self.exposed);
        let (older, newer) = real.split_at(real.len().saturating_sub(certain.len()));
        let mut survivors = exposed.iter();
        if newer.len() == certain.len()
            && newer.iter().zip(certain).all(|(a, b)| same(a, b))
            && older.iter().all(|frame| survivors.any(|survivor| same(frame, survivor)))
        {
            return None;
        }

        let count = |frames: &[Location], of| frames.iter().filter(|frame| same(frame, of)).count();
        let lost = certain.iter().rfind(|frame| count(certain, frame) > count(real, frame));
        let unknown = real.iter().rfind(|frame| count(real, frame) > count(&self.frames, frame));
        match (lost, unknown) {
            (None, Some(&frame)) if self.tally(frame).exits > 0 => {
                Some((Fault::SurplusExit, frame))
            }
            (None, Some(&frame)) => Some((Fault::LostEntry, frame)),
            (lost, _) => lost.or(self.frames.last()).map(|&frame| (Fault::LostExit, frame)),
        }
    }
}

#[cfg(test)]
mod tests {
    use fathom_protocol::{MethodId, ReferenceTypeId, TypeTag};

    use super::*;

    fn method(name: char) -> Location {
        let (class, method) = (ReferenceTypeId(1), MethodId(name.into()));
        Location { type_tag: TypeTag::Class, class, method, index: 0 }
    }

    /// A small letter is an entry, its capital the exit, and `!` a throw.
    fn audit(before: &str, events: &str, after: &str) -> Option<(Fault, Location)> {
        let mut ledger = Ledger::new(before.chars().map(method).collect());
        for event in events.chars() {
            match event {
                '!' => ledger.throw(),
                'a'..='z' => ledger.enter(method(event)),
                _ => ledger.exit(method(event.to_ascii_lowercase())),
            }
        }
        ledger.audit(&after.chars().map(method).collect::<Vec<_>>())
    }

    #[test]
    fn events_that_lead_to_the_stack_pass() {
        assert_eq!(audit("ab", "cCBd", "ad"), None);
        assert_eq!(audit("abc", "!", "a"), None);
        assert_eq!(audit("abbb", "!Bc", "abc"), None);
    }

    #[test]
    fn a_lost_exit_is_named() {
        let lost = Some((Fault::LostExit, method('b')));
        assert_eq!(audit("abc", "C", "a"), lost);
        assert_eq!(audit("a", "cbC", "a"), lost);
        assert_eq!(audit("ac", "!b", "a"), lost);
    }

    #[test]
    fn a_repeated_exit_and_a_lost_entry_are_named() {
        assert_eq!(audit("ab", "BB", "a"), Some((Fault::SurplusExit, method('b'))));
        assert_eq!(audit("abb", "BB", "ab"), Some((Fault::SurplusExit, method('b'))));
        assert_eq!(audit("a", "", "ab"), Some((Fault::LostEntry, method('b'))));
    }
}
