//! The accesses and fences of `Unsafe`. While any field is watched, accesses go to the real methods,
//! which report them.
//!
//! The arguments of an access are the `Unsafe`, an object or null, an offset, and then any values.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value, types};
use fathom_classfile::Kind;

use crate::code::Layout;
use crate::compiled::invalidation;
use crate::compiler::frontend::calls::Call;
use crate::compiler::frontend::graph_builder::GraphBuilder;
use crate::compiler::ir::{Region, WORD};
use crate::compiler::lower::heap::{self, Location, MemoryOrder};
use crate::compiler::lower::stored_type;
use crate::compiler::state::{Aliases, Slot};
use crate::config::config;
use crate::instrument::probes;
use crate::instrument::raise::Topic;
use crate::model::Method;
use crate::platform::guard;
use crate::runtime::off_heap;

/// The slots of the arguments.
const OBJECT: usize = 1;
const OFFSET: usize = 2;
const FIRST_VALUE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Get,
    GetVolatile,
    Put,
    PutRelease,
    PutVolatile,
    CompareAndSet,
    CompareAndExchange,
    GetAndAdd,
    GetAndSet,
}

pub fn full_fence(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    builder.state.values.invalidate(Aliases::MUTABLE);
    builder.ir.ins().fence();
    builder.finish_call(call, None);
    Some(())
}

/// A fence that needs no instruction on x86-64. It only keeps the compiler from reordering accesses.
pub fn compiler_barrier(builder: &mut GraphBuilder, call: Call, _: &Method) -> Option<()> {
    builder.state.compiler_barrier(&mut builder.ir);
    builder.finish_call(call, None);
    Some(())
}

pub fn emit(builder: &mut GraphBuilder, call: Call, method: &'static Method, operation: Operation) {
    invalidation::depend_on_watchers(Topic::Field, builder.compiled.job.body);
    if probes::are_accesses_watched() {
        return builder.call_out_of_line(call, method);
    }
    // That of the first value, or else of the result.
    let kind = method.argument_kinds().nth(3).unwrap_or(call.result);
    let access = Access { call, method, operation, kind };
    let object = builder.value(call.base + OBJECT);
    let offset = builder.value(call.base + OFFSET);
    if operation != Operation::Get {
        builder.state.values.invalidate(Aliases::MUTABLE);
    }
    let may_be_off_heap = !builder.state[call.base + OBJECT].facts.is_non_null;
    let off_heap = may_be_off_heap.then(|| {
        let block = builder.ir.new_block();
        builder.ir.branch_if_zero(object, block);
        builder.fork_edge(block, |builder| access.off_heap(builder))
    });
    let address = builder.ir.ins().iadd(object, offset);
    let result = access.on_heap(builder, address);
    builder.finish_call(call, result);
    if let Some(off_heap) = off_heap {
        builder.merge_with(off_heap);
    }
}

#[derive(Clone, Copy)]
struct Access<'s> {
    call: Call<'s>,
    method: &'static Method,
    operation: Operation,
    kind: Kind,
}

