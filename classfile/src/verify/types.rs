//! Verification types (JVMS 4.10.1.2): assignability, and the least upper bound of two types.

use std::collections::HashMap;

use super::error::{Check, Problem, refuse};
use super::hierarchy::Hierarchy;
use crate::{ClassFile, Kind};

/// A class that the file names, or that inference has found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Name(u32);

const OBJECT: Name = Name(0);
const CURRENT: Name = Name(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or a double.
    Half,
    Null,
    UninitialisedThis,
    /// Made by the `new` at this index.
    Uninitialised(u16),
    ReturnAddress(u16),
    /// A class, inside so many array dimensions.
    Object(u8, Name),
    /// An array of primitives, with at least one dimension.
    Primitives(u8, Kind),
}

/// The computational category of a value (JVMS 2.11.1): how many slots it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Category {
    One,
    Two,
}

impl Type {
    pub const OBJECT: Type = Type::Object(0, OBJECT);

    pub fn of_primitive(kind: Kind) -> Type {
        match kind {
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference | Kind::Void => Type::Top,
            _ => Type::Int,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    pub fn is_uninitialised(self) -> bool {
        matches!(self, Type::UninitialisedThis | Type::Uninitialised(_))
    }

    pub fn is_object(self) -> bool {
        matches!(self, Type::Null | Type::Object(..) | Type::Primitives(..))
    }

    pub fn is_reference(self) -> bool {
        self.is_object() || self.is_uninitialised()
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Type::Object(dimensions, _) | Type::Primitives(dimensions, _) => dimensions,
            _ => 0,
        }
    }

    /// The component of an array of references.
    pub fn component(self) -> Option<Type> {
        match self {
            Type::Object(dimensions @ 1.., name) => Some(Type::Object(dimensions - 1, name)),
            Type::Primitives(dimensions @ 2.., kind) => {
                Some(Type::Primitives(dimensions - 1, kind))
            }
            _ => None,
        }
    }

    pub fn array(self) -> Check<Type> {
        match self {
            Type::Object(dimensions @ ..=254, name) => Ok(Type::Object(dimensions + 1, name)),
            Type::Primitives(dimensions @ ..=254, kind) => {
                Ok(Type::Primitives(dimensions + 1, kind))
            }
            _ => refuse("Illegal anewarray instruction, array has more than 255 dimensions"),
        }
    }
}

struct Entry<'f, C> {
    /// Empty for a class that inference has found, which the current loader may not know by name.
    text: &'f str,
    class: Option<C>,
}

pub(super) struct Types<'f, H: Hierarchy> {
    pub file: &'f ClassFile<'f>,
    pub hierarchy: &'f mut H,
    pub current: Type,
    entries: Vec<Entry<'f, H::Class>>,
    by_text: HashMap<&'f str, Name>,
    /// The types of the class constants that have been used, and `Top` for the rest.
    by_index: Vec<Type>,
}

impl<'f, H: Hierarchy> Types<'f, H> {
    pub fn new(file: &'f ClassFile<'f>, hierarchy: &'f mut H) -> Self {
        let object = Entry { text: "java/lang/Object", class: None };
        let mut by_text = HashMap::with_capacity(file.pool.len() / 8);
        if !hierarchy.is_hidden() {
            by_text.insert(file.name(), CURRENT);
        }
        by_text.insert(object.text, OBJECT);
        Self {
            file,
            current: Type::Object(0, if file.super_class.is_some() { CURRENT } else { OBJECT }),
            entries: vec![object, Entry { text: file.name(), class: Some(hierarchy.current()) }],
            hierarchy,
            by_text,
            by_index: vec![Type::Top; file.pool.len()],
        }
    }

    fn intern(&mut self, text: &'f str) -> Name {
        *self.by_text.entry(text).or_insert_with(|| {
            self.entries.push(Entry { text, class: None });
            Name(self.entries.len() as u32 - 1)
        })
    }

    pub fn named(&mut self, text: &'f str) -> Type {
        Type::Object(0, self.intern(text))
    }

    pub fn of_descriptor(&mut self, text: &'f str) -> Type {
        let element = text.trim_start_matches('[');
        let dimensions = u8::try_from(text.len() - element.len()).unwrap_or(u8::MAX);
        match Kind::of(element) {
            Kind::Reference => {
                let name = element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
                Type::Object(dimensions, self.intern(name.unwrap_or(element)))
            }
            kind if dimensions == 0 => Type::of_primitive(kind),
            kind => Type::Primitives(dimensions, kind),
        }
    }

    pub fn of_constant(&mut self, index: u16) -> Check<Type> {
        let file = self.file;
        let found = match self.by_index.get(usize::from(index)) {
            Some(&known) if known != Type::Top => return Ok(known),
            _ => match file.pool.class_name(index) {
                None => return self.wrong_constant(index),
                Some(name) if name.starts_with('[') => self.of_descriptor(name),
                Some(name) if name == file.name() => self.current,
                Some(name) => self.named(name),
            },
        };
        self.by_index[usize::from(index)] = found;
        Ok(found)
    }

