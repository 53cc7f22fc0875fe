//! The bytecodes that allocate. A small instance starts as a virtual object. Anything else comes from
//! the TLAB if that has room, and otherwise from the VM.

use cranelift_codegen::ir::{Value, types};
use fathom_classfile::Kind;

use super::graph_builder::GraphBuilder;
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::vm_calls;
use crate::compiler::analysis::Scope;
use crate::compiler::helpers;
use crate::compiler::ir::Emitter;
use crate::compiler::lower::allocation;
use crate::compiler::state::{Facts, Slot, VirtualObjects};
use crate::config::config;
use crate::heap::sampling;
use crate::model::Class;

fn new_object(object: Value, class: &'static Class) -> Slot {
    Slot::of(Kind::Reference, object).with_facts(Facts::exactly(class))
}

impl GraphBuilder<'_> {
    /// Allocates an instance, or an array whose length is at `base`.
    pub fn allocate(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        let is_small = !class.is_array() && class.instance_size() <= VirtualObjects::RESERVATION;
        if is_small && !sampling::are_sampled() && !config().travels {
            return self.allocate_virtual(scope, class, base);
        }
        let length = class.is_array().then(|| self.value(base));
        let slow = self.ir.cold_block();
        let object = allocation::allocate(&mut self.ir, class, length, slow);
        let in_vm = |builder: &mut Self| {
            let length = length.unwrap_or_else(|| builder.ir.int(types::I32, 0));
            builder.allocate_by(scope, class, base, |ir, [thread, header, depth, class]| {
                ir.call5(vm_calls::allocate_object, [thread, header, depth, class, length])
            });
        };
        self.merge_with_slow_path(slow, in_vm, base, new_object(object, class));
    }

    /// `multianewarray` with two dimensions.
    pub fn allocate_matrix(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        let arguments =
            [self.ir.thread(), self.ir.address(class), self.value(base), self.value(base + 1)];
        let array = self.ir.call4(helpers::new_rows, arguments);
        let slow = self.ir.cold_block();
        self.ir.branch_if_zero(array, slow);
        let in_vm = |builder: &mut Self| builder.allocate_in_vm(scope, class, base);
        self.merge_with_slow_path(slow, in_vm, base, new_object(array, class));
    }

    /// The VM reads any lengths from the frame.
    pub fn allocate_in_vm(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        self.allocate_by(scope, class, base, |ir, arguments| {
            ir.call4(vm_calls::allocate, arguments)
        });
    }

    /// `call` is given the thread, the innermost header, the depth and the class.
    fn allocate_by(
        &mut self,
        scope: &Scope,
        class: &'static Class,
        base: usize,
        call: impl FnOnce(&mut Emitter, [Value; 4]) -> Value,
    ) {
        // A large allocation is an event in a recording, so the interpreter must not make it again.
        let reason = if config().counts_ticks {
            DeoptReason::AfterCall
        } else {
            DeoptReason::AfterSafepoint
        };
        let object = self.safepoint(scope, reason, |ir, top| {
            let arguments = [ir.thread(), top.header, top.depth, ir.address(class)];
            call(ir, arguments)
        });
        self.state.replace(base, new_object(object, class));
    }

    fn allocate_virtual(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        self.state.release_dead_objects();
        if !self.state.objects.has_room_for(class) {
            self.reserve_tlab_room(scope);
        }
        self.last_object = self.last_object.next();
        let slot = self.state.objects.add(self.last_object, class);
        self.state.replace(base, slot);
    }

    fn reserve_tlab_room(&mut self, scope: &Scope) {
        self.state.materialise_all(&mut self.ir);
        let refill = self.ir.cold_block();
        let is_exhausted = allocation::is_tlab_exhausted(&mut self.ir);
        self.ir.branch_if(is_exhausted, refill);
        let refilled = self.fork_edge(refill, |builder| {
            builder.safepoint(scope, DeoptReason::AfterSafepoint, |ir, top| {
                let thread = ir.thread();
                ir.call3(vm_calls::refill_tlab, [thread, top.header, top.depth]);
                None
            });
        });
        self.merge_with(refilled);
        self.state.objects.reserve();
    }
}