impl Access<'_> {
    /// The offset is an address. It may be in a mapped file that has been truncated, so the access goes
    /// through a function that survives the fault.
    fn off_heap(self, builder: &mut GraphBuilder) {
        let Self { call, method, operation, kind } = self;
        if kind == Kind::Reference || !matches!(operation, Operation::Get | Operation::Put) {
            builder.ir.make_block_cold();
            return builder.call_out_of_line(call, method);
        }
        let word = if config().counts_ticks {
            self.call_shadow(builder)
        } else {
            let word = self.call_accessor(builder);
            let has_faulted = builder.ir.compare_with(IntCC::Equal, word, guard::FAULTED);
            builder.deoptimise_if(call.scope, has_faulted);
            word
        };
        let result = (operation == Operation::Get).then(|| {
            let stored = builder.ir.unpack_word(word, stored_type(kind));
            Slot::of(kind, heap::decode(&mut builder.ir, stored, kind))
        });
        builder.finish_call(call, result);
    }

    /// In a recording the access goes through the shadow, as the builtin's does. Returns what a load has read.
    fn call_shadow(self, builder: &mut GraphBuilder) -> Value {
        let Call { scope, base, .. } = self.call;
        // Making the exit may store to the frames, so it must not follow the call.
        let faulted = builder.check_exit(scope);
        let thread = builder.ir.thread();
        let address = builder.value(base + OFFSET);
        let (load, store) = off_heap::for_compiled_code(stored_type(self.kind).bytes());
        if self.operation == Operation::Put {
            let value = builder.value(base + FIRST_VALUE);
            let bits = builder.ir.pack_word(value);
            let is_done = builder.ir.call3(store, [thread, address, bits]);
            builder.ir.branch_if_zero(is_done, faulted);
            return bits;
        }
        // The slot that is to take the result.
        let out = builder.ir.add(builder.state.base(), base * Layout::SLOT as usize);
        let is_done = builder.ir.call3(load, [thread, address, out]);
        builder.ir.branch_if_zero(is_done, faulted);
        builder.ir.load(WORD, Region::Frame, out, 0)
    }

    fn call_accessor(self, builder: &mut GraphBuilder) -> Value {
        type Load = extern "C" fn(usize) -> u64;
        type Store<T> = extern "C" fn(usize, T) -> u64;
        let bytes = stored_type(self.kind).bytes();
        let is_store = self.operation == Operation::Put;
        let address = builder.value(self.call.base + OFFSET);
        let value = is_store.then(|| builder.value(self.call.base + FIRST_VALUE));
        let ir = &mut builder.ir;
        let bits = value.map(|value| ir.integer_bits(value));
        let callee = ir.int(WORD, guard::accessor(bytes, is_store) as u64);
        match bits {
            None => ir.call_indirect::<Load>(callee, [address]),
            Some(bits) if bytes == 8 => ir.call_indirect::<Store<u64>>(callee, [address, bits]),
            Some(bits) => ir.call_indirect::<Store<u32>>(callee, [address, bits]),
        }
    }

    fn on_heap(self, builder: &mut GraphBuilder, address: Value) -> Option<Slot> {
        let location = Location { kind: self.kind, address, offset: 0 };
        let value_index = self.call.base + FIRST_VALUE;
        let GraphBuilder { ir, state, .. } = builder;
        match self.operation {
            Operation::Get => return Some(state.load(ir, location, MemoryOrder::Plain)),
            Operation::GetVolatile => return Some(state.load(ir, location, MemoryOrder::Volatile)),
            Operation::Put => state.store(ir, location, value_index, MemoryOrder::Plain),
            Operation::PutVolatile => state.store(ir, location, value_index, MemoryOrder::Volatile),
            // On x86-64 every store releases, so only the compiler must be kept from reordering.
            Operation::PutRelease => {
                state.compiler_barrier(ir);
                state.store(ir, location, value_index, MemoryOrder::Plain);
                state.compiler_barrier(ir);
            }
            _ => return Some(self.read_modify_write(builder, address)),
        }
        None
    }

    fn read_modify_write(self, builder: &mut GraphBuilder, address: Value) -> Slot {
        let kind = self.kind;
        let flags = builder.ir.flags(Region::Heap);
        let first = self.encoded_value(builder, 0);
        let found = match self.operation {
            Operation::GetAndAdd | Operation::GetAndSet => {
                let is_add = self.operation == Operation::GetAndAdd;
                let change = if is_add { AtomicRmwOp::Add } else { AtomicRmwOp::Xchg };
                builder.ir.ins().atomic_rmw(stored_type(kind), flags, change, address, first)
            }
            _ => {
                let new = self.encoded_value(builder, 1);
                builder.ir.ins().atomic_cas(flags, address, first, new)
            }
        };
        let ir = &mut builder.ir;
        if kind == Kind::Reference {
            heap::mark_card(ir, address);
        }
        if self.operation != Operation::CompareAndSet {
            return Slot::of(kind, heap::decode(ir, found, kind));
        }
        let is_set = ir.ins().icmp(IntCC::Equal, found, first);
        Slot::of(Kind::Int, ir.ins().uextend(types::I32, is_set))
    }

    /// The first or the second value, as the heap holds it.
    fn encoded_value(self, builder: &mut GraphBuilder, position: usize) -> Value {
        let index = self.call.base + FIRST_VALUE + position * usize::from(self.kind.slots());
        let value = builder.value(index);
        heap::encode(&mut builder.ir, value, self.kind)
    }
}
