//! A Java value in Rust code, and its conversions to and from the bits of a frame slot.

use fathom_classfile::Kind;
use fathom_classfile::arithmetic::Number;

use super::{Handle, Obj};
use crate::threads::Thread;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Boolean(bool),
    Byte(i8),
    Char(u16),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Handle>),
}

macro_rules! conversions {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Value::$variant(value)
            }
        }
    )*};
}

conversions!(
    Boolean(bool),
    Byte(i8),
    Char(u16),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64)
);
conversions!(Object(Option<Handle>));

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        Value::Object(Some(handle))
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Value::Void
    }
}

impl Value {
    pub const NULL: Value = Value::Object(None);

    pub fn kind(self) -> Kind {
        match self {
            Value::Void => Kind::Void,
            Value::Boolean(_) => Kind::Boolean,
            Value::Byte(_) => Kind::Byte,
            Value::Char(_) => Kind::Char,
            Value::Short(_) => Kind::Short,
            Value::Int(_) => Kind::Int,
            Value::Long(_) => Kind::Long,
            Value::Float(_) => Kind::Float,
            Value::Double(_) => Kind::Double,
            Value::Object(_) => Kind::Reference,
        }
    }

    /// The object, unless this is null or a primitive.
    pub fn object(self) -> Option<Handle> {
        match self {
            Value::Object(object) => object,
            _ => None,
        }
    }

    /// The value as a frame slot holds it. Of a 32-bit value only the low half counts.
    #[inline]
    pub(crate) fn to_bits(self, thread: &Thread) -> u64 {
        match self {
            Value::Void => 0,
            Value::Boolean(value) => value.into(),
            Value::Byte(value) => value as u64,
            Value::Char(value) => value.into(),
            Value::Short(value) => value as u64,
            Value::Int(value) => value as u64,
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Object(object) => {
                Obj::address_of(object.map(|object| object.get(thread))) as u64
            }
        }
    }

    /// The value as an operand of arithmetic, if it has a numeric type.
    pub(crate) fn number(self) -> Option<Number> {
        Some(match self {
            Value::Byte(value) => Number::Int(value.into()),
            Value::Char(value) => Number::Int(value.into()),
            Value::Short(value) => Number::Int(value.into()),
            Value::Int(value) => Number::Int(value),
            Value::Long(value) => Number::Long(value),
            Value::Float(value) => Number::Float(value),
            Value::Double(value) => Number::Double(value),
            Value::Void | Value::Boolean(_) | Value::Object(_) => return None,
        })
    }

    /// A cast from one numeric type to another.
    pub(crate) fn convert(self, to: Kind) -> Option<Self> {
        Some(Value::primitive(to, self.number()?.convert(to)?.to_bits()))
    }

    /// A primitive from the low bits of a slot. For a reference kind this gives null.
    #[inline]
    pub(crate) fn primitive(kind: Kind, bits: u64) -> Self {
        match kind {
            Kind::Void => Value::Void,
            Kind::Boolean => Value::Boolean(bits as u8 != 0),
            Kind::Byte => Value::Byte(bits as i8),
            Kind::Char => Value::Char(bits as u16),
            Kind::Short => Value::Short(bits as i16),
            Kind::Int => Value::Int(bits as i32),
            Kind::Long => Value::Long(bits as i64),
            Kind::Float => Value::Float(f32::from_bits(bits as u32)),
            Kind::Double => Value::Double(f64::from_bits(bits)),
            Kind::Reference => Value::NULL,
        }
    }
}
