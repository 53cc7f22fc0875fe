//! Breakpoint and watchpoint conditions, which the VM evaluates at a probe. They have no side effects.
//!
//! A condition rejects an occurrence only if it is known to be false. If it would throw, or meets a
//! value of an unexpected type, the occurrence passes and the tool decides.

use fathom_classfile::{BinaryOp, Condition as Comparison, Kind};

use super::{Error, Result};
use crate::code::SlotType;
use crate::heap::{Handle, Obj, Value};
use crate::model::{Body, Class, Field, Method, Retained, Shape, Weak};
use crate::stack::{FrameRef, Location};
use crate::threads::Thread;

/// An expression. Types narrower than `int` are widened to it, and false is zero.
pub enum Term {
    /// A number as its bits, or null.
    Constant(Kind, u64),
    /// A local variable, by its slot.
    Local(Kind, u16),
    /// A static field. Its value is unknown until its class is initialised.
    Static(&'static Field),
    /// An instance field of an object.
    Field(&'static Field, Box<Term>),
    /// An array and an index. The kind is that of the elements.
    Element(Kind, Box<[Term; 2]>),
    /// The length of an array. The kind is that of the elements.
    Length(Kind, Box<Term>),
    /// Java's binary operators, on operands that have been promoted already.
    Arithmetic(BinaryOp, Box<[Term; 2]>),
    /// A comparison of two numbers of one kind, or the identity of two references.
    Compare(Comparison, Box<[Term; 2]>),
    /// A primitive cast.
    Convert(Kind, Box<Term>),
    /// `first ? second : third`.
    Choose(Box<[Term; 3]>),
    /// `instanceof`.
    InstanceOf(&'static Class, Box<Term>),
    /// A value that only the tool can compute.
    Unknown(Kind),
}

/// A type-checked term, and the bytecode at which it applies.
pub struct Condition {
    pub(crate) body: &'static Body,
    pub(crate) bci: u16,
    pub(crate) term: Term,
    /// Cleared when the body is freed, after which another body may get its address.
    keep_alive: Option<Weak>,
    /// The classes that the term names. A condition does not keep them loaded.
    pub(crate) classes: Vec<Retained>,
}

impl Condition {
    pub fn new(thread: &Thread, method: &'static Method, bci: u16, term: Term) -> Result<Self> {
        let body = method.body();
        let keep_alive = body.pool().keep_alive(thread).map(Weak::of);
        let mut classes = Vec::new();
        match term.check(&mut |class| classes.push(Retained::new(class))) {
            Some(Kind::Int) => Ok(Self { body, bci, term, keep_alive, classes }),
            _ => Err(Error::TypeMismatch),
        }
    }

    /// Whether the condition is about this place, and all that it names is still loaded.
    pub(crate) fn applies_at(&self, body: &Body, bci: u16) -> bool {
        self.body == body
            && self.bci == bci
            && !self.keep_alive.as_ref().is_some_and(Weak::is_collected)
            && !self.classes.iter().any(|named| named.class().is_unloaded())
    }

    pub(super) fn admits(&self, thread: &Thread) -> bool {
        let frame = thread.top_frame();
        let is_here = |at: Location| at.bci.is_some_and(|bci| self.applies_at(at.body, bci));
        !frame.location().is_some_and(is_here)
            || !matches!(Evaluation { thread, frame }.value(&self.term), Some(Value::Int(0)))
    }
}

fn on_stack(kind: Kind) -> Option<Kind> {
    match SlotType::of(kind) {
        SlotType::Int => Some(Kind::Int),
        SlotType::Unusable => None,
        _ => Some(kind),
    }
}

impl Term {
    /// The kind of its value, if it is well typed. Calls `on_class` with each class that it names.
    fn check(&self, on_class: &mut dyn FnMut(&'static Class)) -> Option<Kind> {
        use Kind::{Int, Long, Reference};
        match self {
            Self::Static(field) | Self::Field(field, _) => on_class(field.class()),
            Self::InstanceOf(class, _) => on_class(class),
            _ => {}
        }
        let mut kind_of = |term: &Term| term.check(on_class);
        let (kind, fits) = match self {
            Self::Constant(kind, bits) => (*kind, *kind != Reference || *bits == 0),
            Self::Local(kind, _) | Self::Unknown(kind) => (*kind, true),
            Self::Static(field) => (field.kind(), field.is_static()),
            Self::Field(field, object) => {
                (field.kind(), !field.is_static() && kind_of(object)? == Reference)
            }
            Self::Element(kind, operands) => {
                (*kind, (kind_of(&operands[0])?, kind_of(&operands[1])?) == (Reference, Int))
            }
            Self::Length(kind, array) => (Int, *kind != Kind::Void && kind_of(array)? == Reference),
            Self::InstanceOf(_, object) => (Int, kind_of(object)? == Reference),
            Self::Convert(kind, number) => {
                (*kind, ![*kind, kind_of(number)?].contains(&Reference) && *kind != Kind::Boolean)
            }
            Self::Arithmetic(operation, operands) => {
                use BinaryOp::*;
                let (left, right) = (kind_of(&operands[0])?, kind_of(&operands[1])?);
                let fits = match operation {
                    Shl | Shr | Ushr => matches!(left, Int | Long) && right == Int,
                    And | Or | Xor => matches!(left, Int | Long) && right == left,
                    _ => left != Reference && right == left,
                };
                (left, fits)
            }
            Self::Compare(comparison, operands) => {
                let (left, right) = (kind_of(&operands[0])?, kind_of(&operands[1])?);
                let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
                (Int, left == right && (is_equality || left != Reference))
            }
            Self::Choose(operands) => {
                let [test, then, otherwise] = operands.each_ref().map(kind_of);
                (then?, test? == Int && then == otherwise)
            }
        };
        on_stack(kind).filter(|_| fits)
    }
}

/// Evaluates terms in one frame, without reaching a safepoint.
struct Evaluation<'t> {
    thread: &'t Thread,
    frame: FrameRef,
}

impl<'t> Evaluation<'t> {
    fn value(&self, term: &Term) -> Option<Value> {
        let thread = self.thread;
        let value = match term {
            Term::Constant(kind, bits) => Value::primitive(on_stack(*kind)?, *bits),
            Term::Local(kind, slot) => self.frame.local(thread, *slot, on_stack(*kind)?)?,
            Term::Static(field) if field.class().is_initialised() => {
                Value::of_field(thread, field.class().mirror(thread), field)
            }
            Term::Field(field, object) => {
                let holder = self.object(object)??;
                field.is_in(holder).then(|| Value::of_field(thread, holder, field))?
            }
            Term::Element(kind, operands) => {
                let array = self.array(*kind, &operands[0])?;
                let Value::Int(index) = self.value(&operands[1])? else { return None };
                let index = usize::try_from(index).ok().filter(|&index| index < array.length())?;
                Value::of_element(thread, array, index)
            }
            Term::Length(kind, array) => Value::Int(self.array(*kind, array)?.length() as i32),
            Term::Arithmetic(operation, operands) => {
                let left = self.value(&operands[0])?.number()?;
                let right = self.value(&operands[1])?.number()?;
                let result = left.apply(*operation, right).ok()?;
                Value::primitive(result.kind(), result.to_bits())
            }
            Term::Compare(comparison, operands) => self
                .compare(*comparison, self.value(&operands[0])?, self.value(&operands[1])?)
                .into(),
            Term::Convert(kind, number) => self.value(number)?.convert(*kind)?,
            Term::Choose(operands) => {
                let is_false = matches!(self.value(&operands[0])?, Value::Int(0));
                self.value(&operands[1 + usize::from(is_false)])?
            }
            Term::InstanceOf(class, object) => {
                self.object(object)?.is_some_and(|object| object.is_instance_of(class)).into()
            }
            Term::Static(_) | Term::Unknown(_) => return None,
        };
        Some(match on_stack(value.kind())? {
            Kind::Int => Value::Int(value.to_bits(thread) as i32),
            _ => value,
        })
    }

    fn object(&self, term: &Term) -> Option<Option<Obj<'t>>> {
        Some(self.value(term)?.object().map(|object| object.get(self.thread)))
    }

    fn array(&self, elements: Kind, term: &Term) -> Option<Obj<'t>> {
        self.object(term)?.filter(|array| array.class().shape() == Shape::Array(elements))
    }

    fn compare(&self, comparison: Comparison, left: Value, right: Value) -> bool {
        if let (Some(left), Some(right)) = (left.number(), right.number()) {
            return left.satisfies(comparison, right);
        }
        let address = |object: Option<Handle>| object.map(|it| it.get(self.thread).address());
        comparison.holds_for(address(left.object()).cmp(&address(right.object())))
    }
}
