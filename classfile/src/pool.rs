//! The constant pool (JVMS 4.4). An accessor gives `None` for an index of the wrong kind.

use std::borrow::Cow;

use crate::error::{Result, refuse, require};
use crate::mutf8;
use crate::reader::Reader;

/// An entry of the pool. Each `u16` but `bootstrap` is the index of another entry.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index zero, and the index after a long or a double.
    Unusable,
    /// Text, which other constants refer to.
    Utf8(Utf8<'a>),
    /// An `int`, or anything narrower.
    Integer(i32),
    /// A `float`.
    Float(f32),
    /// A `long`. It takes two indices.
    Long(i64),
    /// A `double`. It takes two indices.
    Double(f64),
    /// A class, an interface or an array type.
    Class {
        /// A binary name in internal form, or an array's descriptor.
        name: u16,
    },
    /// A string literal.
    String {
        /// Its characters.
        text: u16,
    },
    /// A symbolic reference to a field.
    Field {
        /// Where resolution starts.
        class: u16,
        /// The field's name and descriptor.
        name_and_type: u16,
    },
    /// A symbolic reference to a class's method.
    Method {
        /// Where resolution starts.
        class: u16,
        /// The method's name and descriptor.
        name_and_type: u16,
    },
    /// A symbolic reference to an interface's method.
    InterfaceMethod {
        /// Where resolution starts.
        class: u16,
        /// The method's name and descriptor.
        name_and_type: u16,
    },
    /// A member, without its class.
    NameAndType {
        /// A simple name.
        name: u16,
        /// A field or method descriptor.
        descriptor: u16,
    },
    /// A direct method handle.
    MethodHandle {
        /// The reference kind of JVMS 5.4.3.5, from 1 to 9.
        kind: u8,
        /// The field or the method.
        member: u16,
    },
    /// A `java.lang.invoke.MethodType`.
    MethodType {
        /// A method descriptor.
        descriptor: u16,
    },
    /// A constant that a bootstrap method computes.
    Dynamic {
        /// An index into the class's bootstrap methods.
        bootstrap: u16,
        /// A name and a field descriptor.
        name_and_type: u16,
    },
    /// A call site that a bootstrap method links.
    InvokeDynamic {
        /// An index into the class's bootstrap methods.
        bootstrap: u16,
        /// A name and a method descriptor.
        name_and_type: u16,
    },
    /// Only in a module descriptor.
    Module {
        /// The module's name.
        name: u16,
    },
    /// Only in a module descriptor.
    Package {
        /// The package's name in internal form.
        name: u16,
    },
}

/// Well-formed modified UTF-8, and the text it stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Utf8<'a>(Text<'a>);

#[derive(Clone, Debug, PartialEq)]
enum Text<'a> {
    Plain(&'a str),
    /// Rare, so boxed to keep every constant small.
    Decoded(Box<(&'a [u8], String)>),
}

impl<'a> Utf8<'a> {
    #[inline]
    fn new(bytes: &'a [u8]) -> Option<Utf8<'a>> {
        Some(Utf8(match mutf8::to_str(bytes)? {
            Cow::Borrowed(text) => Text::Plain(text),
            Cow::Owned(text) => Text::Decoded(Box::new((bytes, text))),
        }))
    }

    /// The text, with U+FFFD for each lone surrogate.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Text::Plain(text) => text,
            Text::Decoded(decoded) => &decoded.1,
        }
    }

    /// The bytes in the class file.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        match &self.0 {
            Text::Plain(text) => text.as_bytes(),
            Text::Decoded(decoded) => decoded.0,
        }
    }

    /// Whether every character takes as few bytes as it can.
    pub(crate) fn is_shortest_form(&self) -> bool {
        match &self.0 {
            Text::Plain(_) => true,
            Text::Decoded(decoded) => mutf8::from_str(&decoded.1).len() == decoded.0.len(),
        }
    }
}

/// A reference to a field or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'p> {
    /// The index of the `Class` constant.
    pub class_index: u16,
    /// That class's name in internal form.
    pub class: &'p str,
    /// The member's name.
    pub name: &'p str,
    /// The member's descriptor.
    pub descriptor: &'p str,
    /// Whether the constant is an `InterfaceMethod`.
    pub is_interface: bool,
}

/// The constants of one class, by their indices in the file.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    constants: Vec<Constant<'a>>,
    raw: &'a [u8],
}

impl<'a> ConstantPool<'a> {
    /// Reads a pool that stands alone, with its count in front.
    pub fn parse(bytes: &'a [u8]) -> Result<ConstantPool<'a>> {
        Self::read(&mut Reader(bytes))
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<ConstantPool<'a>> {
        let count = usize::from(reader.u16()?);
        require!(count >= 1, "Illegal constant pool size {count}");
        let start = reader.0;
        let mut constants = Vec::with_capacity(count);
        constants.push(Constant::Unusable);
        while constants.len() < count {
            // A constant that is returned and then copied is read wider than it was written, which stalls the processor.
            let constant = constants.push_mut(Constant::Unusable);
            read_constant(reader, constant)?;
            let is_wide = matches!(constant, Constant::Long(_) | Constant::Double(_));
            if is_wide {
                let index = constants.len() - 1;
                require!(constants.len() < count, "Invalid constant pool entry {index}");
                constants.push(Constant::Unusable);
            }
        }
        Ok(ConstantPool { constants, raw: &start[..start.len() - reader.0.len()] })
    }

    /// The file's `constant_pool_count`: one more than the last index.
    #[expect(clippy::len_without_is_empty, reason = "index zero is always there")]
    #[inline]
    pub fn len(&self) -> usize {
        self.constants.len()
    }

    /// The entries as the file has them, without their count.
    pub fn raw_bytes(&self) -> &'a [u8] {
        self.raw
    }

