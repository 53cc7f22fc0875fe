//! Redefines the classes whose files have changed.

use std::path::PathBuf;
use std::{fs, io};

use dapts::{InvalidatedAreas, InvalidatedEvent, event};
use tempfile::TempDir;

use super::state::Adapter;
use crate::Error;

/// Copies the files to a temporary folder, so that a running build cannot alter them and no unchanged file is sent.
fn snapshot(files: &[PathBuf]) -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (number, file) in
        files.iter().enumerate().filter(|(_, file)| !file.ends_with("module-info.class"))
    {
        fs::copy(file, folder.path().join(format!("{number}.class")))?;
    }
    Ok(folder)
}

impl Adapter {
    pub async fn replace_changed_classes(&mut self) {
        let Some(runner) = &mut self.runner else { return };
        let files = self.changed_classes.take();
        if files.is_empty() {
            return;
        }
        let replaced = match snapshot(&files) {
            Ok(folder) => runner.session.redefine_path(folder.path()).await,
            Err(error) => Err(Error::Redefinition(error.to_string())),
        };
        runner.evaluator.forget_classes();
        match replaced {
            Ok(changes) if !changes.classes.is_empty() => self.editor.say(changes),
            // None of the classes is loaded, or they are as they were.
            Ok(_) | Err(Error::NotFound(_)) => return,
            Err(error) => {
                self.changed_classes.put_back(&files);
                return self
                    .editor
                    .alert(format_args!("The changed classes were not replaced: {error}"));
            }
        }
        if self.editor.abilities.borrow().supports_invalidated_event == Some(true) {
            let areas = Some(vec![InvalidatedAreas::Stacks, InvalidatedAreas::Variables]);
            self.editor
                .event::<event::Invalidated>(InvalidatedEvent { areas, ..Default::default() });
        }
    }
}
