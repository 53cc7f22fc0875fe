//! Translation against JVMS chapter 6: random bytecode, run in each form and on a plain stack machine.

use fastrand::Rng;

use super::{Form, SlotType};
use crate::testing;
use crate::testing::{ClassBuilder, in_vm};

const LOCALS: usize = 3;
const MAX_DEPTH: usize = 12;

const BIPUSH: u8 = 0x10;
const ILOAD: u8 = 0x15;
const ISTORE: u8 = 0x36;
const IADD: u8 = 0x60;
const IMUL: u8 = 0x68;
const IINC: u8 = 0x84;
const IFEQ: u8 = 0x99;
const IF_ICMPEQ: u8 = 0x9F;
const IRETURN: u8 = 0xAC;

type Binary = fn(i32, i32) -> i32;

const BINARY: [(u8, Binary); 9] = [
    (IADD, i32::wrapping_add),
    (0x64, i32::wrapping_sub),
    (IMUL, i32::wrapping_mul),
    (0x78, |value, distance| value << (distance & 31)),
    (0x7A, |value, distance| value >> (distance & 31)),
    (0x7C, |value, distance| (value.cast_unsigned() >> (distance & 31)).cast_signed()),
    (0x7E, |left, right| left & right),
    (0x80, |left, right| left | right),
    (0x82, |left, right| left ^ right),
];

/// `pop` to `swap`: the opcode, how many values it takes, and which of those it pushes.
const SHUFFLES: [(u8, usize, &[usize]); 9] = [
    (0x57, 1, &[]),
    (0x58, 2, &[]),
    (0x59, 1, &[0, 0]),
    (0x5A, 2, &[1, 0, 1]),
    (0x5B, 3, &[2, 0, 1, 2]),
    (0x5C, 2, &[0, 1, 0, 1]),
    (0x5D, 3, &[1, 2, 0, 1, 2]),
    (0x5E, 4, &[2, 3, 0, 1, 2, 3]),
    (0x5F, 2, &[1, 0]),
];

/// In the order of their opcodes.
const CONDITIONS: [fn(&i32, &i32) -> bool; 6] =
    [i32::eq, i32::ne, i32::lt, i32::ge, i32::gt, i32::le];

/// Writes bytecode, and runs each instruction as it is written.
struct Machine {
    code: Vec<u8>,
    locals: [i32; LOCALS],
    operands: Vec<i32>,
}

impl Machine {
    fn pop(&mut self) -> i32 {
        self.operands.pop().unwrap()
    }

    fn push_constant(&mut self, value: i8) {
        self.code.extend([BIPUSH, value.cast_unsigned()]);
        self.operands.push(value.into());
    }

    fn load(&mut self, local: usize) {
        self.code.extend([ILOAD, local as u8]);
        self.operands.push(self.locals[local]);
    }

    fn binary(&mut self, (opcode, operation): (u8, Binary)) {
        self.code.push(opcode);
        let right = self.pop();
        let left = self.pop();
        self.operands.push(operation(left, right));
    }

    fn increment(&mut self, local: usize, amount: i8) {
        self.code.extend([IINC, local as u8, amount.cast_unsigned()]);
        self.locals[local] = self.locals[local].wrapping_add(amount.into());
    }

    /// A branch over an increment, with whatever else is on the stack left there.
    fn branch(&mut self, random: &mut Rng, local: usize) {
        let condition = random.usize(..CONDITIONS.len());
        let (first_opcode, right) = if random.bool() { (IFEQ, 0) } else { (IF_ICMPEQ, self.pop()) };
        self.code.extend([first_opcode + condition as u8, 0, 6]);
        let unchanged = self.locals;
        self.increment(local, 7);
        if CONDITIONS[condition](&self.pop(), &right) {
            self.locals = unchanged;
        }
    }

