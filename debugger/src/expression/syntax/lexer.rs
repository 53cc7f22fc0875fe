//! Java's tokens. They end with the text, at a `#`, or at a `}` that closes nothing.

use fathom_protocol::Value;

use super::SyntaxError;

/// Longest first.
const SYMBOLS: [&str; 48] = [
    ">>>=", "<<=", ">>=", ">>>", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", ";", "<<", ">>",
    "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "::", "+", "-", "*", "/", "%", "<", ">",
    "&", "|", "^", "~", "!", "?", ":", "=", "(", ")", "[", "]", "{", "}", ",", ".",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Symbol(&'static str),
    Literal(Value),
    /// `2147483648` or `9223372036854775808L`, which is legal only after a unary minus.
    Magnitude(Value),
    Text(Vec<u16>),
    End,
}

/// Each token with its offset. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = text;
    let mut braces = 0;
    loop {
        rest = rest.trim_start();
        let offset = text.len() - rest.len();
        if rest.is_empty() || rest.starts_with('#') || (rest.starts_with('}') && braces == 0) {
            tokens.push((offset, Token::End));
            return Ok(tokens);
        }
        let token = token(&mut rest).map_err(|message| SyntaxError::new(offset, message))?;
        if token == Token::Symbol(";") && braces == 0 {
            return Err(SyntaxError::new(offset, "unexpected `;`; leave it out"));
        }
        braces += i32::from(token == Token::Symbol("{")) - i32::from(token == Token::Symbol("}"));
        tokens.push((offset, token));
    }
}

fn token<'a>(rest: &mut &'a str) -> Result<Token<'a>, String> {
    let text = *rest;
    if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        return number(take(rest, number_length(text)));
    }
    let word = text.find(|c| !is_word_character(c)).unwrap_or(text.len());
    if word > 0 {
        return Ok(Token::Word(take(rest, word)));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        take(rest, symbol.len());
        return Ok(Token::Symbol(symbol));
    }
    match next(rest) {
        Some('"') => quoted(rest, '"').map(Token::Text),
        Some('\'') => match quoted(rest, '\'')?[..] {
            [unit] => Ok(Token::Literal(Value::Char(unit))),
            _ => Err("single quotes hold one character; put a string in double quotes".into()),
        },
        Some('“' | '”' | '‘' | '’') => Err("a curly quote; use a straight one".into()),
        other => Err(format!("unexpected `{}`", other.unwrap_or_default().escape_debug())),
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(length);
    taken
}

fn next(rest: &mut &str) -> Option<char> {
    let character = rest.chars().next()?;
    take(rest, character.len_utf8());
    Some(character)
}

fn quoted(rest: &mut &str, quote: char) -> Result<Vec<u16>, String> {
    let mut units = Vec::new();
    loop {
        match next(rest).ok_or_else(|| format!("the quote is not closed; add a {quote}"))? {
            '\\' => units.push(escape(rest)?),
            character if character == quote => return Ok(units),
            character => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        }
    }
}

/// Reads what follows a backslash.
pub(crate) fn escape(rest: &mut &str) -> Result<u16, String> {
    let longest = if rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
    let octal = rest.bytes().take(longest).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    if octal > 0 {
        return Ok(take(rest, octal).bytes().fold(0, |sum, byte| sum * 8 + u16::from(byte - b'0')));
    }
    Ok(match next(rest) {
        Some('b') => 0x08,
        Some('t') => 0x09,
        Some('n') => 0x0a,
        Some('f') => 0x0c,
        Some('r') => 0x0d,
        Some('s') => 0x20,
        Some(character @ ('"' | '\'' | '\\')) => character as u16,
        Some('u') => {
            let digits = rest.bytes().take(4).take_while(u8::is_ascii_hexdigit).count();
            let unit = u16::from_str_radix(take(rest, digits), 16).ok().filter(|_| digits == 4);
            unit.ok_or("`\\u` needs four hexadecimal digits")?
        }
        _ => return Err("unknown escape; write `\\\\` for a backslash".into()),
    })
}

fn number_length(text: &str) -> usize {
    let exponent = if text.starts_with("0x") || text.starts_with("0X") { b'p' } else { b'e' };
    let mut previous = 0;
    let belongs = |byte: &u8| {
        let is_sign = previous == exponent && matches!(byte, b'+' | b'-');
        previous = byte.to_ascii_lowercase();
        is_sign || byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
    };
    text.bytes().take_while(belongs).count()
}

fn number(written: &str) -> Result<Token<'static>, String> {
    let text = written.replace('_', "").to_ascii_lowercase();
    let malformed = || format!("`{written}` is not a decimal number or an integer");
    if !text.starts_with("0x") && text.contains(['.', 'e', 'f', 'd']) {
        let (value, size) = match text.strip_suffix('f') {
            Some(digits) => digits.parse().map(|x| (Value::Float(x), f64::from(x))),
            None => text.strip_suffix('d').unwrap_or(&text).parse().map(|x| (Value::Double(x), x)),
        }
        .map_err(|_| malformed())?;
        if size.is_infinite() {
            return Err(format!("`{written}` is too large"));
        }
        return Ok(Token::Literal(value));
    }

    let (digits, bits) = text.strip_suffix('l').map_or((&text[..], 32), |digits| (digits, 64));
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    let number = u128::from_str_radix(digits, radix).map_err(|_| malformed())?;
    let value = if bits == 32 { Value::Int(number as i32) } else { Value::Long(number as i64) };
    let limit = 1 << if radix == 10 { bits - 1 } else { bits };
    match number {
        _ if number < limit => Ok(Token::Literal(value)),
        _ if number == limit && radix == 10 => Ok(Token::Magnitude(value)),
        _ if bits == 32 => Err(format!("`{written}` is too large for an int; write {written}L")),
        _ => Err(format!("`{written}` is too large for a long")),
    }
}
