//! The types of expressions, with generics erased.

use std::fmt;

use fathom_protocol::Tag;

use crate::{Error, Result};

/// Each primitive with its keyword and its box.
const PRIMITIVES: [(Tag, &str, &str); 9] = [
    (Tag::Boolean, "boolean", "java.lang.Boolean"),
    (Tag::Byte, "byte", "java.lang.Byte"),
    (Tag::Char, "char", "java.lang.Character"),
    (Tag::Short, "short", "java.lang.Short"),
    (Tag::Int, "int", "java.lang.Integer"),
    (Tag::Long, "long", "java.lang.Long"),
    (Tag::Float, "float", "java.lang.Float"),
    (Tag::Double, "double", "java.lang.Double"),
    (Tag::Void, "void", "java.lang.Void"),
];

const MAX_DIMENSIONS: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Null,
    /// Or `void`.
    Primitive(Tag),
    /// By its dotted binary name.
    Class(String),
    Array(Box<Type>),
}

impl Type {
    pub fn class(name: &str) -> Self {
        Self::Class(name.to_owned())
    }

    pub fn object() -> Self {
        Self::class("java.lang.Object")
    }

    pub fn string() -> Self {
        Self::class("java.lang.String")
    }

    pub fn primitive(keyword: &str) -> Option<Self> {
        PRIMITIVES.iter().find(|entry| entry.1 == keyword).map(|entry| Self::Primitive(entry.0))
    }

    pub fn box_of(tag: Tag) -> Self {
        let entry = PRIMITIVES.iter().find(|entry| entry.0 == tag);
        entry.map_or_else(Self::object, |entry| Self::class(entry.2))
    }

    pub fn with_dimensions(self, dimensions: usize) -> Result<Self> {
        if dimensions > MAX_DIMENSIONS {
            return Err(Error::Expression(format!("an array of {dimensions} dimensions")));
        }
        Ok((0..dimensions).fold(self, |component, _| Self::Array(component.into())))
    }

    pub fn of_signature(mut signature: &str) -> Result<Self> {
        Self::read(&mut signature)
    }

    /// The parameters and the result.
    pub fn of_method(descriptor: &str) -> Result<(Vec<Self>, Self)> {
        let mut rest = descriptor.trim_start_matches('(');
        let mut parameters = Vec::new();
        loop {
            if let Some(result) = rest.strip_prefix(')') {
                return Ok((parameters, Self::of_signature(result)?));
            }
            parameters.push(Self::read(&mut rest)?);
        }
    }

    fn read(rest: &mut &str) -> Result<Self> {
        let whole = *rest;
        let element = whole.trim_start_matches('[');
        let malformed = || Error::Malformed(format!("{whole:?} is not a type"));
        let base = match Tag::of_signature(element).ok_or_else(malformed)? {
            Tag::Object => {
                let name;
                (name, *rest) = element[1..].split_once(';').ok_or_else(malformed)?;
                Self::Class(swap_separators(name))
            }
            tag => {
                *rest = &element[1..];
                Self::Primitive(tag)
            }
        };
        base.with_dimensions(whole.len() - element.len())
    }

    pub fn signature(&self) -> String {
        match self {
            Self::Null => Self::object().signature(),
            Self::Primitive(tag) => char::from(*tag as u8).into(),
            Self::Class(name) => format!("L{};", swap_separators(name)),
            Self::Array(component) => format!("[{}", component.signature()),
        }
    }

    pub fn is_reference(&self) -> bool {
        !matches!(self, Self::Primitive(_))
    }

    /// The primitive that this is, or is the box of.
    pub fn unboxed(&self) -> Option<Tag> {
        let tag = match self {
            Self::Primitive(tag) => *tag,
            Self::Class(name) => PRIMITIVES.iter().find(|entry| entry.2 == name)?.0,
            _ => return None,
        };
        (tag != Tag::Void).then_some(tag)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Primitive(tag) => {
                f.write_str(PRIMITIVES.iter().find(|entry| entry.0 == *tag).map_or("?", |e| e.1))
            }
            Self::Class(name) => f.write_str(name),
            Self::Array(component) => write!(f, "{component}[]"),
        }
    }
}

/// A hidden class has a `/` in its name where its signature has a `.`.
fn swap_separators(name: &str) -> String {
    let swap = |character| match character {
        '/' => '.',
        '.' => '/',
        other => other,
    };
    name.chars().map(swap).collect()
}
