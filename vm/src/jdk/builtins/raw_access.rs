//! `Unsafe`'s loads, stores and exchanges, on which reflection and `VarHandle` also rest.
//!
//! Its callers vouch for every address. An access that falls on a watched field is reported to tools.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::sync::atomic::{AtomicI32, AtomicI64, Ordering, fence};

use fathom_classfile::Kind;

use crate::heap::{Handle, Obj, Value};
use crate::instrument::raise;
use crate::interpreter::{Arguments, Builtin};
use crate::model::Field;
use crate::model::layout;
use crate::platform::copy::Chunk;
use crate::platform::guard::{Faults, guarded};
use crate::replay;
use crate::replay::Mode;
use crate::replay::hunt::{self, Access, Subject, Use};
use crate::runtime::block_copy::Block;
use crate::runtime::off_heap;
use crate::threads::Thrown;
use crate::threads::{Exception, Request, Result, Thread};

pub fn find(name: &str) -> Option<Builtin> {
    macro_rules! accessors {
        ($($kind:ident),*) => {
            match name {
                $(
                    concat!("get", stringify!($kind)) => |thread, arguments| get(thread, arguments, Kind::$kind),
                    concat!("get", stringify!($kind), "Volatile") => |thread, arguments| {
                        get(thread, arguments, Kind::$kind).inspect(|_| fence(Ordering::Acquire))
                    },
                    concat!("put", stringify!($kind)) => |thread, arguments| put(thread, arguments, Kind::$kind),
                    concat!("put", stringify!($kind), "Volatile") => |thread, arguments| {
                        fence(Ordering::Release);
                        put(thread, arguments, Kind::$kind).inspect(|_| fence(Ordering::SeqCst))
                    },
                )*
                _ => return find_atomic(name),
            }
        };
    }
    Some(accessors!(Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference))
}

fn find_atomic(name: &str) -> Option<Builtin> {
    Some(match name {
        "compareAndSetInt" => |thread, arguments| compare_and_set(thread, arguments, Kind::Int),
        "compareAndSetLong" => |thread, arguments| compare_and_set(thread, arguments, Kind::Long),
        "compareAndSetReference" => {
            |thread, arguments| compare_and_set(thread, arguments, Kind::Reference)
        }
        "compareAndExchangeInt" => {
            |thread, arguments| compare_and_exchange(thread, arguments, Kind::Int)
        }
        "compareAndExchangeLong" => {
            |thread, arguments| compare_and_exchange(thread, arguments, Kind::Long)
        }
        "compareAndExchangeReference" => {
            |thread, arguments| compare_and_exchange(thread, arguments, Kind::Reference)
        }
        "loadFence" => |_, _| order(Ordering::Acquire),
        "storeFence" => |_, _| order(Ordering::Release),
        "fullFence" => |_, _| order(Ordering::SeqCst),
        _ => return None,
    })
}

fn order(ordering: Ordering) -> Result<Value> {
    fence(ordering);
    Ok(Value::Void)
}

/// The one way in which the interpreter touches memory outside the heap for Java code.
///
/// The access may fall past the end of a mapped file that has been truncated, which must throw.
#[inline]
pub fn access_off_heap<R>(thread: &mut Thread, access: impl Fn(&Thread) -> R) -> Result<R> {
    // SAFETY: accesses only move bytes.
    unsafe { guarded(Faults::MissingPage, || access(thread)) }.ok_or_else(|| throw_fault(thread))
}

#[cold]
pub fn throw_fault(thread: &mut Thread) -> Thrown {
    thread.throw(Exception::Internal, "a fault occurred in an unsafe memory access operation")
}

/// An offset in an object, or with no object an address outside the heap.
#[derive(Clone, Copy)]
pub struct Site {
    base: Option<Handle>,
    offset: usize,
}

impl Site {
    #[inline(always)]
    pub fn next(arguments: &mut Arguments) -> Self {
        Self { base: arguments.object(), offset: arguments.long() as usize }
    }

    /// The first site among the arguments, which must be in the heap if it is to hold a reference.
    #[inline(always)]
    fn first(thread: &mut Thread, arguments: &mut Arguments, kind: Kind) -> Result<Self> {
        arguments.skip();
        match Self::next(arguments) {
            Self { base: None, .. } if kind == Kind::Reference => {
                Err(thread.throw_bare(Exception::NullPointer))
            }
            site => Ok(site),
        }
    }

    /// Good until the next safepoint.
    #[inline(always)]
    pub fn address(self, thread: &Thread) -> *mut u8 {
        Obj::address_of(self.base.map(|base| base.get(thread))).wrapping_add(self.offset) as *mut u8
    }

