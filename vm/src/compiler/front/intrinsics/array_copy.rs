//! `System.arraycopy`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, types};

use crate::compiler::front::builder::{Builder, WORD};
use crate::compiler::front::calls::Call;
use crate::compiler::front::control::Next;
use crate::compiler::leaves;
use crate::model::{Class, Method, layout};
use crate::platform::copy;

impl Builder<'_> {
    pub(super) fn copy_array(&mut self, call: Call, method: &'static Method) -> Next {
        let ends = [call.base, call.base + 2];
        ends.into_iter().for_each(|array| self.check_non_null(call.scope, array));
        let [source, target] = ends.map(|array| self.state[array].facts.class);
        let is_primitive = |class: &&Class| class.component().is_some_and(Class::is_primitive);
        if let Some(class) = source.filter(is_primitive).filter(|_| source == target) {
            return self.copy_primitives(call, method, class.element_size().ilog2());
        }
        let arguments: Vec<_> = (call.base..call.base + 5).map(|index| self.value(index)).collect();
        let is_done = self.call_rust(leaves::copy_array as *const (), &arguments);
        let has_failed = self.is_zero(is_done);
        self.unless(has_failed, call, method, |_| None)
    }

    fn copy_primitives(&mut self, call: Call, method: &'static Method, size_shift: u32) -> Next {
        // A negative number reads as one that is too large.
        let unsigned = |builder: &mut Self, index| {
            let value = builder.value(index);
            builder.at().ins().uextend(WORD, value)
        };
        let count = unsigned(self, call.base + 4);
        let [source, target] = [call.base, call.base + 2].map(|index| {
            let (array, start) = (self.value(index), unsigned(self, index + 1));
            let length = self.load(types::I32, self.regions.fixed, array, layout::LENGTH);
            let (length, end) =
                (self.at().ins().uextend(WORD, length), self.at().ins().iadd(start, count));
            let overruns = self.at().ins().icmp(IntCC::UnsignedGreaterThan, end, length);
            let distance = self.shift_left(start, size_shift);
            let address = self.at().ins().iadd(array, distance);
            (self.add(address, layout::ELEMENTS), overruns)
        });
        let overruns = self.at().ins().bor(source.1, target.1);
        self.unless(overruns, call, method, |builder| {
            let size = builder.shift_left(count, size_shift);
            let function = copy::elements(1 << size_shift);
            builder.call_rust(function as *const (), &[target.0, source.0, size]);
            None
        })
    }
}
