//! A Java value in Rust code, and its conversions to and from slots, fields and array elements.

use fathom_classfile::Kind;
use fathom_classfile::arithmetic::Number;

use super::{Handle, Obj};
use crate::model::{Field, Shape, layout};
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

    /// # Safety
    /// For a reference kind, `bits` is zero or an object's current address.
    #[inline]
    pub(crate) unsafe fn from_bits(thread: &Thread, kind: Kind, bits: u64) -> Self {
        match kind {
            // SAFETY: promised by the caller.
            Kind::Reference => Value::Object(thread.handle_of(unsafe { Obj::at(bits as usize) })),
            _ => Value::primitive(kind, bits),
        }
    }

    /// # Safety
    /// `holder` has a value of this kind at `offset`.
    pub(crate) unsafe fn load(thread: &Thread, holder: Obj, offset: usize, kind: Kind) -> Self {
        // SAFETY: promised by the caller.
        unsafe {
            match kind {
                Kind::Reference => Value::Object(thread.handle_of(holder.read_ref(offset))),
                Kind::Boolean | Kind::Byte | Kind::Void => {
                    Value::primitive(kind, holder.read::<u8>(offset).into())
                }
                Kind::Char | Kind::Short => {
                    Value::primitive(kind, holder.read::<u16>(offset).into())
                }
                Kind::Int | Kind::Float => {
                    Value::primitive(kind, holder.read::<u32>(offset).into())
                }
                Kind::Long | Kind::Double => Value::primitive(kind, holder.read(offset)),
            }
        }
    }

    /// # Safety
    /// `holder` has a value of this value's kind at `offset`.
    pub(crate) unsafe fn store(self, thread: &Thread, holder: Obj, offset: usize) {
        let bits = self.to_bits(thread);
        // SAFETY: promised by the caller.
        unsafe {
            match self.kind() {
                Kind::Void => {}
                Kind::Reference => holder.write_ref(offset, Obj::at(bits as usize)),
                Kind::Boolean | Kind::Byte => holder.write(offset, bits as u8),
                Kind::Char | Kind::Short => holder.write(offset, bits as u16),
                Kind::Int | Kind::Float => holder.write(offset, bits as u32),
                Kind::Long | Kind::Double => holder.write(offset, bits),
            }
        }
    }

    /// Reads a field of `holder`, which for a static field is the class's mirror.
    pub(crate) fn of_field(thread: &Thread, holder: Obj, field: &Field) -> Self {
        assert!(field.is_in(holder));
        // SAFETY: the holder has this field.
        unsafe { Value::load(thread, holder, field.offset(), field.kind()) }
    }

    /// Writes a field of this value's kind. The caller has made sure that an object's type fits.
    pub(crate) fn store_in_field(self, thread: &Thread, holder: Obj, field: &Field) {
        assert!(field.is_in(holder) && field.kind() == self.kind());
        // SAFETY: the holder has this field, of this kind.
        unsafe { self.store(thread, holder, field.offset()) };
        if field.access().is_volatile() {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        }
    }

    pub(crate) fn of_element(thread: &Thread, array: Obj, index: usize) -> Self {
        let (kind, offset) = element_place(array, index);
        // SAFETY: the array has this element.
        unsafe { Value::load(thread, array, offset, kind) }
    }

    /// Writes an element of this value's kind. The caller has made sure that an object's type fits.
    pub(crate) fn store_in_element(self, thread: &Thread, array: Obj, index: usize) {
        let (kind, offset) = element_place(array, index);
        assert_eq!(kind, self.kind());
        // SAFETY: the array has this element, of this kind.
        unsafe { self.store(thread, array, offset) }
    }
}

fn element_place(array: Obj, index: usize) -> (Kind, usize) {
    let Shape::Array(kind) = array.class().shape() else {
        panic!("{} is no array", array.class().name())
    };
    assert!(index < array.length());
    (kind, layout::ELEMENTS + index * array.class().element_size())
}
