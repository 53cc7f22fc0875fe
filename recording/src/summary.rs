//! The first and the last record, which say what was recorded and how it ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::chunk::Kind;

/// What was recorded. It is for people, and no replay depends on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Info {
    /// The arguments, as `java` takes them.
    pub command: Vec<String>,
    /// The working folder.
    pub folder: String,
    /// When the run began, in RFC 3339 form.
    pub time: String,
    /// The JDK's version.
    pub jdk: String,
    /// The JDK's folder.
    pub jdk_home: String,
    /// The engine's version.
    pub fathom: String,
    /// The engine's CRC-32, which tells builds of one version apart.
    pub engine_checksum: u32,
}

/// How a recording has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The process ended in order, with this status.
    Exited(i32),
    /// The VM wrote a fatal report, and ended with this status.
    Crashed(i32),
    /// The program ran on, but the recording stopped for this reason.
    Stopped(String),
}

/// The last record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    /// How the recording has ended.
    pub outcome: Outcome,
    /// How much real time it covers.
    pub duration: Duration,
}

impl End {
    /// A reason that is too long is cut.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let (how, status, reason): (u32, _, _) = match &self.outcome {
            Outcome::Exited(status) => (0, *status, ""),
            Outcome::Crashed(status) => (1, *status, ""),
            Outcome::Stopped(reason) => (2, 0, reason.as_str()),
        };
        let micros = self.duration.as_micros() as u64;
        let mut bytes =
            [&how.to_le_bytes()[..], &status.to_le_bytes(), &micros.to_le_bytes()].concat();
        let room = Kind::End.largest() as usize - bytes.len();
        bytes.extend(&reason.as_bytes()[..reason.floor_char_boundary(room)]);
        bytes
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (how, rest) = bytes.split_first_chunk()?;
        let (status, rest) = rest.split_first_chunk()?;
        let (micros, reason) = rest.split_first_chunk()?;
        let outcome = match u32::from_le_bytes(*how) {
            0 => Outcome::Exited(i32::from_le_bytes(*status)),
            1 => Outcome::Crashed(i32::from_le_bytes(*status)),
            2 => Outcome::Stopped(String::from_utf8_lossy(reason).into_owned()),
            _ => return None,
        };
        Some(Self { outcome, duration: Duration::from_micros(u64::from_le_bytes(*micros)) })
    }
}
