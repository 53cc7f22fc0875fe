//! The types in a frame's slots. A long or a double is always followed by `Half`.

use super::types::Type;

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Those past the end are `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// Whether a constructor has yet to call another.
    pub is_this_uninitialised: bool,
}

pub(super) fn append(slots: &mut Vec<Type>, value: Type) {
    slots.push(value);
    if value.is_wide() {
        slots.push(Type::Half);
    }
}

impl Frame {
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    pub fn set_local(&mut self, index: usize, value: Type) {
        let end = index + 1 + usize::from(value.is_wide());
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Type::Top;
        }
        self.locals[end - 1] = Type::Half;
        self.locals[index] = value;
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        for slot in self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old) {
            *slot = new;
        }
    }

    /// Becomes a copy of `other`, without allocating anew.
    pub fn assign(&mut self, other: &Frame) {
        self.locals.clone_from(&other.locals);
        self.stack.clone_from(&other.stack);
        self.is_this_uninitialised = other.is_this_uninitialised;
    }
}
