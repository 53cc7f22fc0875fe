use std::collections::HashMap;

use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use fastrand::Rng;
use fathom_classfile::{BinaryOp, Kind};

use super::merge::{self, Edge};
use super::*;
use crate::compiler::ir::Emitter;
use crate::model::{Class, Field};
use crate::testing;

fn operand(number: u32) -> Operand {
    Operand::Value(Value::from_u32(number))
}

fn int(number: u32) -> Slot {
    Slot::of(Kind::Int, Value::from_u32(number))
}

fn instance_fields(class: &'static Class) -> Vec<&'static Field> {
    class.fields().iter().filter(|field| !field.is_static()).collect()
}

/// An object, and either the offset of a field or the kind and the index of an element.
type Cell = (u32, Option<Kind>, usize);

/// One path through a program, with a naive model of what happens on it at run time.
#[derive(Clone, Default)]
struct Path {
    table: ValueTable,
    /// A cell that is missing holds zero.
    memory: HashMap<Cell, u32>,
    /// What each value that has been defined on this path holds.
    registers: HashMap<Value, u32>,
}

struct Program {
    random: Rng,
    fields: Vec<&'static Field>,
    last_value: u32,
    eliminated_loads: usize,
}

impl Program {
    /// Operands 0 to 3 name only two objects and two indices, so different expressions alias.
    fn location(&mut self) -> (Expression, Cell) {
        let object = self.random.u32(0..4);
        if self.random.bool() {
            let field = self.fields[self.random.usize(..self.fields.len())];
            return (Expression::Field(operand(object), field), (object % 2, None, field.offset()));
        }
        let kind = [Kind::Int, Kind::Long, Kind::Reference][self.random.usize(..3)];
        let index = self.random.u32(0..4);
        let cell = (object % 2, Some(kind), index as usize % 2);
        (Expression::Element(kind, operand(object), operand(index)), cell)
    }

    fn define(&mut self, path: &mut Path, contents: u32) -> Slot {
        self.last_value += 1;
        path.registers.insert(Value::from_u32(self.last_value), contents);
        int(self.last_value)
    }

    fn run(&mut self, path: &mut Path, steps: usize) {
        for _ in 0..steps {
            let (expression, cell) = self.location();
            let fresh = self.random.u32(1..);
            match self.random.u32(0..40) {
                0..30 => self.load(path, expression, cell),
                30..36 => {
                    path.memory.insert(cell, fresh);
                    let stored = self.random.bool().then(|| self.define(path, fresh));
                    path.table.record_store(expression, stored);
                }
                36 => {
                    // Another thread has written, and this one acquires.
                    path.memory.insert(cell, fresh);
                    path.table.invalidate(Aliases::MUTABLE);
                }
                _ => {
                    // Either arm may be the one that runs.
                    let mut other = path.clone();
                    self.run(path, steps / 8);
                    self.run(&mut other, steps / 8);
                    path.table.meet(&other.table);
                    assert!(path.table.holds_in(&other.table));
                    if self.random.bool() {
                        *path = Path { table: path.table.clone(), ..other };
                    }
                }
            }
        }
    }

    fn load(&mut self, path: &mut Path, expression: Expression, cell: Cell) {
        let expected = path.memory.get(&cell).copied().unwrap_or(0);
        if let Some(slot) = path.table.get(expression) {
            assert_eq!(path.registers.get(&slot.value.unwrap()), Some(&expected));
            self.eliminated_loads += 1;
        } else {
            let loaded = self.define(path, expected);
            path.table.insert(expression, loaded);
        }
    }
}

#[test]
fn an_eliminated_load_gives_what_memory_holds() {
    let fields =
        testing::in_vm(|thread| instance_fields(testing::class(thread, "java/util/HashMap")));
    let mut program =
        Program { random: Rng::with_seed(1), fields, last_value: 4, eliminated_loads: 0 };
    (0..300).for_each(|_| program.run(&mut Path::default(), 100));
    assert!(program.eliminated_loads > 1000);
}

#[test]
fn stores_acquires_and_safepoints_invalidate_more_and_more() {
    let expressions = [
        Expression::Element(Kind::Int, operand(0), operand(1)),
        Expression::Element(Kind::Long, operand(2), operand(1)),
        Expression::Length(operand(0)),
    ];
    let mut table = ValueTable::default();
    expressions.into_iter().for_each(|expression| table.insert(expression, int(9)));
    let available = |table: &ValueTable| expressions.map(|each| table.get(each).is_some());
    table.record_store(Expression::Element(Kind::Int, operand(3), operand(4)), None);
    assert_eq!(available(&table), [false, true, true]);
    table.invalidate(Aliases::MUTABLE);
    assert_eq!(available(&table), [false, false, true]);
    table.invalidate(Aliases::ALL);
    assert!(table.is_empty());
}

#[test]
fn an_invariant_has_invariant_operands_and_no_store_in_the_loop() {
    let [rows, row, counter] = [0, 1, 2].map(operand);
    let expressions = [
        Expression::Element(Kind::Reference, rows, row),
        // Value 10 is the result of the first.
        Expression::Length(operand(10)),
        Expression::Arithmetic(BinaryOp::Add, row, counter),
        Expression::Element(Kind::Int, operand(10), row),
    ];
    let mut table = ValueTable::default();
    table.record_store(Expression::Element(Kind::Int, operand(10), counter), None);
    (10..).zip(expressions).for_each(|(result, expression)| table.insert(expression, int(result)));
    let invariants = table.invariants([0, 1].map(Value::from_u32).into());
    assert_eq!(expressions.map(|each| invariants.get(each).is_some()), [true, true, false, false]);
}

/// A function whose one slot holds a virtual node of a linked list.
struct Fixture {
    ir: Emitter,
    state: FrameState,
    class: &'static Class,
    next: &'static Field,
    id: ObjectId,
}

impl Fixture {
    fn new() -> Self {
        let class = testing::in_vm(|thread| testing::class(thread, "java/util/LinkedList$Node"));
        let next = instance_fields(class).into_iter().find(|field| field.name() == "next").unwrap();
        let (ir, [base]) = Emitter::new::<extern "C" fn(usize)>();
        let mut state = FrameState::new(base);
        let id = ObjectId::default();
        state.objects.reserve();
        let slot = state.objects.add(id, class);
        state.push(slot);
        Self { ir, state, class, next, id }
    }

    /// Each allocation reads the thread register once, and nothing else here does.
    fn allocations(&self) -> usize {
        let function = &self.ir.function;
        let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
        all.filter(|&inst| function.dfg.insts[inst].opcode() == Opcode::GetPinnedReg).count()
    }

    /// Forks, lets `change` act on one of the two paths, and merges them.
    fn fork_and_merge(&mut self, change: impl FnOnce(&mut Emitter, &mut FrameState)) {
        let blocks = [self.ir.new_block(), self.ir.new_block()];
        self.ir.ins().brif(self.state.base(), blocks[0], &[], blocks[1], &[]);
        let mut edges = blocks.map(|block| Edge { block, state: self.state.clone() });
        self.ir.switch_to(blocks[1]);
        change(&mut self.ir, &mut edges[1].state);
        let merged = merge::merge(&mut self.ir, edges.into()).unwrap();
        self.ir.switch_to(merged.block);
        self.state = merged.state;
    }
}

#[test]
fn an_object_that_does_not_escape_costs_no_instruction() {
    let Fixture { mut ir, mut state, next, id, .. } = Fixture::new();
    assert!(state.objects.field(id, next).facts.is_null());
    let own = state.copy(&mut ir, 0);
    state.objects.set_field(id, next, own);
    assert_eq!(state.objects.field(id, next).virtual_object, Some(id));
    state.clear();
    state.flush(&mut ir);
    assert_eq!(ir.instruction_count(), 0);
}

#[test]
fn each_object_of_a_cycle_is_materialised_once() {
    let mut fixture = Fixture::new();
    let Fixture { ir, state, class, next, id } = &mut fixture;
    let first = state[0];
    let second = state.objects.add(id.next(), class);
    state.objects.set_field(*id, next, second);
    state.objects.set_field(id.next(), next, first);
    state.push(first);
    let address = state.value(ir, 0);
    assert_eq!(state.value(ir, 1), address);
    assert!(state.objects.is_empty());
    assert_eq!(fixture.allocations(), 2);
}

#[test]
fn an_object_stays_virtual_over_a_merge_only_if_the_paths_agree_on_it() {
    let mut fixture = Fixture::new();
    let Fixture { next, id, .. } = fixture;
    fixture.fork_and_merge(|_, _| {});
    assert_eq!(fixture.state[0].virtual_object, Some(id));
    assert_eq!(fixture.allocations(), 0);

    fixture.fork_and_merge(|_, state| {
        let own = state[0];
        state.objects.set_field(id, next, own);
    });
    assert_eq!(fixture.allocations(), 2);
    let phis = fixture.ir.function.dfg.block_params(fixture.ir.block());
    assert_eq!(phis, [fixture.state[0].value.unwrap()]);
}

#[test]
fn a_safepoint_on_one_path_ends_the_reservation_for_both() {
    let mut fixture = Fixture::new();
    assert!(fixture.state.objects.has_room_for(fixture.class));
    fixture.fork_and_merge(|ir, state| {
        state.flush(ir);
        state.pass_safepoint();
    });
    assert!(!fixture.state.objects.has_room_for(fixture.class));
}

#[test]
fn a_merge_keeps_shared_constants_and_drops_slots_of_mixed_kinds() {
    let mut fixture = Fixture::new();
    *fixture.state = vec![Slot::bits(Kind::Int, 1); 3];
    fixture.fork_and_merge(|_, state| {
        state[1] = Slot::bits(Kind::Int, 2);
        state[2] = Slot::bits(Kind::Float, 1);
    });
    assert_eq!(fixture.state[0].constant_bits(), Some(1));
    assert_eq!(fixture.state[1].value.map(|phi| fixture.ir.type_of(phi)), Some(types::I32));
    assert!(!fixture.state[2].is_usable());
}

#[test]
fn a_dead_object_gives_its_room_back_unless_a_path_has_allocated_it() {
    let mut fixture = Fixture::new();
    fixture.state.clear();
    fixture.state.release_dead_objects();
    assert_eq!(fixture.state.objects.room, VirtualObjects::RESERVATION);

    let mut fixture = Fixture::new();
    fixture.fork_and_merge(|ir, state| {
        state.value(ir, 0);
        state[0] = Slot::UNUSABLE;
    });
    fixture.state.release_dead_objects();
    let size = fixture.class.instance_size();
    assert_eq!(fixture.state.objects.room, VirtualObjects::RESERVATION - size);
}
