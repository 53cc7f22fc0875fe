//! Splits the editor's input into messages. After a fault it goes on at the next header, whatever length was announced.

use std::io::{self, BufRead, Read};

const HEADER: &[u8] = b"content-length:";
const MOST_BYTES: u64 = 16 << 20;
const LONGEST_LINE: u64 = 1 << 10;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FramingError {
    #[error("some input had no Content-Length header, and was passed over")]
    NoHeader,
    #[error("a Content-Length header has no number")]
    NoNumber,
    #[error("a message of {0} bytes is past the limit of {MOST_BYTES}")]
    TooLong(u64),
}

/// Passes on each body or fault, until the input ends.
pub fn split(
    mut input: impl BufRead,
    mut deliver: impl FnMut(Result<Vec<u8>, FramingError>),
) -> io::Result<()> {
    let mut is_in_step = true;
    loop {
        let has_skipped = seek_header(&mut input)?;
        if has_skipped && is_in_step {
            deliver(Err(FramingError::NoHeader));
        }
        let body = read_message(&mut input)?;
        is_in_step = body.is_ok();
        deliver(body);
    }
}

/// True if there was more than white space and other headers before it.
fn seek_header(input: &mut impl BufRead) -> io::Result<bool> {
    let mut window = [b' '; HEADER.len()];
    let mut line = Vec::new();
    let mut has_skipped = false;
    while !window.eq_ignore_ascii_case(HEADER) {
        if window[0] == b'\n' {
            has_skipped |= !is_blank_or_header(&std::mem::take(&mut line));
        } else if line.len() < LONGEST_LINE as usize {
            line.push(window[0]);
        }
        window.rotate_left(1);
        input.read_exact(&mut window[HEADER.len() - 1..])?;
    }
    Ok(has_skipped || !line.trim_ascii().is_empty())
}

fn is_blank_or_header(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let name =
        line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    line.is_empty() || name > 0 && line.get(name) == Some(&b':')
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    input.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    Ok(String::from_utf8_lossy(&line).trim().to_owned())
}

fn read_message(input: &mut impl BufRead) -> io::Result<Result<Vec<u8>, FramingError>> {
    let length = match read_line(input)?.parse() {
        Ok(length @ ..=MOST_BYTES) => length,
        Ok(length) => return Ok(Err(FramingError::TooLong(length))),
        Err(_) => return Ok(Err(FramingError::NoNumber)),
    };
    while !read_line(input)?.is_empty() {}
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    Ok(Ok(body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_reported_once_and_the_next_message_is_read() {
        let input = "Content-Length: 1\r\n\r\na\njunkcontent-length:1\nContent-Type: x\n\nb\
                     Content-Length: -1\r\n\r\n{}Content-Length: 99999999999\r\n\r\n{}Content-Length: 1\r\n\r\nc";
        let mut found = Vec::new();
        split(input.as_bytes(), |message| found.push(message)).unwrap_err();
        let body = |text: &str| Ok(text.as_bytes().to_vec());
        let [no_header, no_number, too_long] =
            [FramingError::NoHeader, FramingError::NoNumber, FramingError::TooLong(99_999_999_999)]
                .map(Err);
        assert_eq!(found, [body("a"), no_header, body("b"), no_number, too_long, body("c")]);
    }
}
