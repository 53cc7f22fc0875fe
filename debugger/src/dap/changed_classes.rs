//! Notices class files that change in the folders of the program's class path.
//!
//! A compiler writes its files one by one, so changes count only once a second look finds no more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use fathom_protocol::commands::virtual_machine;
use walkdir::WalkDir;

use crate::{Result, Session};

const PERIOD: Duration = Duration::from_millis(300);
/// The wait between two scans is at least this many times as long as a scan.
const WAIT_PER_SCAN: u32 = 50;

type Stamps = BTreeMap<PathBuf, Option<SystemTime>>;

#[derive(Default)]
pub struct ChangedClasses {
    folders: Vec<PathBuf>,
    /// The files that are no newer than this are as the program has them, unless `replaced` says otherwise.
    start: Option<SystemTime>,
    /// The newer files, at the last look.
    seen: Stamps,
    replaced: Stamps,
    refused: Vec<PathBuf>,
    next_look: Option<Instant>,
}

/// A class's name is made of identifiers, so `.git` and the like are passed over.
fn may_hold_classes(entry: &walkdir::DirEntry) -> bool {
    entry.depth() == 0
        || !entry.file_type().is_dir()
        || !entry.file_name().to_string_lossy().contains(['.', '-'])
}

impl ChangedClasses {
    pub async fn of(session: &Session) -> Result<Self> {
        let paths = session.connection().send(virtual_machine::ClassPaths {}).await?;
        let entries = paths.class_path.iter().map(|entry| Path::new(&paths.base_dir).join(entry));
        Ok(Self {
            folders: entries.filter(|entry| entry.is_dir()).collect(),
            start: Some(SystemTime::now()),
            next_look: Some(Instant::now() + PERIOD),
            ..Self::default()
        })
    }

    /// The files that have changed since they were last given.
    pub fn take(&mut self) -> Vec<PathBuf> {
        let began = Instant::now();
        if self.next_look.is_none_or(|due| began < due) {
            return Vec::new();
        }
        let found = self.look();
        self.next_look = Some(Instant::now() + PERIOD.max(WAIT_PER_SCAN * began.elapsed()));
        if found != self.seen {
            self.seen = found;
            return Vec::new();
        }
        let replaced = std::mem::replace(&mut self.replaced, found);
        let changed = self.seen.iter().filter(|(path, stamp)| replaced.get(*path) != Some(stamp));
        let mut changed: BTreeSet<_> = changed.map(|(path, _)| path.clone()).collect();
        if !changed.is_empty() {
            changed.extend(self.refused.drain(..).filter(|path| self.seen.contains_key(path)));
        }
        changed.into_iter().collect()
    }

    /// They are given again with the next change, which may depend on them.
    pub fn put_back(&mut self, files: &[PathBuf]) {
        self.refused = files.into();
    }

    fn look(&self) -> Stamps {
        let walk =
            |folder| WalkDir::new(folder).into_iter().filter_entry(may_hold_classes).flatten();
        let files = self
            .folders
            .iter()
            .flat_map(walk)
            .filter(|entry| entry.path().extension() == Some("class".as_ref()));
        let stamp = |entry: walkdir::DirEntry| {
            let modified = entry.metadata().ok().and_then(|found| found.modified().ok());
            (entry.into_path(), modified)
        };
        files.map(stamp).filter(|(_, modified)| *modified > self.start).collect()
    }
}
