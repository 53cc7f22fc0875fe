//! Accesses through `Unsafe`. While any field is watched they go to the real methods, which report them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value, types};
use fathom_classfile::Kind;

use crate::classes::Method;
use crate::compiler::front::builder::{Builder, WORD};
use crate::compiler::front::calls::Call;
use crate::compiler::front::control::Next;
use crate::compiler::front::memory::stored_type;
use crate::compiler::front::state::Slot;
use crate::compiler::shortcuts;
use crate::tool::raise::Topic;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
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

#[derive(Clone, Copy)]
pub struct Access {
    operation: Operation,
    kind: Kind,
}

impl Access {
    pub fn of(method: &Method) -> Option<Self> {
        use Kind::*;
        use Operation::*;
        let all = [Byte, Char, Short, Int, Long, Float, Double, Reference];
        let (kind, (verb, order)) = all
            .into_iter()
            .find_map(|kind| Some((kind, method.name().split_once(&format!("{kind:?}"))?)))?;
        let is_atomic_word = matches!(kind, Int | Long | Reference);
        let operation = match (verb, order) {
            ("get", "" | "Unaligned") => Get,
            ("get", "Volatile") => GetVolatile,
            ("put", "" | "Unaligned") => Put,
            ("put", "Release" | "Opaque") => PutRelease,
            ("put", "Volatile") => PutVolatile,
            ("compareAndSet", "") if is_atomic_word => CompareAndSet,
            ("compareAndExchange", "") if is_atomic_word => CompareAndExchange,
            ("getAndAdd", "") if is_atomic_word => GetAndAdd,
            ("getAndSet", "") if is_atomic_word => GetAndSet,
            _ => return None,
        };
        // Other overloads take a bare address, or a byte order.
        let takes_site = method.descriptor().starts_with("(Ljava/lang/Object;J");
        (takes_site && !method.descriptor().contains("Z)")).then_some(Self { operation, kind })
    }
}

impl Builder<'_> {
    /// The arguments are the `Unsafe`, an object or null, an offset, and then any values.
    pub(super) fn raw_access(
        &mut self,
        call: Call,
        method: &'static Method,
        access: Access,
    ) -> Next {
        let counter = self.int(WORD, Topic::Field.counter_address() as u64);
        let is_watched = self.load(types::I32, self.regions.vm, counter, 0);
        let (object, offset, first) =
            (self.value(call.base + 1), self.value(call.base + 2), call.base + 4);
        let mut edges = Vec::new();
        if !self.state[call.base + 1].facts.is_non_null {
            let (is_outside, outside) = (self.is_zero(object), self.cold_block());
            self.branch_off(is_outside, outside);
            edges.push(self.aside(outside, |builder| {
                builder.access_outside_heap(call, method, access);
                builder.edge()
            }));
        }
        self.unless(is_watched, call, method, |builder| {
            let address = builder.at().ins().iadd(object, offset);
            builder.access_heap(access, address, first)
        });
        edges.insert(0, self.edge());
        self.merge(edges);
        Next::Continue
    }

    fn access_outside_heap(&mut self, call: Call, method: &'static Method, access: Access) -> Next {
        let writes = access.operation == Operation::Put;
        let is_plain = writes || access.operation == Operation::Get;
        let Some(function) = shortcuts::outside_heap(access.kind, writes).filter(|_| is_plain)
        else {
            return self.call_out_of_line(call, method);
        };
        let mut arguments = vec![self.value(call.base + 2)];
        if writes {
            let value = self.value(call.base + 4);
            arguments.push(self.as_integer(value));
        }
        self.take_shortcut(call, method, function, &arguments)
    }

    fn access_heap(&mut self, access: Access, address: Value, first: usize) -> Option<Slot> {
        use Operation::*;
        let (Access { operation, kind }, region) = (access, self.regions.heap);
        let operand = |builder: &mut Self, number: usize| {
            let value = builder.value(first + number * usize::from(kind.slots()));
            builder.stored_form(value, kind)
        };
        let found = match operation {
            Get | GetVolatile => {
                return Some(self.read(kind, address, 0, operation == GetVolatile));
            }
            Put | PutRelease | PutVolatile => {
                // The processor and Cranelift both keep stores in order, so any store releases.
                self.write(kind, address, 0, first, operation == PutVolatile);
                return None;
            }
            CompareAndSet | CompareAndExchange => {
                let (expected, new) = (operand(self, 0), operand(self, 1));
                self.at().ins().atomic_cas(region, address, expected, new)
            }
            GetAndAdd | GetAndSet => {
                let change =
                    if operation == GetAndAdd { AtomicRmwOp::Add } else { AtomicRmwOp::Xchg };
                let value = operand(self, 0);
                self.at().ins().atomic_rmw(stored_type(kind), region, change, address, value)
            }
        };
        if kind == Kind::Reference {
            self.mark_card(address);
        }
        if operation != CompareAndSet {
            return Some(Slot::of(kind, self.loaded(found, kind)));
        }
        let expected = operand(self, 0);
        let is_set = self.at().ins().icmp(IntCC::Equal, found, expected);
        Some(Slot::of(Kind::Int, self.at().ins().uextend(types::I32, is_set)))
    }
}
