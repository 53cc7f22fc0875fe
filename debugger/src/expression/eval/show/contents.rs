//! The elements or entries that have been read from a collection.

use fathom_protocol::Value;

/// The most nodes that are skipped on the way to the elements that are shown.
pub(super) const MAX_SKIPPED: usize = 10_000;

/// The most wrappers or back links that are followed.
pub(super) const MAX_WRAPPERS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Item {
    Element(Value),
    Entry(Value, Value),
}

#[derive(Default)]
pub(super) struct Contents {
    /// If the size is unknown, one extra item is read to show whether more follow.
    pub items: Vec<Item>,
    pub size: Option<usize>,
}

impl Contents {
    pub(super) fn of(elements: impl IntoIterator<Item = Value>, size: Option<usize>) -> Self {
        Self { items: elements.into_iter().map(Item::Element).collect(), size }
    }

    pub(super) fn all(items: Vec<Item>) -> Self {
        Self { size: Some(items.len()), items }
    }

    pub(super) fn seen_as(mut self, view: View) -> Self {
        for item in &mut self.items {
            *item = match (*item, view) {
                (Item::Entry(key, _), View::Keys) => Item::Element(key),
                (Item::Entry(_, value), View::Values) => Item::Element(value),
                (item, _) => item,
            };
        }
        self
    }
}

#[derive(Clone, Copy)]
pub(super) enum View {
    Whole,
    Keys,
    Values,
}
