//! The bytecodes for fields, allocation, type tests and monitors.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::{Instruction, Kind};

use super::builder::{Builder, WORD, arguments};
use super::control::Next;
use super::memory::stored_type;
use super::merge::Edge;
use super::pending::ROOM;
use super::recall::{Operand, Origin};
use super::scope::Scope;
use super::state::{Constant, Facts, ObjectId, Slot};
use crate::classes::{Class, Field, TypeTest};
use crate::code::Op;
use crate::compiler::leaves;
use crate::heap::layout;
use crate::interpreter::compiled::{self, Leaving};
use crate::stack::Position;
use crate::threads::offsets;
use crate::tool::native::allocations;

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
                None => return self.give_up(scope, Leaving::NeverRun),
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
            return self.give_up(scope, Leaving::NeverRun);
        }
        let (object, exit) = (self.value(base), self.cold_block());
        self.aside(exit, |builder| builder.give_up(scope, Leaving::NeverRun));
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

    pub fn cast(&mut self, scope: &Scope, index: usize, class: &'static Class) {
        let passes = self.instance_of(index, class, true);
        match (passes.constant_bits(), passes.value) {
            (Some(1), _) => return,
            (_, Some(passes)) => self.exit_if_zero(scope, passes),
            _ => {
                let always = self.int(types::I8, 1);
                self.exit_if(scope, always);
                // What follows never runs, and must not be compiled for an object of the wrong class.
                self.state[index] = Slot::bits(Kind::Reference, 0);
                return;
            }
        }
        // Unlike the verifier, a cast proves an interface too.
        let is_exact = class.element_type().access().is_final();
        self.learn(self.state[index].value, |facts| {
            if !facts.is_exact && (!class.is_interface() || facts.class.is_none()) {
                (facts.class, facts.is_exact) = (Some(class), is_exact);
            }
        });
    }

    /// One if the object in the slot is an instance, zero if it is not, and `for_null` for null.
    pub fn instance_of(&mut self, index: usize, target: &'static Class, for_null: bool) -> Slot {
        let facts = self.state[index].facts;
        let known = facts
            .class
            .map(|class| class.is_subtype_of(target))
            .filter(|&is_instance| is_instance || facts.is_exact);
        let known = known.or((target.superclass().is_none()).then_some(true));
        match known {
            _ if facts.is_null() => return Slot::bits(Kind::Int, for_null.into()),
            Some(answer) if facts.is_non_null || answer == for_null => {
                return Slot::bits(Kind::Int, answer.into());
            }
            _ => {}
        }
        let (object, done) = (self.value(index), self.new_block());
        let answer = self.function.dfg.append_block_param(done, types::I8);
        if !facts.is_non_null {
            let (for_null, rest) = (self.int(types::I8, for_null.into()), self.new_block());
            self.at().ins().brif(object, rest, &[], done, &arguments(&[for_null]));
            self.block = rest;
        }
        let (class, word) = (self.class_of(object), target.header_word().into());
        let is_instance = match target.type_test() {
            TypeTest::Same => self.compare_with(IntCC::Equal, class, word),
            TypeTest::WordAt(offset) => {
                let found = self.load(types::I32, self.regions.fixed, class, offset);
                self.compare_with(IntCC::Equal, found, word)
            }
            search => {
                let (found, sure, unsure) =
                    (self.quick_answer(class, search), self.new_block(), self.cold_block());
                let matches = self.compare_with(IntCC::Equal, found, word);
                let is_unsure = match search {
                    TypeTest::SharedWordAt(_) => {
                        self.compare_with(IntCC::Equal, found, Class::CROWDED.into())
                    }
                    _ => self.is_zero(matches),
                };
                self.at().ins().brif(is_unsure, unsure, &[], sure, &[]);
                self.block = unsure;
                let target = self.address(target);
                let searched = self.call_rust(leaves::is_subtype as *const (), &[class, target]);
                let searched = self.convert(searched, types::I8);
                self.jump(done, &[searched]);
                self.block = sure;
                matches
            }
        };
        self.jump(done, &[is_instance]);
        self.block = done;
        Slot::of(Kind::Int, self.at().ins().uextend(types::I32, answer))
    }

    /// A word that is the target's own if the class is its subtype, in most cases.
    fn quick_answer(&mut self, class: Value, test: TypeTest) -> Value {
        match test {
            TypeTest::SharedWordAt(offset) => {
                self.load(types::I32, self.regions.fixed, class, offset)
            }
            _ => class,
        }
    }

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

    fn allocate_in_vm(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        let object = self.safepoint(
            scope.site(Position::Within(self.node)),
            Leaving::AfterSafepoint,
            |builder, header, depth| {
                let arguments = [builder.own_thread(), header, depth, builder.address(class)];
                builder.call_rust(compiled::allocate as *const (), &arguments)
            },
        );
        self.replace(base, Slot::of(Kind::Reference, object).knowing(Facts::exactly(class)));
    }

    fn allocate_rows(&mut self, scope: &Scope, class: &'static Class, base: usize) {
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
        if !class.is_array() && class.instance_size() <= ROOM && !allocations::are_sampled() {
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
