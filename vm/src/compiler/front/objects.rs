//! The bytecodes for fields, arrays, allocation, type tests and monitors.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::{Instruction, Kind};

use super::builder::{Builder, WORD, arguments};
use super::control::Next;
use super::memory::stored_type;
use super::pending::ROOM;
use super::scope::Scope;
use super::state::{Facts, ObjectId, Slot};
use crate::classes::{self, Class, Field, TypeTest};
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
                let length =
                    match self.constant_object(base).filter(|array| array.class().is_array()) {
                        Some(array) => Slot::bits(Kind::Int, array.length() as u64),
                        None => Slot::of(Kind::Int, self.length_of(scope, base)),
                    };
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
            I::NewMultiArray(index, _) => match scope.body.pool().resolved_class(index) {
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

    fn holder(&mut self, scope: &Scope, field: &Field, base: usize) -> Value {
        if field.is_static() {
            self.root_value(field.class().mirror_root())
        } else {
            self.non_null(scope, base)
        }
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
                let slot =
                    self.read(field.kind(), holder, field.offset(), field.access().is_volatile());
                slot.knowing(Facts::declared(field.descriptor(), class.loader()))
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
        self.write(field.kind(), holder, field.offset(), value, field.access().is_volatile());
        self.state.truncate(base);
    }

    fn length_of(&mut self, scope: &Scope, index: usize) -> Value {
        let array = self.non_null(scope, index);
        self.load(types::I32, self.regions.fixed, array, layout::LENGTH)
    }

    /// The address of the element, less the offset of the first.
    fn element(&mut self, scope: &Scope, kind: Kind, base: usize) -> Value {
        let (length, index) = (self.length_of(scope, base), self.value(base + 1));
        let is_outside = self.at().ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
        self.exit_if(scope, is_outside);
        let index = self.at().ins().uextend(WORD, index);
        let (array, distance) =
            (self.value(base), self.shift_left(index, stored_type(kind).bytes().ilog2()));
        self.at().ins().iadd(array, distance)
    }

    fn load_element(&mut self, scope: &Scope, kind: Kind, base: usize) {
        let slot = self.fold_element(kind, base).unwrap_or_else(|| {
            let component = self.state[base]
                .facts
                .class
                .and_then(Class::component)
                .filter(|class| !class.is_primitive());
            let address = self.element(scope, kind, base);
            self.read(kind, address, layout::ELEMENTS, false)
                .knowing(component.map(Facts::instance_of).unwrap_or_default())
        });
        self.replace(base, slot);
    }

    fn store_element(&mut self, scope: &Scope, kind: Kind, base: usize) {
        let (address, value) = (self.element(scope, kind, base), base + 2);
        let bytes = classes::primitive_array(Kind::Byte);
        if kind == Kind::Reference {
            self.check_store(scope, base, value);
        } else if kind == Kind::Byte
            && self.state[base].facts.class != Some(bytes)
            && self.state[value].constant_bits().is_none_or(|bits| bits > 1)
        {
            // The same bytecode serves arrays of booleans, which keep one bit.
            let (array, whole, one) =
                (self.value(base), self.value(value), self.int(types::I32, 1));
            let class = self.class_of(array);
            let (is_bytes, bit) = (
                self.compare_with(IntCC::Equal, class, bytes.header_word().into()),
                self.at().ins().band(whole, one),
            );
            self.state[value] = Slot::of(Kind::Int, self.at().ins().select(is_bytes, whole, bit));
        }
        self.write(kind, address, layout::ELEMENTS, value, false);
        self.state.truncate(base);
    }

    fn check_store(&mut self, scope: &Scope, array_index: usize, value_index: usize) {
        let (array, value) = (self.state[array_index].facts, self.state[value_index].facts);
        let component = array.class.filter(|_| array.is_exact).and_then(Class::component);
        let takes_all = |component: &Class| {
            component.superclass().is_none()
                || value.class.is_some_and(|class| class.is_subtype_of(component))
        };
        if value.is_null() || component.is_some_and(takes_all) {
            return;
        }
        let (array, element, done) =
            (self.value(array_index), self.value(value_index), self.new_block());
        let array_class = self.class_of(array);
        let component = self.load(WORD, self.regions.fixed, array_class, Class::COMPONENT);
        let object = classes::known::OBJECT.if_loaded().map_or(0, Class::header_word);
        let takes_all = self.compare_with(IntCC::Equal, component, object.into());
        self.branch_off(takes_all, done);
        let is_null = self.is_zero(element);
        self.branch_off(is_null, done);
        let class = self.class_of(element);
        let is_same = self.at().ins().icmp(IntCC::Equal, class, component);
        let search = self.cold_block();
        self.at().ins().brif(is_same, done, &[], search, &[]);
        self.block = search;
        let fits = self.call_rust(leaves::may_store as *const (), &[array, element]);
        self.exit_if_zero(scope, fits);
        self.jump(done, &[]);
        self.block = done;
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
        let (is_full, refill) =
            (self.at().ins().icmp(IntCC::UnsignedGreaterThan, end, limit), self.cold_block());
        self.branch_off(is_full, refill);
        let slow = self.aside(refill, |builder| {
            builder.allocate_in_vm(scope, class, base);
            builder.edge()
        });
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
