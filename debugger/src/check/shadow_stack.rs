//! A shadow stack, rebuilt from the entry and exit events of one move and compared with the real one.
//!
//! JDWP reports no exit for a frame that an exception unwinds, nor how far the exception went. So a
//! frame that was on the stack at a throw may vanish without an exit event, and no other may.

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
pub(super) struct EventCounts {
    pub entries: u64,
    pub exits: u64,
}

#[derive(Default)]
pub(super) struct ShadowStack {
    /// Outermost first.
    frames: Vec<Location>,
    /// How many of the outermost frames were on the stack at a throw, and so may have been unwound.
    under_throw: usize,
    first_depth: usize,
    least_depth: usize,
    counts: HashMap<MethodKey, EventCounts>,
    fault: Option<(Fault, Location)>,
    pub saw_throw: bool,
}

impl ShadowStack {
    /// Starts from the frames whose methods are traced, outermost first.
    pub fn new(frames: Vec<Location>) -> Self {
        Self { first_depth: frames.len(), least_depth: frames.len(), frames, ..Self::default() }
    }

    pub fn enter(&mut self, location: Location) {
        self.counts.entry(method_of(location)).or_default().entries += 1;
        self.frames.push(location);
    }

    pub fn exit(&mut self, location: Location) {
        let method = method_of(location);
        self.counts.entry(method).or_default().exits += 1;
        let Some(index) = self.frames.iter().rposition(|frame| method_of(*frame) == method) else {
            self.fault.get_or_insert((Fault::SurplusExit, location));
            return;
        };
        if let Some(&skipped) = self.frames[self.under_throw.max(index + 1)..].last() {
            self.fault.get_or_insert((Fault::LostExit, skipped));
        }
        self.frames.truncate(index);
        self.under_throw = self.under_throw.min(index);
        self.least_depth = self.least_depth.min(index);
    }

    pub fn throw(&mut self) {
        self.saw_throw = true;
        self.under_throw = self.frames.len();
    }

    /// Whether the frame that was innermost at the start has returned.
    pub fn saw_return(&self) -> bool {
        self.least_depth < self.first_depth
    }

    pub fn counts(&self, location: Location) -> EventCounts {
        self.counts.get(&method_of(location)).copied().unwrap_or_default()
    }

    /// The first difference between the frames that the events imply and the real ones.
    pub fn compare(&self, real: &[Location]) -> Option<(Fault, Location)> {
        if self.fault.is_some() {
            return self.fault;
        }
        let same = |a: &Location, b: &Location| method_of(*a) == method_of(*b);
        let (under_throw, certain) = self.frames.split_at(self.under_throw);
        let (older, newer) = real.split_at(real.len().saturating_sub(certain.len()));
        let mut survivors = under_throw.iter();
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
            (None, Some(&frame)) if self.counts(frame).exits > 0 => {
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
        let class = ReferenceTypeId(1);
        let method = MethodId(name.into());
        Location { type_tag: TypeTag::Class, class, method, index: 0 }
    }

    /// A small letter is an entry, its capital the exit, and `!` a throw.
    fn compare(before: &str, events: &str, after: &str) -> Option<(Fault, Location)> {
        let mut shadow = ShadowStack::new(before.chars().map(method).collect());
        for event in events.chars() {
            match event {
                '!' => shadow.throw(),
                'a'..='z' => shadow.enter(method(event)),
                _ => shadow.exit(method(event.to_ascii_lowercase())),
            }
        }
        shadow.compare(&after.chars().map(method).collect::<Vec<_>>())
    }

    #[test]
    fn events_that_lead_to_the_stack_pass() {
        assert_eq!(compare("ab", "cCBd", "ad"), None);
        assert_eq!(compare("abc", "!", "a"), None);
        assert_eq!(compare("abbb", "!Bc", "abc"), None);
    }

    #[test]
    fn a_lost_exit_is_named() {
        let lost = Some((Fault::LostExit, method('b')));
        assert_eq!(compare("abc", "C", "a"), lost);
        assert_eq!(compare("a", "cbC", "a"), lost);
        assert_eq!(compare("ac", "!b", "a"), lost);
    }

    #[test]
    fn a_repeated_exit_and_a_lost_entry_are_named() {
        assert_eq!(compare("ab", "BB", "a"), Some((Fault::SurplusExit, method('b'))));
        assert_eq!(compare("abb", "BB", "ab"), Some((Fault::SurplusExit, method('b'))));
        assert_eq!(compare("a", "", "ab"), Some((Fault::LostEntry, method('b'))));
    }
}
