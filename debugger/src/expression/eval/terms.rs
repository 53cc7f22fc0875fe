//! Compiles a breakpoint's condition to terms that Fathom evaluates without asking the debugger.
//!
//! Calls, strings, new objects and debugger variables become `Unknown` terms. The VM evaluates in Java's
//! order and reports the event when it reaches one, so no side effect is skipped.

use fathom_protocol::{Operator, Tag, Term, Value};

use super::context::{Boxed, Evaluation, Mode, refuse};
use super::names::Variable;
use crate::access::access;
use crate::expression::arithmetic::Operation;
use crate::expression::syntax::{Binary, Expr, Kind, Unary};
use crate::expression::{Type, arithmetic};
use crate::{Error, Result};

/// Terms that give one value. Every reference has the tag `Object`.
struct Terms {
    tag: Tag,
    list: Vec<Term>,
}

impl Terms {
    fn of(tag: Tag, term: Term, operands: impl IntoIterator<Item = Self>) -> Self {
        let operands = operands.into_iter().flat_map(|operand| operand.list);
        Self { tag, list: [term].into_iter().chain(operands).collect() }
    }

    fn constant(value: Value) -> Self {
        let bits = match arithmetic::number(value) {
            Some(number) => number.to_bits(),
            None => (value == Value::Boolean(true)).into(),
        };
        Self::of(value.tag(), Term::Constant { tag: value.tag(), bits }, [])
    }

    fn this() -> Self {
        Self::of(Tag::Object, Term::Local { tag: Tag::Object, slot: 0 }, [])
    }

    fn to(self, tag: Tag) -> Result<Self> {
        match self.tag {
            same if same == tag => Ok(self),
            from if [from, tag].into_iter().all(arithmetic::is_numeric) => {
                Ok(Self::of(tag, Term::Convert { tag }, [self]))
            }
            _ => left_to_debugger(),
        }
    }

    fn with(self, operator: Binary, right: Self) -> Result<Self> {
        use Binary::*;
        let is_shift = matches!(operator, ShiftLeft | ShiftRight | ShiftRightUnsigned);
        let tag = match (self.tag, right.tag, arithmetic::operation(operator)) {
            (Tag::Object, Tag::Object, _) if matches!(operator, Equal | NotEqual) => Tag::Object,
            (Tag::Boolean, ..) if matches!(operator, Equal | NotEqual | BitAnd | BitOr | Xor) => {
                Tag::Boolean
            }
            (left, right, Operation::Arithmetic(operation)) => {
                arithmetic::result_tag(operation, left, right).map_or_else(left_to_debugger, Ok)?
            }
            (left, right, _) => arithmetic::promoted(left, right),
        };
        let right_tag = if is_shift { Tag::Int } else { tag };
        let result = if operator.is_comparison() { Tag::Boolean } else { tag };
        let term = Term::Operate { operator: wire_operator(operator) };
        Ok(Self::of(result, term, [self.to(tag)?, right.to(right_tag)?]))
    }

    fn choose(self, then: Self, otherwise: Self) -> Result<Self> {
        let tag = match then.tag {
            Tag::Boolean => Tag::Boolean,
            number => arithmetic::promoted(number, otherwise.tag),
        };
        Ok(Self::of(tag, Term::Choose {}, [self, then.to(tag)?, otherwise.to(tag)?]))
    }
}

fn wire_operator(operator: Binary) -> Operator {
    match operator {
        Binary::Or | Binary::BitOr => Operator::Or,
        Binary::And | Binary::BitAnd => Operator::And,
        Binary::Xor => Operator::Xor,
        Binary::Equal => Operator::Equal,
        Binary::NotEqual => Operator::NotEqual,
        Binary::Less => Operator::Less,
        Binary::LessOrEqual => Operator::LessOrEqual,
        Binary::Greater => Operator::Greater,
        Binary::GreaterOrEqual => Operator::GreaterOrEqual,
        Binary::ShiftLeft => Operator::ShiftLeft,
        Binary::ShiftRight => Operator::ShiftRight,
        Binary::ShiftRightUnsigned => Operator::ShiftRightUnsigned,
        Binary::Add => Operator::Add,
        Binary::Subtract => Operator::Subtract,
        Binary::Multiply => Operator::Multiply,
        Binary::Divide => Operator::Divide,
        Binary::Remainder => Operator::Remainder,
    }
}

fn tag_of(declared: &Type) -> Tag {
    if let Type::Primitive(tag) = declared { *tag } else { Tag::Object }
}

fn left_to_debugger<T>() -> Result<T> {
    refuse("the VM cannot evaluate this".into())
}

