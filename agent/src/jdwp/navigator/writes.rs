//! Finds the writes to one field or array element.
//!
//! Until its object is born, every bytecode is a candidate: the last of those is the allocation.

use fathom_vm::tool::replay::{self, Cue, ObjectName, Point, Trace};
use fathom_vm::tool::{self, ClassId, Event, Gate, Hit, Interest, Key, Thread, Tool, Value, Weak};

use super::seeker::{Answer, Conclusion, List, Seeker, When};
use crate::jdwp::travel::{Cell, Finding, Found, FrameQuery, FrameRule, Query, Skipped};
use crate::jdwp::travel::{WriteQuery, Writing};

const WATCHPOINT: Key = Key(0);

pub struct WriteSeeker {
    query: WriteQuery,
    tool: Tool,
    skipped: Skipped,
    /// Whether the cell exists yet.
    exists: bool,
    last: Option<Found>,
    list: List,
}

impl WriteSeeker {
    pub fn new(tool: Tool, query: WriteQuery) -> Self {
        Self {
            skipped: Skipped::new(&query.excluded),
            query,
            tool,
            exists: false,
            last: None,
            list: List::default(),
        }
    }

    fn holder(&self) -> Option<ObjectName> {
        match self.query.cell {
            Cell::Field { object, .. } => object,
            Cell::Element { array: object, .. } | Cell::Object(object) => Some(object),
        }
    }

    /// Watches the cell if it has just come to exist.
    fn watch(&mut self, thread: &mut Thread) {
        if self.exists || self.holder().is_some_and(|holder| holder.is_unborn(thread)) {
            return;
        }
        let holder = self.holder().and_then(|holder| holder.find(thread));
        let is_wanted =
            self.query.writing != Writing::None && holder.is_some() == self.holder().is_some();
        match (self.query.cell, holder) {
            (Cell::Field { class, index, .. }, _) => {
                let class = tool::class_by_id(thread, ClassId(class));
                let Some(field) = class.and_then(|class| class.field_at(index)) else { return };
                let gate = Gate {
                    instance: holder.map(|holder| Weak::new(thread, holder)),
                    ..Gate::default()
                };
                if is_wanted {
                    let interest = Interest::FieldWrite(field);
                    self.tool
                        .watch_through(thread, WATCHPOINT, interest, gate)
                        .expect("the class is loaded");
                }
            }
            (Cell::Element { index, .. }, Some(array)) if is_wanted => {
                replay::watch_element(thread, array, index)
                    .expect("the array is the one that was asked about");
            }
            (Cell::Element { .. } | Cell::Object(_), _) => {}
        }
        self.exists = true;
    }

    /// The innermost frame to show for what the thread is doing, and its depth if native code lies above it.
    fn place(&self, thread: &mut Thread) -> Option<(tool::Location, Option<usize>)> {
        let top = replay::location(thread)?;
        if top.bci.is_some() {
            return Some((top, None));
        }
        let own = thread.shared();
        let caller = tool::with_stack(thread, &own, |_, stack| {
            let frames = || stack.frames().map(|frame| frame.location()).enumerate();
            let found = frames().find(|&(_, at)| self.skipped.can_stop_at(at));
            Ok(found.map(|(index, at)| (at, Some(stack.counter() - index))))
        });
        caller.ok().flatten().or(Some((top, None)))
    }

    fn note(&mut self, thread: &mut Thread, finding: Finding) -> Answer {
        let caller_depth = self.place(thread).and_then(|(_, depth)| depth);
        let call = caller_depth.and_then(|depth| {
            let own = ObjectName::of(thread, thread.object()?)?;
            Some(FrameQuery {
                thread: own,
                excluded: self.query.excluded.clone(),
                depth,
                rule: FrameRule::Bytecodes,
            })
        });
        self.last = Some(Found { moment: replay::moment(thread), finding, call });
        Answer::Candidate
    }

    fn note_write(&mut self, thread: &mut Thread, value: Value, when: When) -> Answer {
        match self.query.writing {
            Writing::All => match self.place(thread) {
                Some((at, _)) => self.list.add(thread, replay::moment(thread), at, value),
                None => Answer::Nothing,
            },
            _ if when == When::Within => self.note(thread, Finding::Goal),
            _ => Answer::Nothing,
        }
    }
}

impl Seeker for WriteSeeker {
    fn arm(&mut self, thread: &mut Thread) {
        self.watch(thread);
    }

    fn trace(&self) -> Option<Trace> {
        let awaits_birth = !self.exists && self.holder().is_some();
        awaits_birth.then_some(Trace {
            followed: None,
            has_all_threads: true,
            depth: usize::MAX,
            classes: None,
        })
    }

    fn on_cue(&mut self, thread: &mut Thread, cue: Cue, when: When) -> Answer {
        match cue {
            Cue::Store(value) | Cue::NativeStore(value) => self.note_write(thread, value, when),
            Cue::Trace(_, point) if !self.exists && self.holder().is_some() => {
                self.watch(thread);
                match self.exists {
                    true => Answer::Retrace,
                    false if when == When::Within && point != Point::Resolved => {
                        self.note(thread, Finding::Allocation)
                    }
                    false => Answer::Nothing,
                }
            }
            _ => Answer::Nothing,
        }
    }

    fn on_hits(&mut self, thread: &mut Thread, hits: &[Hit], when: When) -> Answer {
        let is_own = |class: &tool::Class| matches!(self.query.cell, Cell::Field { class: id, object: None, .. } if class.id().0 == id);
        match hits[0].event {
            Event::FieldWrite { value, .. } => self.note_write(thread, value, when),
            Event::ClassPrepare(class) if is_own(class) => {
                self.watch(thread);
                if when == When::Within {
                    self.note(thread, Finding::Allocation)
                } else {
                    Answer::Nothing
                }
            }
            _ => Answer::Nothing,
        }
    }

    fn disarm(&mut self, thread: &mut Thread) {
        if let Cell::Element { .. } = self.query.cell {
            replay::unwatch_element(thread);
        }
    }

    fn conclude(&mut self) -> Conclusion {
        if self.query.writing == Writing::All {
            return Conclusion::Listed(std::mem::take(&mut self.list));
        }
        self.last.take().map_or_else(
            || Conclusion::Nothing(Query::Write(self.query.clone())),
            Conclusion::Found,
        )
    }
}
