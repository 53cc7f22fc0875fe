//! The names of classes and methods, as Java code, tools and messages spell them.
//!
//! The functions that return `impl Display` allocate nothing, so the fatal report can use them.

use std::fmt;
use std::fmt::{Display, Write};

use fathom_classfile::{Kind, descriptor};

use super::{Class, Shape};

fn dotted(name: &str) -> impl Display {
    let dot = |character| if character == '/' { '.' } else { character };
    fmt::from_fn(move |out| name.chars().try_for_each(|character| out.write_char(dot(character))))
}

/// Like [`Class::java_name`].
pub fn class(class: &Class) -> impl Display {
    let hidden = class.name().rsplit_once('+').filter(|_| class.element_type().is_hidden());
    fmt::from_fn(move |out| match hidden {
        Some((name, suffix)) => write!(out, "{}/{suffix}", dotted(name)),
        None => dotted(class.name()).fmt(out),
    })
}

/// The type that a descriptor names, as source code spells it.
pub fn of_descriptor(text: &str) -> impl Display {
    let element = text.trim_start_matches('[');
    fmt::from_fn(move |out| {
        match element.strip_prefix('L') {
            Some(name) => dotted(name.trim_end_matches(';')).fmt(out)?,
            None => out.write_str(Kind::of(element).java_name())?,
        }
        (element.len()..text.len()).try_for_each(|_| out.write_str("[]"))
    })
}

/// As in HotSpot's messages: `int pkg.Class.name(long, java.lang.String)`.
pub fn method(owner: &Class, name: &str, method_descriptor: &str) -> impl Display {
    fmt::from_fn(move |out| {
        let result = of_descriptor(descriptor::result(method_descriptor));
        write!(out, "{result} {}.{name}(", class(owner))?;
        for (index, parameter) in descriptor::parameters(method_descriptor).enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            write!(out, "{separator}{}", of_descriptor(parameter))?;
        }
        out.write_char(')')
    })
}

/// A method as HotSpot's messages show it: `int pkg.Class.name(long, java.lang.String)`.
pub(crate) fn method_text(class: Option<&Class>, name: &str, method_descriptor: &str) -> String {
    let parameters: Vec<_> =
        descriptor::parameters(method_descriptor).map(descriptor::java_name).collect();
    let result = descriptor::java_name(descriptor::result(method_descriptor));
    let owner = class.map(|class| class.java_name() + ".").unwrap_or_default();
    format!("{result} {owner}{name}({})", parameters.join(", "))
}

impl Class {
    /// The name as `Class.getName` gives it.
    pub fn java_name(&self) -> String {
        self.with_hidden_suffix(self.name().replace('/', "."), "/")
    }

    /// The name as source code spells it, such as `int[]`.
    pub fn source_name(&self) -> String {
        self.component()
            .map_or_else(|| self.java_name(), |component| component.source_name() + "[]")
    }

    /// The type descriptor, as JDWP and JVMTI give it.
    pub fn signature(&self) -> String {
        let plain = match self.shape() {
            Shape::Primitive(kind) => kind.letter().to_string(),
            Shape::Array(_) => self.name().to_owned(),
            _ => format!("L{};", self.name()),
        };
        self.with_hidden_suffix(plain, ".")
    }

    fn with_hidden_suffix(&self, mut name: String, separator: &str) -> String {
        if let Some(at) = name.rfind('+').filter(|_| self.element_type().is_hidden()) {
            name.replace_range(at..=at, separator);
        }
        name
    }
}
