//! The modifiers of a request, with their ids resolved.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fathom_protocol::{ErrorCode, EventKind, Modifier};
use fathom_vm::tool::{
    self, Class, Condition, Event, Field, Gate, Location, Method, MonitorChange, Retained, Scope,
    Thread, Weak, inspect,
};

use super::condition;
use super::pattern::Pattern;
use super::step::Step;
use super::wanted::Wanted;
use crate::jdwp::ids::Ids;
use crate::jdwp::refusal::{Result, require};
use crate::jdwp::strata::{DefaultStratum, source_map};

pub enum Filter {
    /// How many more occurrences it takes, the reported one included.
    Count(AtomicU32),
    Thread(Wanted),
    PlatformThread,
    Class(ClassTest),
    Location(&'static Method, u16),
    Exception {
        class: Option<&'static Class>,
        caught: bool,
        uncaught: bool,
    },
    Field(&'static Field),
    Step(Step),
    Instance(Wanted),
    /// The VM tests it.
    Condition(Condition),
    /// A modifier that filters nothing.
    Any,
}

#[derive(Clone)]
pub enum ClassTest {
    Subtype(Retained),
    Named(Pattern),
    NotNamed(Pattern),
    Source(Pattern),
}

impl ClassTest {
    fn passes_name(&self, name: &str) -> bool {
        match self {
            Self::Named(pattern) => pattern.matches(name),
            Self::NotNamed(pattern) => !pattern.matches(name),
            Self::Subtype(_) | Self::Source(_) => false,
        }
    }

    fn passes(&self, class: &Class) -> bool {
        match self {
            Self::Subtype(root) => is_subtype(class, root.class()),
            Self::Named(_) | Self::NotNamed(_) => self.passes_name(&class.java_name()),
            Self::Source(pattern) => {
                class.source_file().is_some_and(|name| pattern.matches(name))
                    || source_map(class)
                        .is_some_and(|map| map.files().any(|file| pattern.matches(file.name)))
            }
        }
    }
}

/// A request does not keep the classes that it names loaded.
fn is_subtype(class: &Class, root: &Class) -> bool {
    !root.is_unloaded() && class.is_subtype_of(root)
}

/// What filters look at.
#[derive(Clone, Copy)]
pub enum Occurrence<'o> {
    /// An event on the calling thread.
    Event(Event<'o>),
    /// The name of a class that is gone.
    Unload(&'o str),
}

impl Occurrence<'_> {
    fn location(self) -> Option<Location> {
        match self {
            Self::Event(
                Event::Step(location)
                | Event::Breakpoint(location)
                | Event::MethodEntry(location)
                | Event::MethodExit { location, .. }
                | Event::ExceptionThrow { location, .. }
                | Event::FieldAccess { location, .. }
                | Event::FieldWrite { location, .. },
            ) => Some(location),
            Self::Event(Event::Monitor { location, .. }) => location,
            _ => None,
        }
    }

    fn class(self, thread: &Thread) -> Option<&'static Class> {
        use MonitorChange::{Wait, Waited};
        match self {
            Self::Event(Event::ClassPrepare(class)) => Some(class),
            // The location of every wait is in `Object`, so class filters match the monitor's class instead.
            Self::Event(Event::Monitor { object, change: Wait { .. } | Waited { .. }, .. }) => {
                Some(object.class(thread))
            }
            _ => self.location().map(|location| location.method().class()),
        }
    }

    /// Whether its object or its `this` is `wanted`. As on HotSpot, what has neither passes.
    fn has_instance(self, thread: &mut Thread, wanted: &Wanted) -> bool {
        if let Self::Event(Event::FieldAccess { object, .. } | Event::FieldWrite { object, .. }) =
            self
        {
            return object.is_none_or(|object| wanted.is(thread, object));
        }
        let own = thread.shared();
        let this = tool::with_stack(thread, &own, |_, stack| Ok(stack.frame_at(0)?.this()));
        this.ok().flatten().is_none_or(|this| wanted.is(thread, this))
    }
}

impl Filter {
    pub fn resolve(
        ids: &Ids,
        thread: &mut Thread,
        kind: EventKind,
        modifier: Modifier,
    ) -> Result<Self> {
        require(applies_to(&modifier, kind), ErrorCode::ILLEGAL_ARGUMENT)?;
        Ok(match modifier {
            Modifier::Count { count } => {
                require(count > 0, ErrorCode::INVALID_COUNT)?;
                Self::Count(count.unsigned_abs().into())
            }
            Modifier::Conditional { .. } => Self::Any,
            Modifier::Condition { location, terms } => {
                Self::Condition(condition::resolve(ids, thread, location, terms)?)
            }
            Modifier::PlatformThreadsOnly {} => Self::PlatformThread,
            Modifier::ThreadOnly { thread: id } => {
                Self::Thread(Wanted::new(ids, thread, id, ids.thread_object(thread, id))?)
            }
            Modifier::ClassOnly { class } => {
                Self::Class(ClassTest::Subtype(Retained::new(ids.class(thread, class)?)))
            }
            Modifier::ClassMatch { pattern } => Self::Class(ClassTest::Named(Pattern(pattern))),
            Modifier::ClassExclude { pattern } => {
                Self::Class(ClassTest::NotNamed(Pattern(pattern)))
            }
            Modifier::SourceNameMatch { pattern } => {
                Self::Class(ClassTest::Source(Pattern(pattern)))
            }
            Modifier::LocationOnly { location } => {
                let (method, bci) = ids.place(thread, location)?;
                Self::Location(method, bci)
            }
            Modifier::ExceptionOnly { class, caught, uncaught } => {
                let class = (!class.is_null()).then(|| ids.class(thread, class)).transpose()?;
                Self::Exception { class, caught, uncaught }
            }
            Modifier::FieldOnly { class, field } => {
                Self::Field(ids.field(thread, ids.class(thread, class)?, field)?)
            }
            Modifier::Step { thread: id, size, depth } => {
                let target = ids.live_thread(thread, id)?;
                Self::Step(Step::begin(thread, target, size, depth))
            }
            Modifier::InstanceOnly { object } if object.is_null() => Self::Any,
            Modifier::InstanceOnly { object } => {
                Self::Instance(Wanted::new(ids, thread, object, ids.object(thread, object))?)
            }
        })
    }

