//! Java values on the wire: tagged, untagged, and in array regions.

use bytes::Bytes;

use crate::wire::encode_count;
use crate::{DecodeError, FieldId, ObjectId, Reader, Tag, Wire};

/// A reference with the kind of object that it names. The tag is one for which
/// [`Tag::is_object`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaggedObject {
    /// What sort of object it is.
    pub tag: Tag,
    /// The object, or null.
    pub id: ObjectId,
}

impl TaggedObject {
    /// Java's `null`.
    pub const NULL: Self = Self { tag: Tag::Object, id: ObjectId::NULL };

    /// Whether it refers to nothing, whatever its tag.
    pub fn is_null(self) -> bool {
        self.id.is_null()
    }
}

impl Wire for TaggedObject {
    fn encode(&self, out: &mut Vec<u8>) {
        self.tag.encode(out);
        self.id.encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let tag: Tag = input.read()?;
        if !tag.is_object() {
            return Err(DecodeError::BadConstant { name: "object tag", value: tag as i32 });
        }
        Ok(Self { tag, id: input.read()? })
    }
}

/// A Java value. It is encoded with its tag first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The result of a method that returns nothing.
    Void,
    /// A `boolean`.
    Boolean(bool),
    /// A `byte`.
    Byte(i8),
    /// A `char`: one UTF-16 code unit.
    Char(u16),
    /// A `short`.
    Short(i16),
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A reference, which may be null.
    Object(TaggedObject),
}

impl Value {
    /// Java's `null`.
    pub const NULL: Self = Self::Object(TaggedObject::NULL);

    /// The byte that precedes it on the wire.
    pub fn tag(self) -> Tag {
        match self {
            Self::Void => Tag::Void,
            Self::Boolean(_) => Tag::Boolean,
            Self::Byte(_) => Tag::Byte,
            Self::Char(_) => Tag::Char,
            Self::Short(_) => Tag::Short,
            Self::Int(_) => Tag::Int,
            Self::Long(_) => Tag::Long,
            Self::Float(_) => Tag::Float,
            Self::Double(_) => Tag::Double,
            Self::Object(object) => object.tag,
        }
    }

    /// The object that this value refers to, unless it is null or a primitive.
    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(object) if !object.is_null() => Some(object.id),
            _ => None,
        }
    }

    fn encode_untagged(self, out: &mut Vec<u8>) {
        match self {
            Self::Void => {}
            Self::Boolean(value) => value.encode(out),
            Self::Byte(value) => value.encode(out),
            Self::Char(value) => value.encode(out),
            Self::Short(value) => value.encode(out),
            Self::Int(value) => value.encode(out),
            Self::Long(value) => value.encode(out),
            Self::Float(value) => value.encode(out),
            Self::Double(value) => value.encode(out),
            Self::Object(object) => object.id.encode(out),
        }
    }

    fn decode_untagged(tag: Tag, input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(match tag {
            Tag::Void => Self::Void,
            Tag::Boolean => Self::Boolean(input.read()?),
            Tag::Byte => Self::Byte(input.read()?),
            Tag::Char => Self::Char(input.read()?),
            Tag::Short => Self::Short(input.read()?),
            Tag::Int => Self::Int(input.read()?),
            Tag::Long => Self::Long(input.read()?),
            Tag::Float => Self::Float(input.read()?),
            Tag::Double => Self::Double(input.read()?),
            tag => Self::Object(TaggedObject { tag, id: input.read()? }),
        })
    }
}

impl Wire for Value {
    fn encode(&self, out: &mut Vec<u8>) {
        self.tag().encode(out);
        self.encode_untagged(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::decode_untagged(input.read()?, input)
    }
}

/// Consecutive elements of an array. In a primitive region every value has the region's tag.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayRegion {
    /// The array's component type.
    pub tag: Tag,
    /// The elements.
    pub values: Vec<Value>,
}

impl Wire for ArrayRegion {
    fn encode(&self, out: &mut Vec<u8>) {
        self.tag.encode(out);
        if self.tag.is_object() {
            return self.values.encode(out);
        }
        encode_count(self.values.len(), out);
        for value in &self.values {
            value.encode_untagged(out);
        }
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        match input.read()? {
            Tag::Void => Err(DecodeError::BadConstant { name: "Tag", value: Tag::Void as i32 }),
            tag if tag.is_object() => input.read().map(|values| Self { tag, values }),
            tag => decode_elements(tag, input.count()?, input).map(|values| Self { tag, values }),
        }
    }
}

fn decode_elements(
    tag: Tag,
    count: usize,
    input: &mut Reader<'_>,
) -> Result<Vec<Value>, DecodeError> {
    (0..count).map(|_| Value::decode_untagged(tag, input)).collect()
}

/// Declares lists that cannot be split without knowing their types. Each ends its packet, so it
/// keeps all the remaining bytes until the receiver supplies the types.
macro_rules! untagged_lists {
    ($($(#[$meta:meta])* $name:ident;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            count: usize,
            bytes: Bytes,
        }

        impl $name {
            /// How many values the list claims to hold.
            pub fn count(&self) -> usize {
                self.count
            }
        }

        impl Wire for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                encode_count(self.count, out);
                out.extend_from_slice(&self.bytes);
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                Ok(Self { count: input.count()?, bytes: Bytes::copy_from_slice(input.take_rest()) })
            }
        }
    )*};
}

untagged_lists! {
    /// New values for array elements.
    UntaggedElements;
    /// New values for fields.
    UntaggedFields;
}

impl UntaggedElements {
    /// The values must have exactly the array's component type.
    pub fn new(values: &[Value]) -> Self {
        let mut bytes = Vec::new();
        for value in values {
            value.encode_untagged(&mut bytes);
        }
        Self { count: values.len(), bytes: bytes.into() }
    }

    /// Reads the values, given the array's component type.
    pub fn values(&self, component: Tag) -> Result<Vec<Value>, DecodeError> {
        decode_elements(component, self.count, &mut Reader::new(&self.bytes))
    }
}

impl UntaggedFields {
    /// Each value must have exactly its field's type.
    pub fn new(assignments: &[(FieldId, Value)]) -> Self {
        let mut bytes = Vec::new();
        for (field, value) in assignments {
            field.encode(&mut bytes);
            value.encode_untagged(&mut bytes);
        }
        Self { count: assignments.len(), bytes: bytes.into() }
    }

    /// Reads the assignments, asking `type_of` for each field's type.
    pub fn values<E: From<DecodeError>>(
        &self,
        mut type_of: impl FnMut(FieldId) -> Result<Tag, E>,
    ) -> Result<Vec<(FieldId, Value)>, E> {
        let mut input = Reader::new(&self.bytes);
        (0..self.count)
            .map(|_| {
                let field = input.read()?;
                Ok((field, Value::decode_untagged(type_of(field)?, &mut input)?))
            })
            .collect()
    }
}