    /// Good until the next safepoint.
    pub fn block(self, thread: &Thread) -> Block {
        Block { start: self.address(thread), is_in_heap: self.base.is_some() }
    }

    /// The address, if it lies outside the heap and the VM records or replays.
    #[inline(always)]
    pub fn shadowed(self) -> Option<usize> {
        (self.base.is_none() && replay::vm_mode() != Mode::Live).then_some(self.offset)
    }

    /// Makes an access here. Only one outside the heap pays for a guard.
    #[inline(always)]
    fn access<R>(self, thread: &mut Thread, access: impl Fn(&Thread) -> R) -> Result<R> {
        if self.base.is_some() { Ok(access(thread)) } else { access_off_heap(thread, access) }
    }

    /// Lets a hunt preempt the thread before it uses this site in the heap.
    #[inline(always)]
    fn offer_to_hunt(self, thread: &mut Thread, usage: Use) {
        let Some(base) = self.base.filter(|_| thread.control.is_requested(Request::WATCH_ACCESSES))
        else {
            return;
        };
        hunt::before_access(thread, |thread| {
            let holder = base.get(thread);
            let class = holder.class();
            if class.is_array() {
                let index = self.offset.checked_sub(layout::ELEMENTS)? / class.element_size();
                return Some(Access::new(usage, Subject::Element(class, index), Some(holder)));
            }
            let field = Field::at_offset(holder, self.offset)?;
            Some(Access::new(
                usage,
                Subject::Field(field),
                Some(holder).filter(|_| !field.is_static()),
            ))
        });
    }

    /// The field here if a tool watches it, and its object unless it is static.
    #[inline(always)]
    fn watched_field(self, thread: &Thread) -> Option<(&'static Field, Option<Handle>)> {
        let base = self.base.filter(|_| raise::any_field_watched())?;
        let field =
            Field::at_offset(base.get(thread), self.offset).filter(|field| field.is_watched())?;
        Some((field, Some(base).filter(|_| !field.is_static())))
    }

    #[inline(always)]
    fn load(self, thread: &Thread, kind: Kind) -> Value {
        let address = self.address(thread);
        // SAFETY: the caller of `Unsafe` vouches that a value of this kind lies here.
        unsafe {
            match (kind, self.base) {
                (Kind::Reference, Some(base)) => {
                    Value::load(thread, base.get(thread), self.offset, kind)
                }
                (Kind::Long | Kind::Double, _) => {
                    Value::primitive(kind, <u64 as Chunk>::load(address))
                }
                (Kind::Int | Kind::Float, _) => {
                    Value::primitive(kind, <u32 as Chunk>::load(address).into())
                }
                (Kind::Char | Kind::Short, _) => {
                    Value::primitive(kind, <u16 as Chunk>::load(address).into())
                }
                _ => Value::primitive(kind, <u8 as Chunk>::load(address).into()),
            }
        }
    }

    #[inline(always)]
    fn store(self, thread: &Thread, value: Value) {
        let address = self.address(thread);
        let bits = value.to_bits(thread);
        // SAFETY: the caller of `Unsafe` vouches that a value of this kind lies here.
        unsafe {
            match (value.kind(), self.base) {
                (Kind::Reference, Some(base)) => value.store(thread, base.get(thread), self.offset),
                (Kind::Long | Kind::Double, _) => Chunk::store(bits, address),
                (Kind::Int | Kind::Float, _) => Chunk::store(bits as u32, address),
                (Kind::Char | Kind::Short, _) => Chunk::store(bits as u16, address),
                _ => Chunk::store(bits as u8, address),
            }
        }
    }

    /// Gives the bits that were there before, as [`Value::to_bits`] would.
    #[inline(always)]
    fn exchange(self, thread: &Thread, expected: Value, new: Value) -> u64 {
        use Ordering::SeqCst;
        let address = self.address(thread);
        let old_bits = expected.to_bits(thread);
        let new_bits = new.to_bits(thread);
        // SAFETY: the caller of `Unsafe` vouches that an aligned value of this kind lies here.
        unsafe {
            match (new.kind(), self.base) {
                (Kind::Reference, Some(base)) => {
                    let expected = Obj::at(old_bits as usize);
                    let new = Obj::at(new_bits as usize);
                    Obj::address_of(base.get(thread).compare_exchange_ref(
                        self.offset,
                        expected,
                        new,
                    )) as u64
                }
                (Kind::Long, _) => {
                    let cell = AtomicI64::from_ptr(address.cast());
                    let (Ok(witness) | Err(witness)) =
                        cell.compare_exchange(old_bits as i64, new_bits as i64, SeqCst, SeqCst);
                    witness as u64
                }
                _ => {
                    let cell = AtomicI32::from_ptr(address.cast());
                    let (Ok(witness) | Err(witness)) =
                        cell.compare_exchange(old_bits as i32, new_bits as i32, SeqCst, SeqCst);
                    witness as u64
                }
            }
        }
    }
}

