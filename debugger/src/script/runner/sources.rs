//! Finding a class's source file, and reading lines from it.

use std::path::{Path, PathBuf};

use fathom_protocol::commands::virtual_machine;

use super::failure::{Done, Failure};
use super::state::Runner;
use crate::Place;
use crate::script::report::{Position, Report, SourceFile, SourceLine};

const USUAL_SOURCE_FOLDERS: [&str; 4] = [".", "src", "src/main/java", "src/test/java"];

/// How many lines are shown on each side of the current one.
const AROUND_STOP: u32 = 2;
const AROUND_LIST: u32 = 7;

impl Runner {
    pub(super) async fn position(&mut self, place: Option<Place>) -> Done<Position> {
        let Some(place) = place else { return Ok(Position::default()) };
        let source = self.source_file(&place).await?;
        Ok(Position { source, ..place.into() })
    }

    pub(super) async fn list(&mut self) -> Done<Report> {
        self.require_stop()?;
        let place = self.session.frame_place(self.frame).await?;
        match self.source(&place, AROUND_LIST).await? {
            lines if !lines.is_empty() => {
                Ok(Report::Source { lines, source: self.source_file(&place).await? })
            }
            _ if place.line.is_none() => Err(Failure::new(format!("{place} has no line table"))),
            _ => Err(Failure::new(format!("cannot find the source of {place}; use --source-path"))),
        }
    }

    pub(super) async fn excerpt(&mut self, place: Option<&Place>) -> Done<Vec<SourceLine>> {
        let Some(place) = place else { return Ok(Vec::new()) };
        self.source(place, if self.options.is_interactive { AROUND_STOP } else { 0 }).await
    }

    async fn source(&mut self, place: &Place, around: u32) -> Done<Vec<SourceLine>> {
        let Some((current, path)) = place.line.zip(self.source_file(place).await?.path) else {
            return Ok(Vec::new());
        };
        let text = read(Path::new(&path));
        let near = (1..).zip(text.lines()).filter(|(line, _)| current.abs_diff(*line) <= around);
        Ok(near
            .map(|(line, text)| SourceLine { line, text: text.into(), current: line == current })
            .collect())
    }

    async fn source_file(&mut self, place: &Place) -> Done<SourceFile> {
        let class = place.location.class;
        if let Some(known) = self.sources.get(&class) {
            return Ok(known.clone());
        }
        // The name comes from a class file, and must not lead out of the folders.
        let Some(name) = self.session.source_file(class).await?.filter(|name| !name.contains('/'))
        else {
            return Ok(SourceFile::default());
        };
        let package = place.class.rsplit_once('.').map_or("", |(package, _)| package);
        let file = Path::new(&package.replace('.', "/")).join(&name);
        let paths = self.session.connection().send(virtual_machine::ClassPaths {}).await?;
        let mut folders = self.options.source_path.clone();
        folders.extend(paths.class_path.iter().map(|entry| Path::new(&paths.base_dir).join(entry)));
        folders.extend(USUAL_SOURCE_FOLDERS.map(PathBuf::from));

        // A file outside its package's folder may be that of another class of the same name.
        let declaration = format!("package {package}");
        let found = folders.iter().find_map(|folder| {
            let beside = Some(folder.join(&name)).filter(|path| read(path).contains(&declaration));
            Some(folder.join(&file)).filter(|path| path.is_file()).or(beside)
        });
        let path = found.and_then(|path| std::path::absolute(path).ok());
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let source = SourceFile { file: Some(text(file)), path: path.map(text) };
        Ok(self.sources.entry(class).or_insert(source).clone())
    }
}

fn read(path: &Path) -> String {
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).into_owned()
}