    pub fn passes(
        &self,
        stratum: &DefaultStratum,
        thread: &mut Thread,
        occurrence: Occurrence,
    ) -> bool {
        match (self, occurrence) {
            (Self::Count(left), _) => {
                left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1))
                    == Ok(1)
            }
            (Self::Thread(wanted), _) => thread.object().is_some_and(|own| wanted.is(thread, own)),
            (Self::PlatformThread, _) => !thread.is_virtual(),
            (Self::Class(test), Occurrence::Unload(name)) => test.passes_name(name),
            (Self::Class(test), _) => {
                occurrence.class(thread).is_none_or(|class| test.passes(class))
            }
            (Self::Location(method, bci), _) => occurrence
                .location()
                .is_some_and(|at| at.method() == *method && at.bci == Some(*bci)),
            (
                Self::Exception { class, caught, uncaught },
                Occurrence::Event(Event::ExceptionThrow { exception, catch, .. }),
            ) => {
                let is_wanted = if catch.is_some() { caught } else { uncaught };
                *is_wanted && class.is_none_or(|class| is_subtype(exception.class(thread), class))
            }
            (
                Self::Field(wanted),
                Occurrence::Event(
                    Event::FieldAccess { field, .. } | Event::FieldWrite { field, .. },
                ),
            ) => field == *wanted,
            (Self::Step(step), Occurrence::Event(Event::Step(location))) => {
                step.ends_at(stratum, thread, location)
            }
            (Self::Instance(wanted), _) => occurrence.has_instance(thread, wanted),
            (Self::Any | Self::Condition(_), _) => true,
            (Self::Exception { .. } | Self::Field(_) | Self::Step(_), _) => false,
        }
    }

    /// The class without which nothing can pass.
    pub fn needed_class(&self) -> Option<&'static Class> {
        match self {
            Self::Class(ClassTest::Subtype(root)) => Some(root.class()),
            Self::Location(method, _) => Some(method.class()),
            Self::Field(field) => Some(field.class()),
            Self::Exception { class, .. } => *class,
            _ => None,
        }
    }

    /// Whether this is a count that has run out, so that its request can never report again.
    pub fn is_spent(&self) -> bool {
        matches!(self, Self::Count(left) if left.load(Ordering::Relaxed) == 0)
    }
}

