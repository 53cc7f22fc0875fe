//! Parses a condition's terms, which the wire has in prefix order, into the VM's tree.

use fathom_classfile::{BinaryOp, Condition as Comparison};
use fathom_protocol::{self as wire, ErrorCode, Operator};
use fathom_vm::tool::{Condition, Term, Thread};

use crate::jdwp::ids::{Ids, kind_of};
use crate::jdwp::refusal::{Result, require};

pub fn resolve(
    ids: &Ids,
    thread: &Thread,
    location: wire::Location,
    terms: Vec<wire::Term>,
) -> Result<Condition> {
    require(terms.len() <= wire::Term::LIMIT, ErrorCode::INVALID_LENGTH)?;
    let (method, bci) = ids.place(thread, location)?;
    let mut reader = Reader { ids, thread, rest: terms.into_iter() };
    let term = reader.term()?;
    require(reader.rest.len() == 0, ErrorCode::ILLEGAL_ARGUMENT)?;
    Ok(Condition::new(thread, method, bci, term)?)
}

struct Reader<'r> {
    ids: &'r Ids,
    thread: &'r Thread<'r>,
    rest: std::vec::IntoIter<wire::Term>,
}

impl Reader<'_> {
    fn one(&mut self) -> Result<Box<Term>> {
        self.term().map(Box::new)
    }

    fn two(&mut self) -> Result<Box<[Term; 2]>> {
        Ok(Box::new([self.term()?, self.term()?]))
    }

    fn term(&mut self) -> Result<Term> {
        use wire::Term::*;
        Ok(match self.rest.next().ok_or(ErrorCode::ILLEGAL_ARGUMENT)? {
            Constant { tag, bits } => Term::Constant(kind_of(tag), bits),
            Local { tag, slot } => {
                Term::Local(kind_of(tag), slot.try_into().map_err(|_| ErrorCode::INVALID_SLOT)?)
            }
            Field { class, field } => {
                match self.ids.field(self.thread, self.ids.class(self.thread, class)?, field)? {
                    field if field.is_static() => Term::Static(field),
                    field => Term::Field(field, self.one()?),
                }
            }
            Element { tag } => Term::Element(kind_of(tag), self.two()?),
            Length { tag } => Term::Length(kind_of(tag), self.one()?),
            Operate { operator } => operation(operator, self.two()?),
            Convert { tag } => Term::Convert(kind_of(tag), self.one()?),
            Choose {} => Term::Choose(Box::new([self.term()?, self.term()?, self.term()?])),
            InstanceOf { class } => {
                Term::InstanceOf(self.ids.class(self.thread, class)?, self.one()?)
            }
            Unknown { tag } => Term::Unknown(kind_of(tag)),
        })
    }
}

fn operation(operator: Operator, operands: Box<[Term; 2]>) -> Term {
    match operator {
        Operator::Add => Term::Arithmetic(BinaryOp::Add, operands),
        Operator::Subtract => Term::Arithmetic(BinaryOp::Sub, operands),
        Operator::Multiply => Term::Arithmetic(BinaryOp::Mul, operands),
        Operator::Divide => Term::Arithmetic(BinaryOp::Div, operands),
        Operator::Remainder => Term::Arithmetic(BinaryOp::Rem, operands),
        Operator::ShiftLeft => Term::Arithmetic(BinaryOp::Shl, operands),
        Operator::ShiftRight => Term::Arithmetic(BinaryOp::Shr, operands),
        Operator::ShiftRightUnsigned => Term::Arithmetic(BinaryOp::Ushr, operands),
        Operator::And => Term::Arithmetic(BinaryOp::And, operands),
        Operator::Or => Term::Arithmetic(BinaryOp::Or, operands),
        Operator::Xor => Term::Arithmetic(BinaryOp::Xor, operands),
        Operator::Equal => Term::Compare(Comparison::Eq, operands),
        Operator::NotEqual => Term::Compare(Comparison::Ne, operands),
        Operator::Less => Term::Compare(Comparison::Lt, operands),
        Operator::LessOrEqual => Term::Compare(Comparison::Le, operands),
        Operator::Greater => Term::Compare(Comparison::Gt, operands),
        Operator::GreaterOrEqual => Term::Compare(Comparison::Ge, operands),
    }
}
