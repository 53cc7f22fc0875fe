//! Accesses through `Unsafe`. While any field is watched they go to the real methods, which report them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value, types};
use fathom_classfile::Kind;

use crate::compiled::assumptions;
use crate::compiler::front::builder::Builder;
use crate::compiler::front::calls::Call;
use crate::compiler::front::control::Next;
use crate::compiler::front::memory::stored_type;
use crate::compiler::front::recall::Parts;
use crate::compiler::front::state::Slot;
use crate::instrument::raise::Topic;
use crate::model::Method;
use crate::platform::guard;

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
        assumptions::depend_on_watchers(Topic::Field, self.root);
        if Topic::Field.is_watched() {
            return self.call_out_of_line(call, method);
        }
        let (object, offset) = (self.value(call.base + 1), self.value(call.base + 2));
        if access.operation != Operation::Get {
            self.state.recall.disturb(Parts::CONTENTS);
        }
        let mut edges = Vec::new();
        if !self.state[call.base + 1].facts.is_non_null {
            let (is_outside, outside) = (self.is_zero(object), self.new_block());
            self.branch_off(is_outside, outside);
            edges.push(self.aside(outside, |builder| {
                builder.access_outside_heap(call, method, access);
                builder.edge()
            }));
        }
        let address = self.at().ins().iadd(object, offset);
        let result = self.access_heap(access, address, call.base + 4);
        self.finish_intrinsic(call.base, result);
        edges.insert(0, self.edge());
        self.merge(edges);
        Next::Continue
    }

    fn access_outside_heap(&mut self, call: Call, method: &'static Method, access: Access) {
        let (ty, writes) = (stored_type(access.kind), access.operation == Operation::Put);
        if access.kind == Kind::Reference || !writes && access.operation != Operation::Get {
            self.function.layout.set_cold(self.block);
            self.call_out_of_line(call, method);
            return;
        }
        let mut arguments = vec![self.value(call.base + 2)];
        if writes {
            let value = self.value(call.base + 4);
            arguments.push(self.as_integer(value));
        }
        let word = self.call_rust(guard::accessor(ty.bytes(), writes), &arguments);
        let has_faulted = self.compare_with(IntCC::Equal, word, guard::FAULTED);
        self.exit_if(call.scope, has_faulted);
        let result = (!writes).then(|| {
            let bits = self.convert(word, ty.as_int());
            let stored = self.reinterpret(bits, ty);
            Slot::of(access.kind, self.loaded(stored, access.kind))
        });
        self.finish_intrinsic(call.base, result);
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
            Put | PutVolatile => {
                self.write(kind, address, 0, first, operation == PutVolatile);
                return None;
            }
            // On x86-64 any store releases, so only the compiler needs to be held back.
            PutRelease => {
                self.compiler_barrier();
                self.write(kind, address, 0, first, false);
                self.compiler_barrier();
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