fn applies_to(modifier: &Modifier, kind: EventKind) -> bool {
    use EventKind::*;
    let is_field = matches!(kind, FieldAccess | FieldModification);
    let is_thread = matches!(kind, ThreadStart | ThreadDeath);
    match modifier {
        Modifier::Count { .. } | Modifier::Conditional { .. } => true,
        Modifier::ThreadOnly { .. } => kind != ClassUnload,
        Modifier::ClassOnly { .. } => kind != ClassUnload && !is_thread,
        Modifier::ClassMatch { .. } | Modifier::ClassExclude { .. } => !is_thread,
        Modifier::LocationOnly { .. } => {
            is_field || matches!(kind, Breakpoint | SingleStep | Exception)
        }
        Modifier::ExceptionOnly { .. } => kind == Exception,
        Modifier::FieldOnly { .. } => is_field,
        Modifier::Step { .. } => kind == SingleStep,
        Modifier::InstanceOnly { .. } => !is_thread && !matches!(kind, ClassPrepare | ClassUnload),
        Modifier::PlatformThreadsOnly {} => is_thread,
        Modifier::Condition { .. } => is_field || kind == Breakpoint,
        Modifier::SourceNameMatch { .. } => kind == ClassPrepare,
    }
}

/// The VM can test for a thread only while it is alive.
fn live_id(thread: &Thread, object: &Wanted) -> Option<tool::ThreadId> {
    Some(inspect::live_thread(thread, object.upgrade(thread)?).ok()??.id())
}

/// Where the VM is to report method calls and steps. A count must see all that reaches it, so the
/// filters after one do not narrow this.
pub fn scope(thread: &Thread, filters: &[Filter]) -> Scope {
    let mut scope = Scope::default();
    let mut tests = Vec::new();
    for filter in filters {
        match filter {
            Filter::Count(_) => break,
            Filter::Class(test) => tests.push(test.clone()),
            Filter::Thread(object) => scope.thread = live_id(thread, object).or(scope.thread),
            _ => {}
        }
    }
    if !tests.is_empty() {
        scope.classes = Some(Arc::new(move |class| tests.iter().all(|test| test.passes(class))));
    }
    scope
}

/// What the VM can test itself: the filters before the first count, and that count if it can test all
/// of those.
pub fn gate(thread: &Thread, kind: EventKind, filters: &[Filter]) -> Gate {
    let conditions = filters.iter().filter_map(|filter| match filter {
        Filter::Condition(condition) => Some(condition.clone()),
        _ => None,
    });
    let mut gate = Gate { conditions: conditions.collect(), ..Gate::default() };
    let mut may_count = kind != EventKind::Exception;
    let mut places = 0;
    for filter in filters {
        match filter {
            Filter::Location(..) | Filter::Field(_) => {
                // The first location or field defines the interest. The VM cannot test a second, so it must not count.
                places += 1;
                may_count &= places == 1
                    && matches!(filter, Filter::Location(..)) == (kind == EventKind::Breakpoint);
            }
            Filter::Any | Filter::Condition(_) => {}
            Filter::Exception { class, caught, .. } => {
                gate.exception = gate.exception.or(*class);
                gate.ignores_caught |= !caught;
            }
            Filter::Thread(object) if gate.thread.is_none() => {
                gate.thread = live_id(thread, object);
                may_count &= gate.thread.is_some();
            }
            Filter::Instance(object) if gate.instance.is_none() => {
                gate.instance = object.upgrade(thread).map(|object| Weak::new(thread, object));
                may_count &= gate.instance.is_some();
            }
            Filter::Count(left) => {
                if may_count && places == 1 {
                    gate.skips = u64::from(left.swap(1, Ordering::Relaxed)) - 1;
                }
                break;
            }
            _ => may_count = false,
        }
    }
    gate
}
