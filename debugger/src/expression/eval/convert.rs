//! Conversions: assignment, casts, boxing, strings, and making arrays.

use fathom_protocol::commands::{array_reference, array_type};
use fathom_protocol::{ObjectId, Tag, UntaggedElements, Value};

use super::context::{Boxed, Evaluation, Mode, null_pointer, placeholder, refuse};
use crate::expression::operand::Datum;
use crate::expression::{Operand, Type, arithmetic};
use crate::{Error, Result};

pub(super) const RETURNS_STRING: &str = "()Ljava/lang/String;";

/// Whether a conversion may box or unbox: the loose and the strict context of JLS 5.3.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Boxing {
    Allowed,
    Forbidden,
}

pub(super) fn not_kept<T>(description: &Operand) -> Result<T> {
    let class = &description.declared;
    refuse(format!("this replay cannot keep that {class}; use it in the expression that makes it"))
}

impl Evaluation<'_> {
    pub async fn boolean(&mut self, operand: &Operand) -> Result<bool> {
        match self.primitive(operand).await {
            Ok(Value::Boolean(truth)) => Ok(truth),
            Ok(_) | Err(Error::Expression(_)) => {
                refuse(format!("expected a boolean, not {}", operand.declared))
            }
            Err(error) => Err(error),
        }
    }

    /// The operand, unboxed if need be.
    pub(super) async fn primitive(&mut self, operand: &Operand) -> Result<Value> {
        let actual = self.actual_type(operand).await?;
        match (actual.unboxed(), operand.value()) {
            (Some(tag), Some(Value::Object(boxed))) if boxed.is_null() => match self.mode {
                Mode::TypeOnly => Ok(placeholder(&Type::Primitive(tag))),
                _ => Err(null_pointer("unbox")),
            },
            (Some(_), Some(Value::Object(boxed))) => self.field_of(boxed.id, "value").await,
            (Some(_), Some(value)) => Ok(value),
            _ => refuse(format!("expected a number or a boolean, not {actual}")),
        }
    }

    pub(super) async fn boxed(&mut self, value: Value) -> Result<Value> {
        if self.mode == Mode::TypeOnly {
            return Ok(Value::NULL);
        }
        let primitive = Type::Primitive(value.tag());
        let class = Type::box_of(value.tag());
        let signature = format!("({}){}", primitive.signature(), class.signature());
        self.invoke_static(&class, "valueOf", &signature, vec![value]).await
    }

    /// Creates in the VM a string that so far exists only in the debugger.
    pub(super) async fn in_program(&mut self, operand: &Operand) -> Result<Operand> {
        let value = match &operand.datum {
            Datum::Value(_) => return Ok(operand.clone()),
            Datum::Text(_) if operand.is_description => return not_kept(operand),
            Datum::Text(_) if self.mode == Mode::TypeOnly => Value::NULL,
            Datum::Text(units) => {
                let string = self.session.new_string(&String::from_utf16_lossy(units)).await?;
                match self.pin(string).await?.object() {
                    Some(string) if operand.is_constant && self.session.can_invoke() => {
                        self.invoke_getter(string, "intern", RETURNS_STRING).await?
                    }
                    _ => string,
                }
            }
        };
        Ok(Operand::new(operand.declared.clone(), value))
    }

    /// Whether a value of one type can be passed as another, with or without boxing.
    pub(super) async fn converts(
        &mut self,
        from: &Type,
        to: &Type,
        boxing: Boxing,
    ) -> Result<bool> {
        let may_box = boxing == Boxing::Allowed;
        Ok(match (from, to) {
            (Type::Primitive(Tag::Void), _) => false,
            (Type::Primitive(from), Type::Primitive(to)) => arithmetic::widens(*from, *to),
            (Type::Primitive(tag), _) => {
                may_box && self.is_subtype(&Type::box_of(*tag), to).await?
            }
            (_, Type::Primitive(to)) => {
                may_box && from.unboxed().is_some_and(|from| arithmetic::widens(from, *to))
            }
            _ => self.is_subtype(from, to).await?,
        })
    }

    /// The value that a variable of the type gets when the operand is assigned to it.
    pub async fn assigned(&mut self, operand: &Operand, to: &Type) -> Result<Value> {
        let constant = operand.value().filter(|_| operand.is_constant);
        let narrowed = constant.zip(to.unboxed()).and_then(|(x, to)| arithmetic::narrowed(x, to));
        let operand = narrowed.map_or_else(|| operand.clone(), Operand::of);
        if !self.converts(&operand.declared, to, Boxing::Allowed).await? {
            let actual = self.actual_type(&operand).await?;
            if !self.converts(&actual, to, Boxing::Allowed).await? {
                return refuse(format!("{actual} cannot be converted to {to}"));
            }
        }
        self.converted(&operand, to).await
    }

    /// Carries out a conversion that is known to be allowed.
    async fn converted(&mut self, operand: &Operand, to: &Type) -> Result<Value> {
        if let Type::Primitive(tag) = to {
            let value = arithmetic::cast(self.primitive(operand).await?, *tag);
            let refusal = || format!("{} cannot be converted to {to}", operand.declared);
            return value.ok_or_else(|| Error::Expression(refusal()));
        }
        match self.in_program(operand).await?.value().unwrap_or(Value::NULL) {
            object @ Value::Object(_) => Ok(object),
            primitive => self.boxed(primitive).await,
        }
    }

    pub(super) async fn cast(&mut self, operand: Operand, to: Type) -> Result<Operand> {
        if !operand.declared.is_reference() && !to.is_reference() {
            let value = self.converted(&operand, &to).await?;
            return Ok(Operand::new(to, value).constant_if(operand.is_constant));
        }
        if self.mode == Mode::TypeOnly {
            return Ok(Operand::new(to.clone(), placeholder(&to)));
        }
        // From a type such as Object, a cast to a primitive is one to exactly its box.
        let needed = match (&to, operand.declared.unboxed()) {
            (Type::Primitive(tag), None) => Type::box_of(*tag),
            _ => to.clone(),
        };
        let actual = self.actual_type(&operand).await?;
        if !operand.is_null() && !self.converts(&actual, &needed, Boxing::Allowed).await? {
            let message = format!("java.lang.ClassCastException: {actual} cannot be cast to {to}");
            return Err(Error::Threw(message));
        }
        if operand.declared.is_reference() && to.is_reference() {
            return Ok(Operand { declared: to, ..operand });
        }
        Ok(Operand::new(to.clone(), self.converted(&operand, &to).await?))
    }

    /// The characters of an operand that is a string.
    pub(super) async fn string_units(&mut self, operand: &Operand) -> Result<Option<Vec<u16>>> {
        Ok(match &operand.datum {
            Datum::Text(_) if operand.is_description => return not_kept(operand),
            Datum::Text(units) => Some(units.clone()),
            Datum::Value(value) if value.object().is_none() => None,
            Datum::Value(_) if self.actual_type(operand).await? != Type::string() => None,
            Datum::Value(value) => {
                Some(self.session.string(*value).await?.encode_utf16().collect())
            }
        })
    }

    /// What the operand adds to a concatenation.
    pub(super) async fn concatenated(&mut self, operand: &Operand) -> Result<Vec<u16>> {
        if let Some(units) = self.string_units(operand).await? {
            return Ok(units);
        }
        let text = match operand.value().unwrap_or(Value::NULL) {
            Value::Void => return refuse("a void method gives no value".into()),
            Value::Char(unit) => return Ok(vec![unit]),
            Value::Object(object) if object.is_null() || self.mode == Mode::TypeOnly => {
                "null".into()
            }
            Value::Object(object) => self.text_of(object.id).await?,
            primitive => arithmetic::text(primitive),
        };
        Ok(text.encode_utf16().collect())
    }

    pub(super) async fn text_of(&mut self, object: ObjectId) -> Result<String> {
        match self.invoke_getter(object, "toString", RETURNS_STRING).await? {
            null if null.object().is_none() => Ok("null".into()),
            string => self.session.string(string).await,
        }
    }

    pub(super) fn new_array<'s>(&'s mut self, of: &'s Type, sizes: &'s [i32]) -> Boxed<'s, Value> {
        Box::pin(async move {
            let (Type::Array(component), [length, inner @ ..]) = (of, sizes) else {
                return refuse(format!("{of} is not an array"));
            };
            if self.mode == Mode::TypeOnly {
                return Ok(Value::NULL);
            }
            if let Some(negative) = sizes.iter().find(|size| **size < 0) {
                let message = format!("java.lang.NegativeArraySizeException: {negative}");
                return Err(Error::Threw(message));
            }
            let create =
                array_type::NewInstance { class: self.require(of).await?, length: *length };
            let array = self.session.connection().send(create).await?;
            self.pin(Value::Object(array)).await?;
            if !inner.is_empty() {
                let mut rows = Vec::new();
                for _ in 0..*length {
                    rows.push(self.new_array(component, inner).await?);
                }
                self.fill(Value::Object(array), &rows).await?;
            }
            Ok(Value::Object(array))
        })
    }

    pub(super) async fn array_of(&mut self, of: &Type, elements: &[Operand]) -> Result<Value> {
        let Type::Array(component) = of else { return refuse(format!("{of} is not an array")) };
        let mut values = Vec::new();
        for element in elements {
            values.push(self.assigned(element, component).await?);
        }
        let array = self.new_array(of, &[values.len() as i32]).await?;
        self.fill(array, &values).await?;
        Ok(array)
    }

    pub(super) async fn fill(&self, array: Value, values: &[Value]) -> Result<()> {
        let Some(array) = array.object().filter(|_| !values.is_empty()) else { return Ok(()) };
        let values = UntaggedElements::new(values);
        self.session.connection().send(array_reference::SetValues { array, first: 0, values }).await
    }
}
