//! Descriptions of a thread and its stack, for reports. Only the functions that return a `String` allocate.

use std::fmt;
use std::fmt::{Display, Write};

use super::walk::Damage;
use crate::heap::strings;
use crate::model::known;
use crate::threads::Stopped;

pub fn name_of(thread: &Stopped) -> impl Display {
    const LONGEST: usize = 1024;
    fmt::from_fn(|out| {
        let Some(name) = thread.object().and_then(|object| object.get_ref(&known::THREAD_NAME))
        else {
            return write!(out, "#{}", thread.id().0);
        };
        if let Some(object) = thread.object().filter(|_| strings::chars(name).next().is_none()) {
            return write!(out, "#{}", object.get::<i64>(&known::THREAD_ID));
        }
        out.write_char('"')?;
        for character in strings::chars(name).take(LONGEST) {
            match character {
                '\'' => out.write_char(character)?,
                _ => character.escape_debug().fmt(out)?,
            }
        }
        out.write_char('"')
    })
}

pub fn thread_name(thread: &Stopped) -> String {
    name_of(thread).to_string()
}

/// Words to put in a headline, if the innermost frame is a native method's.
pub fn in_native_method(thread: &Stopped) -> impl Display + use<> {
    let top = thread.frames().next().and_then(|frame| frame.body());
    let native = top.filter(|body| body.code().is_none());
    fmt::from_fn(move |out| {
        native.iter().try_for_each(|body| write!(out, " in the native method '{}'", body.method()))
    })
}

/// Describes the damage that ends a walk early, if any, and names the native method involved.
pub fn damage(thread: &Stopped) -> Option<impl Display + use<>> {
    let mut walk = thread.frames();
    let last = walk.by_ref().last();
    let damage = walk.damage()?;
    // The caller is safe to read: the walk had validated it before it found the break frame missing.
    let entrant =
        last.filter(|_| damage == Damage::MissingBreak).and_then(|last| last.caller()?.body());
    let place = in_native_method(thread);
    Some(fmt::from_fn(move |out| match entrant {
        Some(body) => write!(out, "{damage} from the native method '{}'", body.method()),
        None => write!(out, "{damage}{place}"),
    }))
}
