//! Choosing the method that a virtual or interface call runs (JVMS 5.4.5 and 5.4.6).
//!
//! The virtual table has slots only for methods that classes declare, and is built with the class.
//! Whatever resolves to an interface's method goes through that interface's table, filled in on use.

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::class::method_text;
use super::metaspace::Arena;
use super::{Class, Method, access, resolve};
use crate::runtime::{Exception, Result};
use crate::threads::Thread;

pub struct Tables {
    /// The start of `virtuals`, which calls read with no further test.
    first_virtual: AtomicPtr<&'static Method>,
    virtuals: OnceLock<Box<[&'static Method]>>,
    interfaces: Box<[InterfaceTable]>,
    /// What compiled code looks in first, by a hash of the interface's method. Each is filled once.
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
    selected: OnceLock<Box<[AtomicPtr<Method>]>>,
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
        && (is_visible || access::is_same_package(method.class(), inherited.class()))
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

pub(super) fn overridden_final(class: &'static Class) -> Option<&'static Method> {
    overridden(class).map(|(old, _)| old).find(|old| old.access().is_final())
}

/// The method with which `class` or a superclass implements an interface's.
pub(super) fn declared_by_class(class: &'static Class, wanted: &Method) -> Option<&'static Method> {
    class.lineage().find_map(|class| {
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

    fn virtuals(&self) -> &[&'static Method] {
        self.virtuals.get().map_or(&[], |table| table)
    }

    pub(super) fn build(&self, class: &'static Class) {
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

    /// The target for an interface's method, if [`select`] has found it before.
    #[inline(always)]
    pub fn interface_method(&self, resolved: &Method) -> Option<&'static Method> {
        let table = self.interfaces.iter().find(|table| table.interface == resolved.class())?;
        // SAFETY: an entry is null or a method of this class or a supertype.
        unsafe { table.selected.get()?.get(resolved.index())?.load(Ordering::Relaxed).as_ref() }
    }

    /// Like [`Tables::interface_method`], and makes the answer quick to find for compiled code.
    pub fn cache_selection(&self, resolved: &'static Method) -> Option<&'static Method> {
        let (selected, cache) =
            (self.interface_method(resolved)?, &self.selections[Selection::index(resolved)]);
        if std::ptr::eq(cache.load(Ordering::Relaxed), &NO_SELECTION) {
            let selection = Selection { resolved: Some(resolved), selected: Some(selected) };
            cache.store(
                std::ptr::from_ref(self.arena.keep(selection)).cast_mut(),
                Ordering::Release,
            );
        }
        Some(selected)
    }

    fn remember(&self, resolved: &Method, selected: &'static Method) {
        if let Some(table) =
            self.interfaces.iter().find(|table| table.interface == resolved.class())
        {
            let entries = table.selected.get_or_init(|| {
                table.interface.methods().iter().map(|_| AtomicPtr::default()).collect()
            });
            entries[resolved.index()]
                .store(std::ptr::from_ref(selected).cast_mut(), Ordering::Relaxed);
        }
    }
}

/// The method that a call of `resolved` runs on an instance of `receiver`.
pub fn select(
    thread: &mut Thread,
    receiver: &'static Class,
    resolved: &'static Method,
) -> Result<&'static Method> {
    if !receiver.is_subtype_of(resolved.class()) {
        return Err(does_not_implement(thread, receiver, resolved.class()));
    }
    let selected = match resolved.dispatch() {
        Dispatch::Direct => resolved,
        Dispatch::Virtual(slot) => receiver.tables.virtuals()[slot as usize],
        Dispatch::Interface => match receiver.tables.interface_method(resolved) {
            Some(known) => known,
            None => select_for_interface(thread, receiver, resolved)?,
        },
    };
    if selected.access().is_abstract() {
        return Err(
            thread.throw(Exception::AbstractMethod, unimplemented(receiver, resolved, selected))
        );
    }
    Ok(selected)
}

pub fn does_not_implement(
    thread: &mut Thread,
    receiver: &Class,
    interface: &Class,
) -> crate::runtime::Thrown {
    thread.throw(Exception::IncompatibleClassChange, not_implemented_text(receiver, interface))
}

pub fn not_implemented_text(receiver: &Class, interface: &Class) -> String {
    let (receiver, interface) = (receiver.java_name(), interface.java_name());
    format!("Class {receiver} does not implement the requested interface {interface}")
}

fn select_for_interface(
    thread: &mut Thread,
    receiver: &'static Class,
    resolved: &'static Method,
) -> Result<&'static Method> {
    let (name, descriptor) = (resolved.name(), resolved.descriptor());
    let selected = match declared_by_class(receiver, resolved) {
        Some(method) if !method.access().is_public() => {
            let message = format!("'{}'", method_text(Some(receiver), name, descriptor));
            return Err(thread.throw(Exception::IllegalAccess, message));
        }
        Some(method) => method,
        None => default_method(thread, receiver, name, descriptor)?.unwrap_or(resolved),
    };
    if !selected.access().is_abstract() {
        receiver.tables.remember(resolved, selected);
    }
    Ok(selected)
}

/// The one maximally specific superinterface method that has a body, else an abstract one.
pub(super) fn default_method(
    thread: &mut Thread,
    class: &'static Class,
    name: &str,
    descriptor: &str,
) -> Result<Option<&'static Method>> {
    let candidates = resolve::maximally_specific(class, name, descriptor);
    let defaults: Vec<_> =
        candidates.iter().filter(|method| !method.access().is_abstract()).collect();
    if defaults.len() > 1 {
        let names: Vec<_> =
            defaults.iter().map(|method| format!("{}.{name}", method.class().name())).collect();
        let message = format!("Conflicting default methods: {}", names.join(" "));
        return Err(thread.throw(Exception::IncompatibleClassChange, message));
    }
    Ok(defaults.first().copied().or(candidates.first()).copied())
}

fn unimplemented(receiver: &Class, resolved: &Method, selected: &Method) -> String {
    let text = method_text(None, resolved.name(), resolved.descriptor());
    let abstractness = if resolved.access().is_abstract() { "abstract " } else { "" };
    let (kind, owner) = (access::kind_of_class(resolved.class()), resolved.class().java_name());
    let selection = if selected == resolved {
        String::new()
    } else {
        format!(" Selected method is 'abstract {selected}'.")
    };
    format!(
        "Receiver class {} does not define or inherit an implementation of the resolved method '{abstractness}{text}' of {kind} {owner}.{selection}",
        receiver.java_name()
    )
}