    /// Every constant, from index zero.
    pub fn iter(&self) -> impl Iterator<Item = &Constant<'a>> {
        self.constants.iter()
    }

    /// The constant at an index, of whatever kind.
    #[inline]
    pub fn get(&self, index: u16) -> Option<&Constant<'a>> {
        self.constants.get(usize::from(index))
    }

    /// The text of a `Utf8` constant, with U+FFFD for each lone surrogate.
    #[inline]
    pub fn utf8(&self, index: u16) -> Option<&str> {
        match self.get(index)? {
            Constant::Utf8(text) => Some(text.as_str()),
            _ => None,
        }
    }

    /// A `Utf8` constant as the file encodes it.
    #[inline]
    pub fn utf8_bytes(&self, index: u16) -> Option<&'a [u8]> {
        match self.get(index)? {
            Constant::Utf8(text) => Some(text.as_bytes()),
            _ => None,
        }
    }

    /// The name in a `Class` constant.
    #[inline]
    pub fn class_name(&self, index: u16) -> Option<&str> {
        match *self.get(index)? {
            Constant::Class { name } => self.utf8(name),
            _ => None,
        }
    }

    /// The name and the descriptor in a `NameAndType` constant.
    pub fn name_and_type(&self, index: u16) -> Option<(&str, &str)> {
        match *self.get(index)? {
            Constant::NameAndType { name, descriptor } => {
                Some((self.utf8(name)?, self.utf8(descriptor)?))
            }
            _ => None,
        }
    }

    /// A field or method reference, with its names looked up.
    pub fn member(&self, index: u16) -> Option<MemberRef<'_>> {
        let (class_index, name_and_type, is_interface) = match *self.get(index)? {
            Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type } => (class, name_and_type, false),
            Constant::InterfaceMethod { class, name_and_type } => (class, name_and_type, true),
            _ => return None,
        };
        let class = self.class_name(class_index)?;
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(MemberRef { class_index, class, name, descriptor, is_interface })
    }

    /// The descriptor of a field or a method, for less than the cost of [`ConstantPool::member`].
    #[inline]
    pub fn member_descriptor(&self, index: u16) -> Option<&str> {
        let (Constant::Field { name_and_type, .. }
        | Constant::Method { name_and_type, .. }
        | Constant::InterfaceMethod { name_and_type, .. }) = *self.get(index)?
        else {
            return None;
        };
        match *self.get(name_and_type)? {
            Constant::NameAndType { descriptor, .. } => self.utf8(descriptor),
            _ => None,
        }
    }

    /// The bootstrap method's index, the name and the descriptor of a dynamic constant or call site.
    pub fn dynamic(&self, index: u16) -> Option<(u16, &str, &str)> {
        match *self.get(index)? {
            Constant::Dynamic { bootstrap, name_and_type }
            | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                let (name, descriptor) = self.name_and_type(name_and_type)?;
                Some((bootstrap, name, descriptor))
            }
            _ => None,
        }
    }
}

#[inline]
fn read_constant<'a>(reader: &mut Reader<'a>, to: &mut Constant<'a>) -> Result<()> {
    match reader.u8()? {
        1 => {
            let length = reader.u16()?;
            match Utf8::new(reader.bytes(length.into())?) {
                Some(text) => *to = Constant::Utf8(text),
                None => refuse!("Illegal UTF8 string in constant pool in class file"),
            }
        }
        3 => *to = Constant::Integer(i32::from_be_bytes(reader.array()?)),
        4 => *to = Constant::Float(f32::from_be_bytes(reader.array()?)),
        5 => *to = Constant::Long(i64::from_be_bytes(reader.array()?)),
        6 => *to = Constant::Double(f64::from_be_bytes(reader.array()?)),
        7 => *to = Constant::Class { name: reader.u16()? },
        8 => *to = Constant::String { text: reader.u16()? },
        9 => *to = Constant::Field { class: reader.u16()?, name_and_type: reader.u16()? },
        10 => *to = Constant::Method { class: reader.u16()?, name_and_type: reader.u16()? },
        11 => {
            *to = Constant::InterfaceMethod { class: reader.u16()?, name_and_type: reader.u16()? }
        }
        12 => *to = Constant::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
        15 => *to = Constant::MethodHandle { kind: reader.u8()?, member: reader.u16()? },
        16 => *to = Constant::MethodType { descriptor: reader.u16()? },
        17 => *to = Constant::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
        18 => {
            *to = Constant::InvokeDynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? }
        }
        19 => *to = Constant::Module { name: reader.u16()? },
        20 => *to = Constant::Package { name: reader.u16()? },
        tag => refuse!("Unknown constant tag {tag} in class file"),
    }
    Ok(())
}
