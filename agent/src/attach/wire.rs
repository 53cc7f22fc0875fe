//! The bytes of a connection. A request is five strings, each ended by a zero: the version, the
//! operation and three arguments. An answer is a status on a line, and then text up to the end.

use std::io::{self, BufRead, BufReader, Read, Write};

use super::error::{Error, Result};

const MAX_REQUEST: u64 = 8192;

const FAILED: i32 = -1;
const WRONG_VERSION: i32 = 101;

pub type Arguments = [String; 3];

#[derive(Debug)]
pub struct Request {
    pub operation: String,
    pub arguments: Arguments,
}

pub fn read(client: impl Read) -> Result<Request> {
    let mut client = BufReader::new(client.take(MAX_REQUEST));
    let mut string = || {
        let mut bytes = Vec::new();
        client.read_until(0, &mut bytes)?;
        let text = bytes.strip_suffix(&[0]).ok_or(Error::Incomplete { limit: MAX_REQUEST })?;
        Result::Ok(String::from_utf8_lossy(text).into_owned())
    };
    if string()? != "1" {
        return Err(Error::Version);
    }
    Ok(Request { operation: string()?, arguments: [string()?, string()?, string()?] })
}

pub fn write(mut client: impl Write, answer: Result<String>) -> io::Result<()> {
    let text = match answer {
        Ok(text) => format!("0\n{text}"),
        Err(error @ Error::Version) => format!("{WRONG_VERSION}\n{error}\n"),
        Err(error) => format!("{FAILED}\n{error}\n"),
    };
    client.write_all(text.as_bytes())
}
