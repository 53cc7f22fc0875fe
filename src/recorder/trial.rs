//! The folder through which a hunt and one of its runs talk: the schedule goes in, and notes and a log come out.
//!
//! The log lacks the engine, which takes longer to store than a small program takes to run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use fathom_recording::engine::Image;
use fathom_recording::{Destination, Entry, Reader, Writer};
use fathom_vm::Schedule;
use fathom_vm::tool::replay::{self, Note};

use super::sink;

/// The first argument of such a run. The folder follows, and then `java`'s arguments.
pub const ARGUMENT: &str = "--hunt-run";

#[derive(Clone)]
pub struct Folder(pub PathBuf);

impl Folder {
    fn plan(&self) -> PathBuf {
        self.0.join("schedule.json")
    }

    fn notes(&self) -> PathBuf {
        self.0.join("notes.jsonl")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("log")
    }

    pub fn prepare(&self, schedule: &Schedule) -> io::Result<()> {
        fs::write(self.plan(), serde_json::to_vec(schedule)?)
    }

    /// The run's side: returns its schedule, and has the notes stored as they come.
    pub fn enter(&self) -> io::Result<Schedule> {
        let notes = File::create(self.notes())?;
        replay::observe_schedule(move |note| {
            let line = serde_json::to_string(&note).expect("a note has only text for keys") + "\n";
            // A lost note only makes the hunt less sharp.
            let _ = (&notes).write_all(line.as_bytes());
        });
        Ok(serde_json::from_slice(&fs::read(self.plan())?)?)
    }

    /// A run that was killed may have left none, or half of the last.
    pub fn read_notes(&self) -> Vec<Note> {
        let text = fs::read(self.notes()).unwrap_or_default();
        serde_json::Deserializer::from_slice(&text).into_iter().map_while(Result::ok).collect()
    }

    /// Makes a whole recording of the log. That of a run which was killed stays cut short.
    pub fn save(&self, destination: Destination) -> Result<(), Box<dyn std::error::Error>> {
        let mut reader = Reader::open(&self.log())?;
        let mut writer = Writer::new(destination, u64::MAX)?;
        let info = reader.info()?;
        sink::begin(&mut writer, info, Image::of_this_process()?, &reader.launch()?)?;
        loop {
            match reader.entry() {
                Ok(Entry::Block(block)) => writer.block(&block)?,
                Ok(Entry::End(end)) => return Ok(writer.finish(&end)?),
                Err(_) => return Ok(()),
            }
        }
    }
}