#[inline(always)]
fn get(thread: &mut Thread, arguments: &mut Arguments, kind: Kind) -> Result<Value> {
    let site = Site::first(thread, arguments, kind)?;
    site.offer_to_hunt(thread, Use::Read);
    if let Some((field, object)) = site.watched_field(thread) {
        raise::field_access(thread, field, object);
    }
    if let Some(address) = site.shadowed() {
        let mut bytes = [0; size_of::<u64>()];
        // SAFETY: the caller of `Unsafe` vouches that a value of this kind lies here.
        let outcome =
            unsafe { off_heap::read(thread, address, &mut bytes[..layout::size_of_kind(kind)]) };
        outcome.map_err(|_| throw_fault(thread))?;
        return Ok(Value::primitive(kind, u64::from_le_bytes(bytes)));
    }
    site.access(thread, |thread| site.load(thread, kind))
}

#[inline(always)]
fn put(thread: &mut Thread, arguments: &mut Arguments, kind: Kind) -> Result<Value> {
    let site = Site::first(thread, arguments, kind)?;
    let value = arguments.value(kind);
    site.offer_to_hunt(thread, Use::Write);
    if let Some((field, object)) = site.watched_field(thread) {
        report_write(thread, field, object, value);
    }
    if let Some(address) = site.shadowed() {
        let bytes = value.to_bits(thread).to_le_bytes();
        // SAFETY: the caller of `Unsafe` vouches that a value of this kind lies here.
        let outcome =
            unsafe { off_heap::write(thread, address, &bytes[..layout::size_of_kind(kind)]) };
        return outcome.map(Value::from).map_err(|_| throw_fault(thread));
    }
    site.access(thread, |thread| site.store(thread, value))?;
    Ok(Value::Void)
}

/// Tools are told of the value as the field will hold it: a `float` is exchanged as an `int`.
#[cold]
fn report_write(thread: &mut Thread, field: &'static Field, object: Option<Handle>, value: Value) {
    let value = if value.kind() == field.kind() {
        value
    } else {
        Value::primitive(field.kind(), value.to_bits(thread))
    };
    raise::field_write(thread, field, object, value);
}

/// Gives the bits that were expected and those that were found.
#[inline(always)]
fn exchange(thread: &mut Thread, arguments: &mut Arguments, kind: Kind) -> Result<(u64, u64)> {
    let site = Site::first(thread, arguments, kind)?;
    let expected = arguments.value(kind);
    let new = arguments.value(kind);
    site.offer_to_hunt(thread, Use::Write);
    // A write is reported before it happens, so only if the exchange stands to succeed.
    if let Some((field, object)) = site.watched_field(thread)
        && site.load(thread, kind).to_bits(thread) == expected.to_bits(thread)
    {
        report_write(thread, field, object, new);
    }
    if let Some(address) = site.shadowed() {
        let expected = expected.to_bits(thread);
        let exchange =
            if kind == Kind::Long { off_heap::exchange::<8> } else { off_heap::exchange::<4> };
        // SAFETY: the caller of `Unsafe` vouches that an aligned value of this kind lies here.
        let found = unsafe { exchange(thread, address, expected, new.to_bits(thread)) };
        let found = found.map_err(|_| throw_fault(thread))?;
        return Ok((expected, Value::primitive(kind, found).to_bits(thread)));
    }
    site.access(thread, |thread| (expected.to_bits(thread), site.exchange(thread, expected, new)))
}

#[inline(always)]
fn compare_and_set(thread: &mut Thread, arguments: &mut Arguments, kind: Kind) -> Result<Value> {
    exchange(thread, arguments, kind).map(|(expected, found)| (expected == found).into())
}

#[inline(always)]
fn compare_and_exchange(
    thread: &mut Thread,
    arguments: &mut Arguments,
    kind: Kind,
) -> Result<Value> {
    let (_, found) = exchange(thread, arguments, kind)?;
    // SAFETY: no safepoint has passed since the reference was read.
    Ok(unsafe { Value::from_bits(thread, kind, found) })
}
