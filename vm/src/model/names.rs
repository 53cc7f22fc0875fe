//! The names of classes and methods as messages show them. Nothing here allocates, so that the fatal
//! report can use it.

use std::fmt;
use std::fmt::{Display, Write};

use fathom_classfile::{Kind, descriptor};

use super::Class;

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
