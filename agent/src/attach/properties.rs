//! Text that `java.util.Properties.load` reads.

pub fn store(entries: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let line = |(key, value): (_, String)| {
        format!("{}={}\n", escape(AsRef::as_ref(&key), Part::Key), escape(&value, Part::Value))
    };
    entries.into_iter().map(line).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Key,
    Value,
}

fn escape(text: &str, part: Part) -> String {
    let escape_unit = |(index, unit): (usize, u16)| match char::from_u32(unit.into()) {
        Some(' ') if part == Part::Key || index == 0 => "\\ ".to_owned(),
        Some('\n') => "\\n".to_owned(),
        Some(special @ ('\\' | '=' | ':' | '#' | '!')) => format!("\\{special}"),
        Some(plain @ ' '..='~') => plain.to_string(),
        _ => format!("\\u{unit:04X}"),
    };
    text.encode_utf16().enumerate().map(escape_unit).collect()
}
