//! A text buffer of bounded length, which marks what it leaves out.

use std::fmt::Write;

/// The most bytes of text for a value that is shown alone.
pub(super) const FULL_ROOM: usize = 10_000;

/// For one of several values.
pub(super) const BRIEF_ROOM: usize = 4_000;

/// For a string inside an object.
const NESTED_TEXT_ROOM: usize = 200;

const MAX_ELEMENTS: usize = 100;

const MAX_NESTED_ELEMENTS: usize = 10;

/// For a value that is copied, and its most elements.
pub(super) const WHOLE_ROOM: usize = 1 << 20;
const MAX_WHOLE_ELEMENTS: usize = 100_000;

/// Which methods, such as `toString`, may be called to show a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Calls {
    None,
    /// Those that take no lock and reach no code of the program's.
    Harmless,
    Any,
}

/// The text of a value, as far as it has been written.
pub(super) struct Buffer {
    pub text: String,
    pub room: usize,
    /// The bytes that escaping its control characters will add.
    pub escapes: usize,
    /// How many objects the next value is inside of.
    pub level: usize,
    pub calls: Calls,
    /// Whether its room alone limits strings and elements, at any level.
    pub is_whole: bool,
    pub is_shortened: bool,
}

impl Buffer {
    pub(super) fn new(room: usize) -> Self {
        Self {
            text: String::new(),
            room,
            escapes: 0,
            level: 0,
            calls: Calls::None,
            is_whole: false,
            is_shortened: false,
        }
    }

    pub(super) fn used(&self) -> usize {
        self.text.len() + self.escapes
    }

    pub(super) fn is_full(&self) -> bool {
        self.used() >= self.room
    }

    pub(super) fn text_room(&self) -> usize {
        if self.level == 0 || self.is_whole { self.room } else { NESTED_TEXT_ROOM }
    }

    pub(super) fn omit(&mut self, count: Option<usize>) {
        self.is_shortened = true;
        self.text += &count.map_or("…".to_owned(), |count| format!("… {count} more"));
    }

    /// As much of a string as there is room for, in quotes if any are given.
    pub(super) fn excerpt(&mut self, excerpt: &Excerpt, quote: Option<char>) {
        let end = self.used() + self.text_room();
        let mut written = 0;
        self.text.extend(quote);
        for character in char::decode_utf16(excerpt.units.iter().copied()) {
            if self.used() > end {
                break;
            }
            let character = character.map_err(|lone| lone.unpaired_surrogate());
            written += character.map_or(1, char::len_utf16);
            match quote {
                Some(quote) => escape(character, quote, &mut self.text),
                None => {
                    self.text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
                    if character.is_ok_and(|it| it.is_control() && !it.is_whitespace()) {
                        self.escapes += "u0000".len();
                    }
                }
            }
        }
        self.text.extend(quote);
        if written < excerpt.length {
            self.omit(Some(excerpt.length - written));
        }
    }
}

/// The start of a string.
pub(super) struct Excerpt {
    pub units: Vec<u16>,
    pub length: usize,
}

impl Excerpt {
    pub(super) fn whole(units: Vec<u16>) -> Self {
        Self { length: units.len(), units }
    }
}

pub(super) fn element_limit(out: &Buffer) -> usize {
    match out.level {
        _ if out.is_whole => MAX_WHOLE_ELEMENTS,
        0 => MAX_ELEMENTS,
        _ => MAX_NESTED_ELEMENTS,
    }
}

/// Writes a character, or a surrogate without its partner, as a literal has it.
fn escape(character: Result<char, u16>, quote: char, text: &mut String) {
    let written = match character {
        Ok('\n') => text.write_str("\\n"),
        Ok('\r') => text.write_str("\\r"),
        Ok('\t') => text.write_str("\\t"),
        Ok(special) if special == quote || special == '\\' => write!(text, "\\{special}"),
        Ok(control) if control.is_control() => write!(text, "\\u{:04x}", control as u32),
        Ok(plain) => text.write_char(plain),
        Err(lone) => write!(text, "\\u{lone:04x}"),
    };
    written.expect("a string takes any text");
}
