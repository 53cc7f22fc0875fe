//! The calls that method handles end in. A constant handle is followed to its target, which can then be inlined.
//! For any other, the targets in the profile are inlined behind guards.

use cranelift_codegen::ir::Value;
use fathom_classfile::Kind;

use super::calls::Call;
use super::graph_builder::{GraphBuilder, Next};
use crate::code::SlotType;
use crate::compiler::analysis::resolved::CallKind;
use crate::compiler::helpers;
use crate::compiler::ir::WORD;
use crate::compiler::lower::heap::{self, Location, MemoryOrder};
use crate::compiler::state::Operand;
use crate::config::config;
use crate::loading::dynamic;
use crate::model::known::{KnownField, LAMBDA_FORM_ENTRY, MEMBER_NAME_TARGET, METHOD_HANDLE_FORM};
use crate::model::{FieldRef, Method};

impl GraphBuilder<'_> {
    /// Calls the lambda form of the method handle that is the receiver.
    pub fn invoke_basic(&mut self, call: Call) -> Next {
        if let Some(entry) = self.fold_entry(call) {
            return self.call_direct(call, entry);
        }
        let handle = self.value(call.base);
        let form = self.handle_field(handle, &METHOD_HANDLE_FORM, Kind::Reference);
        self.deoptimise_if_zero(call.scope, form);
        let member = self.handle_field(form, &LAMBDA_FORM_ENTRY, Kind::Reference);
        self.deoptimise_if_zero(call.scope, member);
        let entry = self.handle_field(member, &MEMBER_NAME_TARGET.field, Kind::Long);
        self.call_if_found(call, entry)
    }

    /// Loads a field of a method handle or one of its parts. The call has run before, so their classes are loaded.
    fn handle_field(&mut self, address: Value, field: &KnownField, kind: Kind) -> Value {
        let location = Location { kind, address, offset: field.offset() };
        heap::load(&mut self.ir, location, MemoryOrder::Plain)
    }

    /// The lambda form's method, if the handle is a constant. The JDK may replace it by one that does the same
    /// in other ticks, so code that counts those checks it.
    fn fold_entry(&mut self, call: Call) -> Option<&'static Method> {
        let handle = self.constant_object(call.base)?;
        if !config().counts_ticks {
            return dynamic::entry_of(handle);
        }
        let form = handle.get_ref(&METHOD_HANDLE_FORM)?;
        let member = form.get_ref(&LAMBDA_FORM_ENTRY)?;
        let entry = dynamic::target_of(member)?;
        let folded = self.constants().reached_from(self.state[call.base], member)?;
        let holder = self.operand(call.base);
        let actual_form = self.field_of(holder, METHOD_HANDLE_FORM.field_in(handle.class()));
        let holder = Operand::Value(self.state.value_of(&mut self.ir, actual_form));
        let actual = self.field_of(holder, LAMBDA_FORM_ENTRY.field_in(form.class()));
        self.guard_folded(call.scope, folded, actual);
        Some(entry)
    }

    /// Calls what the trailing `MemberName` stands for.
    pub fn link_to_member(&mut self, call: Call, kind: CallKind) -> Next {
        let is_virtual = matches!(kind, CallKind::LinkVirtual);
        let last = self.state.len() - 1;
        if let Some(target) = self.constant_object(last).and_then(dynamic::target_of) {
            if !target.is_static() {
                self.check_non_null(call.scope, call.base);
            }
            return if is_virtual {
                self.call_virtual(call, target)
            } else {
                self.call_direct(call, target)
            };
        }
        let member = self.non_null(call.scope, last);
        let may_have_receiver = self.state[call.base].kind == SlotType::Reference;
        let first = if may_have_receiver { self.value(call.base) } else { member };
        let target = if is_virtual {
            self.ir.call2(helpers::link_virtual, [first, member])
        } else {
            self.direct_target(first, member)
        };
        self.call_if_found(call, target)
    }

    /// A null first argument needs the helper: a static method may take one, but a null receiver must throw.
    fn direct_target(&mut self, first: Value, member: Value) -> Value {
        let is_null = self.ir.cold_block();
        let done = self.ir.new_block();
        self.ir.branch_if_zero(first, is_null);
        let target = self.handle_field(member, &MEMBER_NAME_TARGET.field, Kind::Long);
        self.ir.jump(done, &[target]);

        self.ir.switch_to(is_null);
        let target = self.ir.call1(helpers::static_target, [member]);
        self.ir.jump(done, &[target]);
        self.ir.join_at(done, WORD)
    }

    /// Calls the method that has been found, or deoptimises if none has.
    fn call_if_found(&mut self, call: Call, method: Value) -> Next {
        self.deoptimise_if_zero(call.scope, method);
        self.call_by_targets(call, method)
    }
}
