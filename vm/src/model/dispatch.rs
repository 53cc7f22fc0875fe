//! The tables through which virtual and interface calls find their targets (JVMS 5.4.5).
//!
//! The virtual table has slots only for methods that classes declare, and is built with the class.
//! Whatever resolves to an interface's method goes through that interface's table, filled in on use.
//!
//! A slot stands for one name and descriptor for good. A method that a redefinition adds gets a slot past the end of
//! every subclass's table, which leaves empty slots in the shorter ones.

#![expect(unsafe_code, reason = "metadata lives as long as the collector says")]

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::metaspace::{Arena, AtomicRef, Replaceable};
use super::{Class, Method};

type Slot = Option<&'static Method>;

pub struct Tables {
    /// The start of `virtuals`, which calls read with no further test.
    first_virtual: AtomicPtr<Slot>,
    virtuals: OnceLock<Replaceable<Box<[Slot]>>>,
    interfaces: Replaceable<Box<[InterfaceTable]>>,
    /// A cache for interface calls from compiled code, indexed by a hash of the method. Each entry is written once
    /// between changes of shape.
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

pub(crate) fn can_be_overridden(method: &Method) -> bool {
    !method.is_static() && !method.access().is_private() && !method.is_constructor()
}

/// Whether a method in a slot is more than a leftover for old code.
fn is_virtual(method: &Method) -> bool {
    can_be_overridden(method) && !method.is_retired()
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
    let slots = inherited.iter().zip(class.tables.virtuals());
    slots.filter_map(|(old, new)| old.zip(*new)).filter(|(old, new)| old != new)
}

pub(crate) fn overridden_final(class: &'static Class) -> Option<&'static Method> {
    overridden(class).map(|(old, _)| old).find(|old| old.access().is_final() && is_virtual(old))
}

/// The method with which `class` or a superclass implements an interface's. A retired one has retired implementations.
pub(crate) fn declared_by_class(class: &'static Class, wanted: &Method) -> Option<&'static Method> {
    class.superclass_chain().find_map(|class| {
        let methods = if wanted.is_retired() { class.all_methods() } else { class.methods() };
        methods.iter().find(|it| it.is(wanted.name(), wanted.descriptor()) && can_be_overridden(it))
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

fn interface_tables(interfaces: &[&'static Class]) -> Box<[InterfaceTable]> {
    let empty = |&interface| InterfaceTable { interface, selected: OnceLock::new() };
    interfaces.iter().map(empty).collect()
}

fn no_selection() -> *mut Selection {
    std::ptr::from_ref(&NO_SELECTION).cast_mut()
}

/// What a class starts its virtual table from: its superclass's, and the slots of its own in its `former` table.
fn inherited_slots(class: &'static Class, former: &[Slot]) -> Vec<Slot> {
    let inherited = class.superclass().map_or(&[][..], |parent| parent.tables.virtuals());
    let mut table = inherited.to_vec();
    table.resize(inherited.len().max(former.len()), None);
    for (slot, &former) in table.iter_mut().zip(former) {
        let Some(former) = former else { continue };
        match slot {
            // The method may have moved to a superclass, where it has another slot.
            None => {
                let is_successor =
                    |method: &&Method| is_virtual(method) && overrides(former, method);
                *slot = inherited.iter().flatten().copied().find(is_successor).or(Some(former));
            }
            Some(method) if !is_virtual(method) && former.class() == class => *slot = Some(former),
            Some(_) => {}
        }
    }
    table
}

/// Completes a virtual table with the methods that the class declares. New slots start at `first_free` or later.
fn enter_methods(
    class: &'static Class,
    mut table: Vec<Slot>,
    first_free: impl FnOnce() -> usize,
) -> Box<[Slot]> {
    let known = table.len();
    let mut first_free = Some(first_free);
    let is_package_private =
        |method: &Method| !method.access().is_public() && !method.access().is_protected();
    for method in class.methods().iter().filter(|it| !class.is_interface() && can_be_overridden(it))
    {
        let mut own_slot = None;
        for (slot, entry) in table[..known].iter_mut().enumerate() {
            let Some(inherited) = entry.filter(|it| overrides(method, it)) else { continue };
            // A method that widens package access gets a slot of its own as well.
            if !is_package_private(inherited) || is_package_private(method) {
                own_slot = Some(slot);
            }
            *entry = Some(method);
        }
        let slot = own_slot.unwrap_or_else(|| {
            let least = first_free.take().map_or(0, |first_free| first_free());
            table.resize(table.len().max(least), None);
            table.push(Some(method));
            table.len() - 1
        });
        method.table_slot.store(slot as u32, Ordering::Relaxed);
    }
    table.into()
}

impl Tables {
    pub(super) fn new(interfaces: &[&'static Class]) -> Self {
        Self {
            first_virtual: AtomicPtr::default(),
            virtuals: OnceLock::new(),
            interfaces: interface_tables(interfaces).into(),
            selections: std::array::from_fn(|_| AtomicPtr::new(no_selection())),
            arena: Arena::default(),
        }
    }

    pub(crate) fn virtuals(&self) -> &[Slot] {
        self.virtuals.get().map_or(&[], |table| table.get())
    }

    pub(crate) fn build(&self, class: &'static Class) {
        self.virtuals
            .get_or_init(|| enter_methods(class, inherited_slots(class, &[]), || 0).into());
        self.first_virtual.store(self.virtuals().as_ptr().cast_mut(), Ordering::Release);
    }

    /// Follows a change to the shape of the class or a supertype, with the world stopped. The superclass has done so
    /// already. `longest` gives the length of the longest table among the subclasses.
    pub(crate) fn rebuild(&self, class: &'static Class, longest: impl FnOnce() -> usize) {
        let table = enter_methods(class, inherited_slots(class, self.virtuals()), longest);
        if *table != *self.virtuals() {
            self.virtuals.get().expect("it has been built").replace(&self.arena, table);
            self.first_virtual.store(self.virtuals().as_ptr().cast_mut(), Ordering::Release);
        }
        self.interfaces.replace(&self.arena, interface_tables(class.all_interfaces()));
        self.selections.iter().for_each(|entry| entry.store(no_selection(), Ordering::Release));
    }

    /// # Safety
    /// The slot is that of a method of this class or a superclass.
    #[inline(always)]
    pub unsafe fn virtual_method(&self, slot: u32) -> &'static Method {
        // SAFETY: a subclass's table is filled wherever its superclass's is.
        unsafe {
            (*self.first_virtual.load(Ordering::Relaxed).add(slot as usize)).unwrap_unchecked()
        }
    }

    /// The implementation of an interface's method, if `loading::select` has found it before.
    #[inline(always)]
    pub fn interface_method(&self, resolved: &Method) -> Option<&'static Method> {
        let table =
            self.interfaces.get().iter().find(|table| table.interface == resolved.class())?;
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
            self.interfaces.get().iter().find(|table| table.interface == resolved.class())
        {
            let entries = table.selected.get_or_init(|| {
                table.interface.all_methods().iter().map(|_| AtomicRef::default()).collect()
            });
            entries[resolved.index()].set(Some(selected));
        }
    }
}
