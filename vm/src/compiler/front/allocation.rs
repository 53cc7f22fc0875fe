//! Making objects and arrays: in the thread's buffer if it has room, and else in the VM.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::Kind;

use super::builder::{Builder, WORD};
use super::merge::Edge;
use super::pending::ROOM;
use super::scope::Scope;
use super::state::{Facts, Slot};
use crate::compiled::transitions;
use crate::compiled::transitions::DeoptReason;
use crate::compiler::leaves;
use crate::heap::sampling;
use crate::model::{Class, layout};
use crate::stack::Position;
use crate::threads::offsets;

impl Builder<'_> {
    pub fn exit_if_finalizable(&mut self, scope: &Scope) {
        let facts = self.state[scope.base].facts;
        if !facts.class.is_some_and(|class| facts.is_exact && !class.has_finalizer()) {
            let object = self.value(scope.base);
            let class = self.class_of(object);
            let has_finalizer =
                self.load(types::I8, self.regions.fixed, class, Class::HAS_FINALIZER);
            self.exit_if(scope, has_finalizer);
        }
    }

    pub fn allocate_in_vm(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        let object = self.safepoint(
            scope.site(Position::Within(self.node)),
            DeoptReason::AfterSafepoint,
            |builder, header, depth| {
                let arguments = [builder.own_thread(), header, depth, builder.address(class)];
                builder.call_rust(transitions::allocate as *const (), &arguments)
            },
        );
        self.replace(base, Slot::of(Kind::Reference, object).knowing(Facts::exactly(class)));
    }

    pub fn allocate_rows(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        let arguments =
            [self.own_thread(), self.address(class), self.value(base), self.value(base + 1)];
        let array = self.call_rust(leaves::new_rows as *const (), &arguments);
        let has_failed = self.is_zero(array);
        let slow = self.allocate_in_vm_if(has_failed, scope, class, base);
        self.replace(base, Slot::of(Kind::Reference, array).knowing(Facts::exactly(class)));
        self.merge(vec![self.edge(), slow]);
    }

    fn allocate_in_vm_if(
        &mut self,
        condition: Value,
        scope: &Scope,
        class: &'static Class,
        base: usize,
    ) -> Edge {
        let slow = self.cold_block();
        self.branch_off(condition, slow);
        self.aside(slow, |builder| {
            builder.allocate_in_vm(scope, class, base);
            builder.edge()
        })
    }

    /// Takes the object from the thread's buffer, which is zeroed already.
    pub fn allocate(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        if !class.is_array() && class.instance_size() <= ROOM && !sampling::are_sampled() {
            return self.defer_instance(scope, class, base);
        }
        let length = class.is_array().then(|| self.value(base));
        let size = match length {
            None => self.int(WORD, class.instance_size() as u64),
            Some(length) => {
                // A negative length reads as one that no buffer has room for.
                let length = self.at().ins().uextend(WORD, length);
                let bytes = self.shift_left(length, class.element_size().ilog2());
                let (padded, mask) = (
                    self.add(bytes, layout::ELEMENTS + layout::ALIGNMENT - 1),
                    self.int(WORD, !(layout::ALIGNMENT as u64 - 1)),
                );
                self.at().ins().band(padded, mask)
            }
        };
        let (own, regions) = (self.own_thread(), self.regions);
        let (object, limit) = (
            self.load(WORD, regions.vm, own, offsets::BUFFER_TOP),
            self.load(WORD, regions.vm, own, offsets::BUFFER_END),
        );
        let end = self.at().ins().iadd(object, size);
        let is_full = self.at().ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        let slow = self.allocate_in_vm_if(is_full, scope, class, base);
        self.store(regions.vm, end, own, offsets::BUFFER_TOP);
        let word = self.int(types::I32, class.header_word().into());
        self.store(regions.fixed, word, object, layout::CLASS);
        if let Some(length) = length {
            self.store(regions.fixed, length, object, layout::LENGTH);
        }
        self.replace(base, Slot::of(Kind::Reference, object).knowing(Facts::exactly(class)));
        self.merge(vec![self.edge(), slow]);
    }
}