    pub fn wrong_constant<T>(&self, index: u16) -> Check<T> {
        let class = self.file.name().replace('/', ".");
        if index == 0 || usize::from(index) >= self.file.pool.len() {
            return refuse(format_args!("Illegal constant pool index {index} in class {class}"));
        }
        refuse(format_args!("Illegal type at constant pool entry {index} in class {class}"))
    }

    fn text(&self, name: Name) -> &str {
        let entry = &self.entries[name.0 as usize];
        let found = entry.class.filter(|_| entry.text.is_empty());
        found.map_or(entry.text, |class| self.hierarchy.name(class))
    }

    pub fn load(&mut self, name: Name) -> Check<H::Class> {
        let entry = &mut self.entries[name.0 as usize];
        entry.class = entry.class.or_else(|| self.hierarchy.load(entry.text));
        entry.class.ok_or_else(|| Box::new(Problem::Unloadable))
    }

    pub fn superclasses(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        std::iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Check<bool> {
        if from == to || to == Type::Top {
            return Ok(true);
        }
        self.is_subtype(from, to)
    }

    fn is_subtype(&mut self, from: Type, to: Type) -> Check<bool> {
        Ok(match (from, to) {
            _ if !from.is_object() || !to.is_object() || to == Type::Null => false,
            (Type::Null, _) | (_, Type::OBJECT) => true,
            (Type::Object(0, from), Type::Object(0, to)) => {
                let to = self.load(to)?;
                self.hierarchy.is_interface(to) || {
                    let from = self.load(from)?;
                    self.superclasses(from).any(|class| class == to)
                }
            }
            (_, Type::Object(0, to)) => {
                self.load(to)?;
                matches!(self.text(to), "java/lang/Cloneable" | "java/io/Serializable")
            }
            _ => match (from.component(), to.component()) {
                (Some(from), Some(to)) => self.is_assignable(from, to)?,
                _ => false,
            },
        })
    }

    /// The most specific type that both are assignable to. Interfaces count as `Object`.
    pub fn join(&mut self, known: Type, arriving: Type) -> Check<Type> {
        Ok(match (known, arriving) {
            _ if known == arriving => known,
            _ if !known.is_object() || !arriving.is_object() => Type::Top,
            (Type::Null, other) | (other, Type::Null) => other,
            (Type::OBJECT, _) | (_, Type::OBJECT) => Type::OBJECT,
            (Type::Object(0, known), Type::Object(0, arriving)) => {
                Type::Object(0, self.common_superclass(known, arriving)?)
            }
            _ => match (known.component(), arriving.component()) {
                (Some(known), Some(arriving)) => self.join(known, arriving)?.array()?,
                _ => Type::OBJECT,
            },
        })
    }

    fn common_superclass(&mut self, known: Name, arriving: Name) -> Check<Name> {
        let one = self.load(known)?;
        if self.hierarchy.is_interface(one) {
            return Ok(OBJECT);
        }
        let other = self.load(arriving)?;
        let common =
            self.superclasses(one).find(|&mine| self.superclasses(other).any(|each| each == mine));
        if common.is_none_or(|class| self.hierarchy.superclass(class).is_none()) {
            return Ok(OBJECT);
        }
        if common == Some(one) {
            return Ok(known);
        }
        let index = self.entries.iter().position(|entry| entry.class == common);
        Ok(Name(index.unwrap_or_else(|| {
            self.entries.push(Entry { text: "", class: common });
            self.entries.len() - 1
        }) as u32))
    }

    pub fn describe(&self, described: Type) -> String {
        let brackets = "[".repeat(described.dimensions().into());
        match described {
            Type::Top => "top".to_owned(),
            Type::Int => "integer".to_owned(),
            Type::Float => "float".to_owned(),
            Type::Long => "long".to_owned(),
            Type::Double => "double".to_owned(),
            Type::Half => "half of a long or double".to_owned(),
            Type::Null => "null".to_owned(),
            Type::UninitialisedThis => "uninitializedThis".to_owned(),
            Type::Uninitialised(bci) => format!("uninitialized {bci}"),
            Type::ReturnAddress(_) => "returnAddress".to_owned(),
            Type::Object(0, name) => format!("'{}'", self.text(name)),
            Type::Object(_, name) => format!("'{brackets}L{};'", self.text(name)),
            Type::Primitives(_, kind) => format!("'{brackets}{}'", kind.letter()),
        }
    }

    /// Refuses the method because `found` is not what is `wanted`.
    #[cold]
    pub fn mismatch<T>(&self, message: impl ToString, found: Type, wanted: &str) -> Check<T> {
        let reason = Some(format!("Type {} is not assignable to {wanted}", self.describe(found)));
        Err(Box::new(Problem::Refused { message: message.to_string(), reason }))
    }

    #[inline]
    pub fn expect(&mut self, found: Type, wanted: Type, message: impl ToString) -> Check {
        if self.is_assignable(found, wanted)? {
            return Ok(());
        }
        self.mismatch(message, found, &self.describe(wanted))
    }
}
