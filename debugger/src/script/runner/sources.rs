//! Source files and their lines, in reports.

use super::failure::{Done, Failure};
use super::state::Runner;
use crate::Place;
use crate::script::report::{Position, Report, SourceFile, SourceLine};
use crate::sources::{Home, Source};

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
        let source = self.sources.of(&mut self.session, place).await?;
        let Some((current, source)) = place.line.zip(source) else { return Ok(Vec::new()) };
        let text = self.sources.text(&source.home);
        let near = (1..).zip(text.lines()).filter(|(line, _)| current.abs_diff(*line) <= around);
        Ok(near
            .map(|(line, text)| SourceLine { line, text: text.into(), current: line == current })
            .collect())
    }

    async fn source_file(&mut self, place: &Place) -> Done<SourceFile> {
        let Some(Source { file, home }) = self.sources.of(&mut self.session, place).await? else {
            return Ok(SourceFile::default());
        };
        let path = match home {
            Home::File(path) => Some(path.to_string_lossy().into_owned()),
            Home::Archive { .. } | Home::Unknown => None,
        };
        let own = &self.session.origin(place.location.class).await?.file;
        let is_foreign = file.rsplit('/').next() != own.as_deref();
        Ok(SourceFile { file: Some(file), path, is_foreign })
    }
}
