//! Asks the VM for the [`Origin`] of classes.

use std::sync::Arc;

use fathom_classfile::SourceMap;
use fathom_protocol::ReferenceTypeId;
use fathom_protocol::commands::reference_type;

use super::origin::Origin;
use crate::{Error, Result, Session};

impl Session {
    pub(crate) async fn origin(&mut self, class: ReferenceTypeId) -> Result<Arc<Origin>> {
        self.fetch_origins([class]).await?;
        Ok(self.symbols.origins[&class].clone())
    }

    /// All the questions are sent before the first answer is awaited.
    pub(super) async fn fetch_origins(
        &mut self,
        classes: impl IntoIterator<Item = ReferenceTypeId>,
    ) -> Result<()> {
        let ask = |class| {
            let file = self.connection.send(reference_type::SourceFile { class });
            (class, file, self.connection.send(reference_type::SourceDebugExtension { class }))
        };
        let unknown = classes.into_iter().filter(|class| !self.symbols.origins.contains_key(class));
        for (class, file, map) in unknown.map(ask).collect::<Vec<_>>() {
            let file = unless_absent(file.await)?;
            let map = unless_absent(map.await)?.map(|text| SourceMap(text.into()));
            self.symbols.origins.insert(class, Origin { file, map }.into());
        }
        Ok(())
    }
}

fn unless_absent(answer: Result<String>) -> Result<Option<String>> {
    match answer {
        Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => Ok(None),
        answer => answer.map(Some),
    }
}
