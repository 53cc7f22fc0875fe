//! Replaces the classes whose files have changed.

use super::state::Adapter;

impl Adapter {
    pub async fn replace_changed_classes(&mut self) {
        let _ = self.changed_classes.take();
    }
}