impl Evaluation<'_> {
    /// `None` if the VM could decide nothing. This runs no code in the program.
    pub async fn terms(mut self, condition: &Expr) -> Result<Option<Vec<Term>>> {
        self.mode = Mode::TypeOnly;
        self.may_load = false;
        let list = self.truth(condition).await?.list;
        let first = list.iter().find(|term| !matches!(term, Term::Choose {}));
        let decides = !matches!(first, Some(Term::Unknown { .. })) && list.len() <= Term::LIMIT;
        Ok(decides.then_some(list))
    }

    async fn truth(&mut self, expression: &Expr) -> Result<Terms> {
        match self.unboxed_terms(expression).await.and_then(|terms| terms.to(Tag::Boolean)) {
            Err(Error::Expression(_) | Error::Threw(_) | Error::NotFound(_)) => {
                Ok(Terms::of(Tag::Boolean, Term::Unknown { tag: Tag::Boolean }, []))
            }
            terms => terms,
        }
    }

    async fn unboxed_terms(&mut self, expression: &Expr) -> Result<Terms> {
        let terms = self.terms_of(expression).await?;
        self.unbox(expression, terms).await
    }

    async fn type_now(&mut self, expression: &Expr) -> Result<Type> {
        let operand = self.value_of(expression).await?;
        self.actual_type(&operand).await
    }

    async fn unbox(&mut self, expression: &Expr, terms: Terms) -> Result<Terms> {
        if terms.tag != Tag::Object {
            return Ok(terms);
        }
        let Some(tag) = self.type_now(expression).await?.unboxed() else {
            return left_to_debugger();
        };
        let class = self.require(&Type::box_of(tag)).await?;
        let Some((_, field)) = self.find_field(class, "value").await? else {
            return left_to_debugger();
        };
        Ok(Terms::of(tag, Term::Field { class, field: field.id }, [terms]))
    }

    fn terms_of<'s>(&'s mut self, expression: &'s Expr) -> Boxed<'s, Terms> {
        Box::pin(async move {
            match &expression.kind {
                Kind::Literal(value) => Ok(Terms::constant(*value)),
                Kind::This => self.this().await.map(|_| Terms::this()),
                Kind::Name(_) | Kind::Field(..) => self.variable_terms(expression).await,
                Kind::Index(array, index) => {
                    let (array, tag) = self.array_terms(array).await?;
                    let index = self.unboxed_terms(index).await?;
                    if !arithmetic::widens(index.tag, Tag::Int) {
                        return left_to_debugger();
                    }
                    Ok(Terms::of(tag, Term::Element { tag }, [array, index]))
                }
                Kind::Unary(operator, operand) => self.unary_terms(*operator, operand).await,
                Kind::Binary(operator, left, right) => {
                    self.binary_terms(*operator, left, right).await
                }
                Kind::Conditional(test, then, otherwise) => {
                    let then = self.terms_of(then).await?;
                    let otherwise = self.terms_of(otherwise).await?;
                    self.truth(test).await?.choose(then, otherwise)
                }
                Kind::Cast(name, operand) => match self.named_type(name).await? {
                    Type::Primitive(tag) => self.terms_of(operand).await?.to(tag),
                    _ => left_to_debugger(),
                },
                Kind::InstanceOf(operand, name) => {
                    let class = self.named_type(name).await?;
                    let class = self.require(&class).await?;
                    let object = self.terms_of(operand).await?.to(Tag::Object)?;
                    Ok(Terms::of(Tag::Boolean, Term::InstanceOf { class }, [object]))
                }
                _ => left_to_debugger(),
            }
        })
    }

    /// With the tag of the elements.
    async fn array_terms(&mut self, array: &Expr) -> Result<(Terms, Tag)> {
        let terms = self.terms_of(array).await?;
        match self.type_now(array).await? {
            Type::Array(component) => Ok((terms, tag_of(&component))),
            _ => left_to_debugger(),
        }
    }

    async fn variable_terms(&mut self, name: &Expr) -> Result<Terms> {
        match (self.variable(name).await?, &name.kind) {
            (Variable::Local(local), _) => {
                let tag = tag_of(&Type::of_signature(&local.signature)?);
                Ok(Terms::of(tag, Term::Local { tag, slot: local.slot }, []))
            }
            (Variable::Field(class, field, object), kind) => {
                let holder = match kind {
                    _ if access(field.modifiers).is_static() && name.dotted_name().is_some() => {
                        None
                    }
                    _ if access(field.modifiers).is_static() => return left_to_debugger(),
                    Kind::Field(owner, _) => Some(self.terms_of(owner).await?),
                    _ if self.session.this(self.frame).await? == Some(object) => {
                        Some(Terms::this())
                    }
                    _ => return left_to_debugger(),
                };
                let tag = tag_of(&Type::of_signature(&field.signature)?);
                Ok(Terms::of(tag, Term::Field { class: class.id, field: field.id }, holder))
            }
            (_, Kind::Field(array, member)) if member == "length" => {
                let (array, tag) = self.array_terms(array).await?;
                Ok(Terms::of(Tag::Int, Term::Length { tag }, [array]))
            }
            _ => left_to_debugger(),
        }
    }

    async fn unary_terms(&mut self, operator: Unary, operand: &Expr) -> Result<Terms> {
        let (operator, constant) = match operator {
            Unary::Not => {
                return self
                    .truth(operand)
                    .await?
                    .with(Binary::Xor, Terms::constant(Value::Boolean(true)));
            }
            Unary::Plus => (Binary::Multiply, 1),
            Unary::Minus => (Binary::Multiply, -1),
            Unary::Complement => (Binary::Xor, -1),
        };
        self.unboxed_terms(operand).await?.with(operator, Terms::constant(Value::Int(constant)))
    }

    async fn binary_terms(&mut self, operator: Binary, left: &Expr, right: &Expr) -> Result<Terms> {
        if let Binary::And | Binary::Or = operator {
            let left = self.truth(left).await?;
            let right = self.truth(right).await?;
            return match operator {
                Binary::And => left.choose(right, Terms::constant(Value::Boolean(false))),
                _ => left.choose(Terms::constant(Value::Boolean(true)), right),
            };
        }
        let first = self.terms_of(left).await?;
        let second = self.terms_of(right).await?;
        let is_equality = matches!(operator, Binary::Equal | Binary::NotEqual);
        if is_equality && (first.tag, second.tag) == (Tag::Object, Tag::Object) {
            return first.with(operator, second);
        }
        self.unbox(left, first).await?.with(operator, self.unbox(right, second).await?)
    }
}
