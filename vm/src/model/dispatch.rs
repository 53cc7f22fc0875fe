//! The tables through which virtual and interface calls find their targets (JVMS 5.4.5).
//!
//! The virtual table has slots only for methods that classes declare, and is built with the class.
//! Whatever resolves to an interface's method goes through that interface's table, filled in on use.

#![expect(unsafe_code, reason = "metadata lives as long as the collector says")]

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::metaspace::{Arena, AtomicRef};
use super::{Class, Method};

pub struct Tables {
    /// The start of `virtuals`, which calls read with no further test.
    first_virtual: AtomicPtr<&'static Method>,
    virtuals: OnceLock<Box<[&'static Method]>>,
    interfaces: Box<[InterfaceTable]>,
    /// A cache for interface calls from compiled code, indexed by a hash of the method. Each entry is written once.
    selections: [AtomicPtr<Selection>; SELECTIONS],
    arena: Arena,
}

const SELECTIONS: usize = 16;

/// An interface's method, and the one that some class runs for it.
pub struct Selection {
    resolved: Option<&'static Method>,
    selected: Option<&'static Method>,
}

static NO_SELECTION: Selection = Selection { resolved: None, selected: None };

impl Selection {
    pub const RESOLVED: usize = offset_of!(Self, resolved);
    pub const SELECTED: usize = offset_of!(Self, selected);

    fn index(resolved: &Method) -> usize {
        (resolved.class().id().0 as usize * 5 + resolved.index()) % SELECTIONS
    }
}

impl Class {
    pub(crate) const VIRTUAL_TABLE: usize = offset_of!(Self, tables.first_virtual);

