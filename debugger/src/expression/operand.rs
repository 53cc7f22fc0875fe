//! A value together with the type that the language gives it.

use fathom_protocol::{ObjectId, Value};

use super::Type;

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub declared: Type,
    pub datum: Datum,
    /// Whether it is a constant expression, which narrows on assignment and is interned.
    pub is_constant: bool,
    /// Whether its text only describes an object, which a call has made and a replay cannot keep.
    pub is_description: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Datum {
    Value(Value),
    /// A string that is created in the VM only if Java code needs it.
    Text(Vec<u16>),
}

impl Operand {
    pub fn new(declared: Type, value: Value) -> Self {
        Self { declared, datum: Datum::Value(value), is_constant: false, is_description: false }
    }

    /// A value whose declared type is unknown.
    pub fn of(value: Value) -> Self {
        match value {
            Value::Object(object) if object.is_null() => Self::new(Type::Null, value),
            Value::Object(_) => Self::new(Type::object(), value),
            _ => Self::new(Type::Primitive(value.tag()), value),
        }
    }

    pub fn text(units: Vec<u16>) -> Self {
        Self { datum: Datum::Text(units), ..Self::new(Type::string(), Value::NULL) }
    }

    pub fn description(class: Type, text: &str) -> Self {
        Self { declared: class, is_description: true, ..Self::text(text.encode_utf16().collect()) }
    }

    pub fn constant(self) -> Self {
        self.constant_if(true)
    }

    pub fn constant_if(self, is_constant: bool) -> Self {
        Self { is_constant, ..self }
    }

    pub fn value(&self) -> Option<Value> {
        match self.datum {
            Datum::Value(value) => Some(value),
            Datum::Text(_) => None,
        }
    }

    pub fn object(&self) -> Option<ObjectId> {
        self.value()?.object()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.datum, Datum::Value(Value::Object(object)) if object.is_null())
    }
}
