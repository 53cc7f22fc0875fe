//! Field and method descriptors (JVMS 4.3). Malformed text gives a meaningless answer, not a panic.

use crate::Kind;

const MAX_DIMENSIONS: usize = 255;

/// Splits the first field descriptor off `text`, by its shape alone.
fn split_field(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let element = bytes.iter().position(|&byte| byte != b'[')?;
    let length = match bytes[element] {
        b'L' => bytes.iter().position(|&byte| byte == b';')? + 1,
        b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => element + 1,
        _ => return None,
    };
    text.split_at_checked(length)
}

/// What follows a method descriptor's parameters. A class name may itself hold a `)`.
fn after_parameters(method: &str) -> Option<&str> {
    let mut rest = method.strip_prefix('(')?;
    while let Some((_, after)) = split_field(rest) {
        rest = after;
    }
    rest.strip_prefix(')')
}

/// The field descriptors of a method's parameters.
pub fn parameters(method: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = method.strip_prefix('(').unwrap_or_default();
    std::iter::from_fn(move || {
        let (parameter, after) = split_field(rest)?;
        rest = after;
        Some(parameter)
    })
}

/// The descriptor of a method's result.
pub fn result(method: &str) -> &str {
    after_parameters(method).unwrap_or_default()
}

/// The slots that a method's parameters take, without a receiver.
pub fn argument_slots(method: &str) -> u16 {
    slots_and_result(method).0
}

/// [`argument_slots`] and the kind of the result, in one pass.
pub fn slots_and_result(method: &str) -> (u16, Kind) {
    let bytes = method.as_bytes();
    let mut slots = 0u16;
    let mut next = 1;
    while let Some(&first) = bytes.get(next).filter(|&&byte| byte != b')') {
        slots = slots.saturating_add(if matches!(first, b'J' | b'D') { 2 } else { 1 });
        while bytes.get(next) == Some(&b'[') {
            next += 1;
        }
        if bytes.get(next) == Some(&b'L') {
            next += memchr::memchr(b';', &bytes[next..]).unwrap_or(bytes.len());
        }
        next += 1;
    }
    (slots, Kind::of(method.get(next + 1..).unwrap_or_default()))
}

/// Whether `text` is a well-formed field descriptor.
pub fn is_field(text: &str) -> bool {
    let element = text.trim_start_matches('[');
    matches!(split_field(text), Some((_, "")))
        && text.len() - element.len() <= MAX_DIMENSIONS
        && class_in(element).is_none_or(is_class_name)
}

/// Whether `text` is a well-formed method descriptor.
pub fn is_method(text: &str) -> bool {
    after_parameters(text).is_some_and(|result| result == "V" || is_field(result))
        && parameters(text).all(is_field)
}

/// Whether `text` is a binary name in internal form, such as `java/lang/String`. An array's is not.
pub fn is_class_name(text: &str) -> bool {
    text.split('/').all(is_unqualified_name)
}

/// JVMS 4.2.2.
pub(crate) fn is_unqualified_name(text: &str) -> bool {
    !text.is_empty() && !text.bytes().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

/// A type as source code writes it: `[Ljava/lang/String;` gives `java.lang.String[]`.
pub fn java_name(field: &str) -> String {
    let element = field.trim_start_matches('[');
    let name = match Kind::of(element) {
        Kind::Reference => class_in(element).unwrap_or(element).replace('/', "."),
        primitive => primitive.java_name().to_owned(),
    };
    name + &"[]".repeat(field.len() - element.len())
}

fn class_in(descriptor: &str) -> Option<&str> {
    descriptor.strip_prefix('L')?.strip_suffix(';')
}