    pub(crate) fn selection_offset(resolved: &Method) -> usize {
        offset_of!(Self, tables.selections) + Selection::index(resolved) * size_of::<usize>()
    }
}

struct InterfaceTable {
    interface: &'static Class,
    /// By the index of the interface's method. Null until selected.
    selected: OnceLock<Box<[AtomicRef<Method>]>>,
}

/// How a call to a resolved method finds its target.
#[derive(Clone, Copy)]
pub enum Dispatch {
    Direct,
    Virtual(u32),
    Interface,
}

impl Method {
    pub(crate) fn dispatch(&self) -> Dispatch {
        match self.table_slot.load(Ordering::Relaxed) {
            _ if !can_be_overridden(self)
                || self.access().is_final()
                || self.class().access().is_final() =>
            {
                Dispatch::Direct
            }
            u32::MAX => Dispatch::Interface,
            slot => Dispatch::Virtual(slot),
        }
    }
}

fn can_be_overridden(method: &Method) -> bool {
    !method.is_static() && !method.access().is_private() && !method.is_constructor()
}

fn overrides(method: &Method, inherited: &Method) -> bool {
    let is_visible = inherited.access().is_public() || inherited.access().is_protected();
    inherited.is(method.name(), method.descriptor())
        && (is_visible || method.class().is_in_package_of(inherited.class()))
}

/// Each inherited method that `class` overrides, with the method that does.
pub(crate) fn overridden(
    class: &'static Class,
) -> impl Iterator<Item = (&'static Method, &'static Method)> {
    let inherited = class.superclass().map_or(&[][..], |parent| parent.tables.virtuals());
    inherited
        .iter()
        .copied()
        .zip(class.tables.virtuals().iter().copied())
        .filter(|(old, new)| old != new)
}

pub(crate) fn overridden_final(class: &'static Class) -> Option<&'static Method> {
    overridden(class).map(|(old, _)| old).find(|old| old.access().is_final())
}

/// The method with which `class` or a superclass implements an interface's.
pub(crate) fn declared_by_class(class: &'static Class, wanted: &Method) -> Option<&'static Method> {
    class.superclass_chain().find_map(|class| {
        class
            .declared_method(wanted.name(), wanted.descriptor())
            .filter(|method| can_be_overridden(method))
    })
}

/// A call whose receiver must implement an interface, which verification does not ensure.
pub struct GuardedCall {
    pub interface: &'static Class,
    pub method: &'static Method,
    /// Where the receiver's class has its override, unless the method is called as it is.
    pub slot: Option<TableSlot>,
}

#[derive(Clone, Copy)]
pub enum TableSlot {
    Virtual(u32),
    /// In the table of the interface that declares the method.
    Interface,
}

impl Tables {
    pub(super) fn new(interfaces: &[&'static Class]) -> Self {
        let interfaces = interfaces
            .iter()
            .map(|&interface| InterfaceTable { interface, selected: OnceLock::new() });
        Self {
            first_virtual: AtomicPtr::default(),
            virtuals: OnceLock::new(),
            interfaces: interfaces.collect(),
            selections: std::array::from_fn(|_| {
                AtomicPtr::new(std::ptr::from_ref(&NO_SELECTION).cast_mut())
            }),
            arena: Arena::default(),
        }
    }

    pub(crate) fn virtuals(&self) -> &[&'static Method] {
        self.virtuals.get().map_or(&[], |table| table)
    }

    pub(crate) fn build(&self, class: &'static Class) {
        let mut table =
            class.superclass().map_or(Vec::new(), |parent| parent.tables.virtuals().to_vec());
        let inherited = table.len();
        for method in class
            .methods()
            .iter()
            .filter(|method| !class.is_interface() && can_be_overridden(method))
        {
            let is_package_private =
                |method: &Method| !method.access().is_public() && !method.access().is_protected();
            let mut own_slot = None;
            for (slot, entry) in table[..inherited]
                .iter_mut()
                .enumerate()
                .filter(|(_, entry)| overrides(method, entry))
            {
                // A method that widens package access gets a slot of its own as well.
                if !is_package_private(entry) || is_package_private(method) {
                    own_slot = Some(slot);
                }
                *entry = method;
            }
            let slot = own_slot.unwrap_or_else(|| {
                table.push(method);
                table.len() - 1
            });
            method.table_slot.store(slot as u32, Ordering::Relaxed);
        }
        let table = self.virtuals.get_or_init(|| table.into());
        self.first_virtual.store(table.as_ptr().cast_mut(), Ordering::Release);
    }

    /// # Safety
    /// The slot is that of a method of this class or a superclass.
    #[inline(always)]
    pub unsafe fn virtual_method(&self, slot: u32) -> &'static Method {
        // SAFETY: a subclass's table is at least as long as its superclass's.
        unsafe { *self.first_virtual.load(Ordering::Relaxed).add(slot as usize) }
    }

    /// The implementation of an interface's method, if `loading::select` has found it before.
    #[inline(always)]
    pub fn interface_method(&self, resolved: &Method) -> Option<&'static Method> {
        let table = self.interfaces.iter().find(|table| table.interface == resolved.class())?;
        table.selected.get()?.get(resolved.index())?.get()
    }

    /// Like [`Tables::interface_method`], and makes the answer quick to find for compiled code.
    pub fn cache_selection(&self, resolved: &'static Method) -> Option<&'static Method> {
        let selected = self.interface_method(resolved)?;
        let cache = &self.selections[Selection::index(resolved)];
        if std::ptr::eq(cache.load(Ordering::Relaxed), &NO_SELECTION) {
            let selection = Selection { resolved: Some(resolved), selected: Some(selected) };
            cache.store(
                std::ptr::from_ref(self.arena.keep(selection)).cast_mut(),
                Ordering::Release,
            );
        }
        Some(selected)
    }

    pub(crate) fn remember(&self, resolved: &Method, selected: &'static Method) {
        if let Some(table) =
            self.interfaces.iter().find(|table| table.interface == resolved.class())
        {
            let entries = table.selected.get_or_init(|| {
                table.interface.methods().iter().map(|_| AtomicRef::default()).collect()
            });
            entries[resolved.index()].set(Some(selected));
        }
    }
}
