//! Escapes control characters in text that came from the program.

/// Escapes the characters that a terminal would obey, apart from tabs and line ends.
pub fn harmless(text: &str) -> String {
    escape_where(&text.replace("\r\n", "\n"), |c| c.is_control() && !matches!(c, '\n' | '\t'))
}

pub(super) fn escape_where(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.push_str(&format!("\\u{:04x}", character as u32));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