    fn step(&mut self, random: &mut Rng) {
        let depth = self.operands.len();
        let local = random.usize(..LOCALS);
        match random.u8(..12) {
            0..3 if depth < MAX_DEPTH => self.load(local),
            3..5 if depth < MAX_DEPTH => self.push_constant(random.i8(-3..40)),
            5 => self.increment(local, random.i8(..)),
            6 if depth >= 1 => {
                self.code.extend([ISTORE, local as u8]);
                self.locals[local] = self.pop();
            }
            7..9 if depth >= 2 => self.binary(random.choice(BINARY).unwrap()),
            9 if depth >= 2 => self.branch(random, local),
            _ => {
                let (opcode, taken, pushed) = random.choice(SHUFFLES).unwrap();
                if (taken..MAX_DEPTH).contains(&depth) {
                    self.code.push(opcode);
                    let values = self.operands.split_off(depth - taken);
                    self.operands.extend(pushed.iter().map(|&index| values[index]));
                }
            }
        }
    }

    /// Returns a hash of all the locals and operands.
    fn finish(&mut self) -> i32 {
        (0..LOCALS).for_each(|local| self.load(local));
        while self.operands.len() > 1 {
            self.push_constant(31);
            self.binary((IMUL, i32::wrapping_mul));
            self.binary((IADD, i32::wrapping_add));
        }
        self.code.push(IRETURN);
        self.pop()
    }
}

/// The fast form defers loads and folds constants and stores, which a later write must not overtake.
#[test]
fn random_bytecode_computes_what_the_specification_says_in_each_form() {
    in_vm(|thread| {
        let mut builder = ClassBuilder::new();
        let mut cases = Vec::new();
        for seed in 0..1500 {
            let mut random = Rng::with_seed(seed);
            let arguments = [random.i32(..), random.i32(-2..3), random.i32(-100..100)];
            let mut machine = Machine { code: Vec::new(), locals: arguments, operands: Vec::new() };
            (0..random.usize(1..60)).for_each(|_| machine.step(&mut random));
            cases.push((arguments, machine.finish()));
            builder.add_method(&format!("seed{seed}"), "(III)I", &machine.code);
        }
        for (method, (arguments, expected)) in builder.define(thread).methods().iter().zip(cases) {
            for form in [Form::Fast, Form::Exact, Form::Stepping] {
                let result = testing::interpret(thread, method, form, &arguments);
                assert_eq!(result, expected, "{} in the form {form:?}", method.name());
            }
        }
    });
}

#[test]
fn the_jdks_methods_have_one_frame_layout_and_an_exact_instruction_for_each_bytecode() {
    in_vm(|thread| {
        let names =
            ["java/lang/String", "java/util/concurrent/ConcurrentHashMap", "java/math/BigDecimal"];
        for method in names.into_iter().flat_map(|name| testing::class(thread, name).methods()) {
            let body = method.body();
            body.analyse().unwrap();
            let Some(flow) = body.flow() else { continue };
            let [fast, exact] = [Form::Fast, Form::Exact].map(|form| body.form(form));
            assert_eq!(fast.layout.size, exact.layout.size);
            for node in flow.ids() {
                let insn = exact.insn_at(node);
                assert_eq!(
                    (insn.bci, exact.node_of(insn)),
                    (flow.node(node).bci, node),
                    "{method}"
                );
                assert!(exact.deferred(insn).is_empty());
                let slots = exact.layout.locals() + usize::from(flow.node(node).depth);
                assert_eq!(body.slot_types(node).len(), slots, "{method}");
            }
        }
    });
}

#[test]
fn a_local_that_two_paths_fill_differently_is_no_reference_where_they_meet() {
    in_vm(|thread| {
        let mut builder = ClassBuilder::new();
        // aconst_null, astore_1, iload_0, ifeq +5, iconst_0, istore_1, return
        builder.add_method("merge", "(I)V", &[0x01, 0x4C, 0x1A, IFEQ, 0, 5, 0x03, 0x3C, 0xB1]);
        let body = builder.define(thread).method_at(0).unwrap().body();
        body.analyse().unwrap();
        let second_local: Vec<_> =
            body.flow().unwrap().ids().map(|at| body.slot_types(at)[1]).collect();
        use SlotType::{Reference, Unusable};
        assert_eq!(
            second_local,
            [Unusable, Unusable, Reference, Reference, Reference, Reference, Unusable]
        );
    });
}
