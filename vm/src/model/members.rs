//! The fields and methods of a class.
//!
//! Members only accumulate. One that a redefinition removes is *retired*: the class no longer declares it, but it keeps
//! its address, its index, and its offset or its last body. So no id, handle or running code is left dangling.

use std::iter::{Chain, Copied};
use std::ops::Index;
use std::slice;

use super::metaspace::{Arena, AtomicRef};
use super::{Class, Field, Method};

/// Some fields or methods of one class, in order.
pub struct MemberList<'c, M> {
    first: &'c [M],
    rest: &'c [&'c M],
}

impl<M> Clone for MemberList<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for MemberList<'_, M> {}

impl<'c, M> MemberList<'c, M> {
    const EMPTY: Self = Self { first: &[], rest: &[] };

    /// Each member.
    #[inline]
    pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
        self.first.iter().chain(self.rest.iter().copied())
    }

    /// How many there are.
    pub fn len(self) -> usize {
        self.first.len() + self.rest.len()
    }

    /// Whether there is none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The member at this place in the list.
    #[inline]
    pub fn get(self, place: usize) -> Option<&'c M> {
        self.first.get(place).or_else(|| self.rest.get(place - self.first.len()).copied())
    }
}

impl<'c, M> IntoIterator for MemberList<'c, M> {
    type Item = &'c M;
    type IntoIter = Chain<slice::Iter<'c, M>, Copied<slice::Iter<'c, &'c M>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<M> Index<usize> for MemberList<'_, M> {
    type Output = M;

    fn index(&self, place: usize) -> &M {
        self.get(place).expect("the list has a member at this place")
    }
}

pub(crate) struct MemberTable<M: 'static> {
    /// Those of the first class file, and then the fields that the VM injects.
    original: Box<[M]>,
    /// How many of these the class file declares.
    declared: usize,
    changes: AtomicRef<Changes<M>>,
}

struct Changes<M: 'static> {
    /// By index, which goes on from the original ones.
    added: Vec<&'static M>,
    declared: Vec<&'static M>,
}

impl<M: Send + Sync> MemberTable<M> {
    pub fn new(original: Box<[M]>, declared: usize) -> Self {
        Self { original, declared, changes: AtomicRef::default() }
    }

    #[inline]
    fn declared(&self) -> MemberList<'_, M> {
        match self.changes.get() {
            None => MemberList { first: &self.original[..self.declared], rest: &[] },
            Some(changes) => MemberList { first: &[], rest: &changes.declared },
        }
    }

    #[inline]
    fn all(&self) -> MemberList<'_, M> {
        let rest = self.changes.get().map_or(&[][..], |changes| &changes.added);
        MemberList { first: &self.original, rest }
    }

    pub(super) fn has_changed(&self) -> bool {
        self.changes.get().is_some()
    }

    /// `new` are those of `declared` that the class has never had, by index.
    pub(super) fn declare(&self, arena: &Arena, declared: &[&'static M], new: &[&'static M]) {
        let earlier = self.changes.get().map_or(&[][..], |changes| &changes.added);
        let changes = Changes { added: [earlier, new].concat(), declared: declared.to_vec() };
        self.changes.set(Some(arena.keep(changes)));
    }
}

pub(crate) struct Members {
    pub fields: MemberTable<Field>,
    pub methods: MemberTable<Method>,
}

impl Class {
    /// The declared fields, in the class file's order.
    pub fn fields(&self) -> MemberList<'_, Field> {
        self.members.get().map_or(MemberList::EMPTY, |members| members.fields.declared())
    }

    /// The declared methods, in the class file's order.
    pub fn methods(&self) -> MemberList<'_, Method> {
        self.members.get().map_or(MemberList::EMPTY, |members| members.methods.declared())
    }

    /// Retired and injected fields too, by index.
    #[inline]
    pub(crate) fn all_fields(&self) -> MemberList<'_, Field> {
        self.members.get().map_or(MemberList::EMPTY, |members| members.fields.all())
    }

    /// Retired methods too, by index.
    #[inline]
    pub(crate) fn all_methods(&self) -> MemberList<'_, Method> {
        self.members.get().map_or(MemberList::EMPTY, |members| members.methods.all())
    }

    /// The field with this [index](Field::index), even if a redefinition has removed it.
    pub fn field_at(&self, index: usize) -> Option<&Field> {
        let fields = &self.members.get()?.fields;
        let is_injected = (fields.declared..fields.original.len()).contains(&index);
        fields.all().get(index).filter(|_| !is_injected)
    }

    /// The method with this [index](Method::index), even if a redefinition has removed it.
    pub fn method_at(&self, index: usize) -> Option<&Method> {
        self.all_methods().get(index)
    }

    #[inline]
    pub(crate) fn retired_methods(&self) -> impl Iterator<Item = &Method> {
        let changed = self.members.get().filter(|members| members.methods.has_changed());
        let methods = changed.map_or(MemberList::EMPTY, |members| members.methods.all());
        methods.iter().filter(|method| method.is_retired())
    }

    /// Finds a field that this class itself declares. Supertypes are not searched.
    pub fn declared_field(&self, name: &str, descriptor: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name() == name && field.descriptor() == descriptor)
    }

    /// Finds a method that this class itself declares. Supertypes are not searched.
    pub fn declared_method(&self, name: &str, descriptor: &str) -> Option<&Method> {
        self.methods().iter().find(|method| method.is(name, descriptor))
    }
}
