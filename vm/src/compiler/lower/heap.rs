//! Loads and stores in the heap: object headers, compressed references and the card mark.

use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value, types};
use fathom_classfile::Kind;

use super::{arithmetic, stored_type};
use crate::compiler::helpers;
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::heap;
use crate::model::{Class, Root, layout};

const COMPRESSION_SHIFT: u32 = layout::ALIGNMENT.ilog2();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryOrder {
    Plain,
    Volatile,
}

/// A field or an element.
#[derive(Clone, Copy)]
pub struct Location {
    pub kind: Kind,
    pub address: Value,
    pub offset: usize,
}

/// The current address of the object in `root`.
pub fn load_root(ir: &mut Emitter, root: &Root) -> Value {
    let slot = ir.int(WORD, root.slot() as u64);
    ir.load(WORD, Region::Immutable, slot, 0)
}

pub fn class_of(ir: &mut Emitter, object: Value) -> Value {
    ir.load_u32(Region::Immutable, object, layout::CLASS)
}

/// The `java.lang.Class` of `object`.
pub fn mirror_of(ir: &mut Emitter, object: Value) -> Value {
    let class = class_of(ir, object);
    let root = ir.load(WORD, Region::Immutable, class, Class::MIRROR);
    ir.load(WORD, Region::Immutable, root, 0)
}

pub fn array_length(ir: &mut Emitter, array: Value) -> Value {
    ir.load(types::I32, Region::Immutable, array, layout::LENGTH)
}

/// The identity hash, which is assigned on first use. That of null is zero.
pub fn identity_hash(ir: &mut Emitter, object: Value) -> Value {
    let assign = ir.cold_block();
    let done = ir.new_block();
    let non_null = ir.new_block();
    let zero = ir.int(types::I32, 0);
    ir.ins().brif(object, non_null, &[], done, &[zero.into()]);

    ir.switch_to(non_null);
    let hash = ir.load(types::I32, Region::Vm, object, layout::HASH);
    ir.ins().brif(hash, done, &[hash.into()], assign, &[]);

    ir.switch_to(assign);
    let thread = ir.thread();
    let fresh = ir.call2(helpers::identity_hash, [thread, object]);
    let fresh = ir.convert(fresh, types::I32);
    ir.jump(done, &[fresh]);
    ir.join_at(done, types::I32)
}

/// A value as the heap holds it: a reference compressed, and a small integer truncated.
pub fn encode(ir: &mut Emitter, value: Value, kind: Kind) -> Value {
    let value =
        if kind == Kind::Reference { ir.shift_right(value, COMPRESSION_SHIFT) } else { value };
    ir.convert(value, stored_type(kind))
}

/// The inverse of [`encode`].
pub fn decode(ir: &mut Emitter, stored: Value, kind: Kind) -> Value {
    if kind != Kind::Reference {
        return arithmetic::widen(ir, stored, kind);
    }
    let reference = ir.ins().uextend(WORD, stored);
    ir.shift_left(reference, COMPRESSION_SHIFT)
}

pub fn load(ir: &mut Emitter, location: Location, order: MemoryOrder) -> Value {
    let Location { kind, address, offset } = location;
    let ty = stored_type(kind);
    let stored = match order {
        MemoryOrder::Plain if kind == Kind::Reference => {
            let reference = ir.load_u32(Region::Heap, address, offset);
            return ir.shift_left(reference, COMPRESSION_SHIFT);
        }
        MemoryOrder::Plain => ir.load(ty, Region::Heap, address, offset),
        MemoryOrder::Volatile => {
            let address = ir.add(address, offset);
            let flags = ir.flags(Region::Heap);
            let bits = ir.ins().atomic_load(ty.as_int(), flags, address);
            ir.reinterpret(bits, ty)
        }
    };
    decode(ir, stored, kind)
}

/// It leaves the card mark to the caller.
pub fn store(ir: &mut Emitter, location: Location, value: Value, order: MemoryOrder) {
    let Location { kind, address, offset } = location;
    let stored = encode(ir, value, kind);
    match order {
        MemoryOrder::Plain => ir.store(Region::Heap, stored, address, offset),
        MemoryOrder::Volatile => {
            let address = ir.add(address, offset);
            let bits = ir.integer_bits(stored);
            let flags = ir.flags(Region::Heap);
            ir.ins().atomic_rmw(
                stored_type(kind).as_int(),
                flags,
                AtomicRmwOp::Xchg,
                address,
                bits,
            );
        }
    }
}

/// The write barrier, for a reference that has been stored at `address`.
pub fn mark_card(ir: &mut Emitter, address: Value) {
    let index = ir.shift_right(address, heap::CARD.ilog2());
    let table = ir.int(WORD, heap::card_bias() as u64);
    let card = ir.ins().iadd(table, index);
    let dirty = ir.int(types::I8, heap::DIRTY.into());
    ir.store(Region::Vm, dirty, card, 0);
}
