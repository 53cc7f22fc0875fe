//! Per-thread state that belongs to a higher layer, and whose type this layer therefore cannot name.

use std::any::Any;
use std::cell::OnceCell;

use crate::stack::Relocation;

pub trait Attached: Any {
    /// The thread's frames have moved, so any `FrameKey` must follow.
    fn relocate(&self, _: Relocation) {}
}

/// A slot for one such value. It is filled at first use, since most threads need none.
#[derive(Default)]
pub struct Attachment(OnceCell<Box<dyn Attached>>);

impl Attachment {
    #[inline]
    pub fn get<T: Attached + Default>(&self) -> &T {
        let value: &dyn Any = &**self.0.get_or_init(|| Box::new(T::default()));
        value.downcast_ref().expect("an attachment is always read as one type")
    }

    pub(super) fn relocate(&self, relocation: Relocation) {
        if let Some(value) = self.0.get() {
            value.relocate(relocation);
        }
    }
}
