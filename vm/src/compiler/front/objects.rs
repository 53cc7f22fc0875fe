//! The bytecodes that use objects: which translation each gets, and those of fields.

use cranelift_codegen::ir::Value;
use fathom_classfile::{Instruction, Kind};

use super::builder::Builder;
use super::control::Next;
use super::memory::stored_type;
use super::recall::{Operand, Origin};
use super::scope::Scope;
use super::state::{Constant, Facts, ObjectId, Slot};
use crate::code::Op;
use crate::compiled::transitions::DeoptReason;
use crate::model::{Class, Field};

impl Builder<'_> {
    pub fn object_bytecode(
        &mut self,
        scope: &Scope,
        instruction: Instruction,
        base: usize,
    ) -> Next {
        use Instruction as I;
        match instruction {
            I::ArrayLoad(kind) => self.load_element(scope, kind, base),
            I::ArrayStore(kind) => self.store_element(scope, kind, base),
            I::ArrayLength => {
                let length = self.length_of(scope, base);
                self.replace(base, length);
            }
            I::MonitorEnter | I::MonitorExit => {
                let object = self.non_null(scope, base);
                let has_worked = match instruction {
                    I::MonitorEnter => self.lock(scope, object),
                    _ => self.unlock(object),
                };
                self.exit_if_zero(scope, has_worked);
                self.state.truncate(base);
            }
            I::NewMultiArray(index, dimensions) => match scope.body.pool().resolved_class(index) {
                Some(class) if dimensions == 2 => self.allocate_rows(scope, class, base),
                Some(class) => self.allocate_in_vm(scope, class, base),
                None => return self.give_up(scope, DeoptReason::Unreached),
            },
            _ => return self.resolved_bytecode(scope, instruction, base),
        }
        Next::Continue
    }

    fn resolved_bytecode(&mut self, scope: &Scope, instruction: Instruction, base: usize) -> Next {
        use Instruction as I;
        let Some(insn) = scope.resolved(self.node) else {
            return self.unresolved(scope, instruction, base);
        };
        let field =
            |index| scope.body.pool().resolved_field(index).expect("the instruction has run");
        // SAFETY: those that ask have resolved to a class.
        let class = || unsafe { insn.data_as::<Class>() };
        match instruction {
            I::Ldc(_) | I::Ldc2(_) => {
                let constant = match (insn.real(), scope.flow.effect(instruction).result()) {
                    (Op::ConstRef, _) => {
                        // SAFETY: this operation keeps a root.
                        let root = unsafe { insn.data_as() };
                        self.root_constant(root, scope.body.method().class())
                    }
                    (_, kind) => Slot::bits(kind, insn.data()),
                };
                self.replace(base, constant);
            }
            I::GetField(index) | I::GetStatic(index) => self.get_field(scope, field(index), base),
            I::PutField(index) | I::PutStatic(index) => self.put_field(scope, field(index), base),
            I::New(_) | I::NewArray(_) | I::NewRefArray(_) => self.allocate(scope, class(), base),
            I::CheckCast(_) => self.cast(scope, base, class()),
            I::InstanceOf(_) => {
                let answer = self.instance_of(base, class(), false);
                self.replace(base, answer);
            }
            _ => unreachable!("{instruction:?} is translated elsewhere"),
        }
        Next::Continue
    }

    /// A type test that has seen only null stays unresolved, and is compiled for null alone.
    fn unresolved(&mut self, scope: &Scope, instruction: Instruction, base: usize) -> Next {
        if !matches!(instruction, Instruction::CheckCast(_) | Instruction::InstanceOf(_)) {
            return self.give_up(scope, DeoptReason::Unreached);
        }
        let (object, exit) = (self.value(base), self.cold_block());
        self.aside(exit, |builder| builder.give_up(scope, DeoptReason::Unreached));
        self.branch_off(object, exit);
        if let Instruction::InstanceOf(_) = instruction {
            self.replace(base, Slot::bits(Kind::Int, 0));
        }
        Next::Continue
    }

    pub fn check_non_null(&mut self, scope: &Scope, index: usize) {
        if !self.state[index].facts.is_non_null {
            let object = self.value(index);
            self.exit_if_zero(scope, object);
            self.learn(Some(object), |facts| facts.is_non_null = true);
        }
    }

    pub fn non_null(&mut self, scope: &Scope, index: usize) -> Value {
        self.check_non_null(scope, index);
        self.value(index)
    }

    fn pending_holder(&self, field: &Field, base: usize) -> Option<ObjectId> {
        if field.is_static() { None } else { self.state[base].pending }
    }

    fn holder(&mut self, scope: &Scope, field: &Field, base: usize) -> Operand {
        if field.is_static() {
            return Operand::Constant(Constant::Object(field.class().mirror_root(), field.class()));
        }
        self.check_non_null(scope, base);
        self.operand(base)
    }

    pub fn get_field(&mut self, scope: &Scope, field: &'static Field, base: usize) {
        if let Some(id) = self.pending_holder(field, base) {
            return self.replace(base, self.pending_field(id, field));
        }
        let class = field.class();
        let constant = if field.is_static() {
            class.is_initialised().then(|| self.root_constant(class.mirror_root(), class))
        } else {
            Some(self.state[base])
        };
        let slot =
            constant.and_then(|holder| self.fold_field(holder, field)).unwrap_or_else(|| {
                let holder = self.holder(scope, field, base);
                let is_volatile = field.access().is_volatile();
                let read = |builder: &mut Self| {
                    let address = builder.locate(holder);
                    let slot = builder.read(field.kind(), address, field.offset(), is_volatile);
                    slot.knowing(Facts::declared(field.descriptor(), class.loader()))
                };
                if is_volatile {
                    read(self)
                } else {
                    self.recalled(Origin::Field(holder, field), read)
                }
            });
        self.replace(base, slot);
    }

    fn put_field(&mut self, scope: &Scope, field: &'static Field, base: usize) {
        if let Some(id) = self.pending_holder(field, base) {
            self.set_pending_field(id, field, base + 1);
            return self.state.truncate(base);
        }
        let (holder, value) =
            (self.holder(scope, field, base), base + usize::from(!field.is_static()));
        if field.kind() == Kind::Boolean {
            let whole = self.copy(value);
            self.state[value] = self.narrowed(whole, Kind::Boolean);
        }
        let address = self.locate(holder);
        self.write(field.kind(), address, field.offset(), value, field.access().is_volatile());
        self.note_store(Origin::Field(holder, field), field.kind(), value);
        self.state.truncate(base);
    }

    pub fn note_store(&mut self, origin: Origin, kind: Kind, index: usize) {
        let is_whole = stored_type(kind).bytes() >= 4;
        let stored = is_whole.then(|| self.copy(index));
        self.state.recall.overwrite(origin, stored);
    }
}
