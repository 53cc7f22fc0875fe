//! The walker against a model of the stack, whole and damaged.

#![expect(unsafe_code, reason = "frames are raw memory")]

use fastrand::Rng;

use super::walk::{Damage, Extent};
use super::{BreakReason, FrameRef, Header, Stack, each_reference_slot};
use crate::code::{Code, Form, Layout, NodeId};
use crate::testing::{ClassBuilder, in_vm};
use crate::threads::Thread;

/// `static void recurse(Object, int) { recurse(arg0, arg1); }`, one instruction for each bytecode.
fn recursion(thread: &mut Thread) -> &'static Code {
    const DESCRIPTOR: &str = "(Ljava/lang/Object;I)V";
    let mut builder = ClassBuilder::new();
    let [high, low] = builder.method_ref("recurse", DESCRIPTOR);
    // aload_0, iload_1, invokestatic, return
    builder.add_method("recurse", DESCRIPTOR, &[0x2A, 0x1B, 0xB8, high, low, 0xB1]);
    let body = builder.define(thread).method_at(0).unwrap().body();
    body.analyse().unwrap();
    body.form(Form::Exact)
}

/// Pushes a frame that stands at its own call.
fn push_call(stack: &Stack, code: &'static Code) -> FrameRef {
    let base = stack.top().unwrap().slot(Layout::operand(0)) as usize;
    // SAFETY: no test's stack comes near its limit, and none of these frames is run or collected.
    let frame = unsafe { stack.push_on_top(base, code) };
    frame.set_insn(code.insn_at(NodeId(2)));
    stack.set_top(Some(frame));
    frame
}

fn stack_of_calls(code: &'static Code, calls: usize) -> (Stack, Vec<FrameRef>) {
    let stack = Stack::new(1 << 20).unwrap();
    stack.push_break(BreakReason::Main, 2).unwrap();
    let frames = (0..calls).map(|_| push_call(&stack, code)).collect();
    (stack, frames)
}

fn overwrite(frame: FrameRef, offset: usize, word: usize) {
    // SAFETY: the offset is that of a word of the header, and only a checking walk reads it afterwards.
    unsafe { frame.slot(offset as i32).write(word as u64) };
}

fn damage_of(stack: &Stack) -> Option<Damage> {
    let mut walk = stack.walk();
    walk.count_calls(Extent::Whole);
    walk.damage()
}

#[test]
fn a_walk_finds_the_frames_that_were_pushed_and_agrees_with_the_counter() {
    let code = in_vm(recursion);
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let (stack, _) = stack_of_calls(code, 0);
        let mut model = vec![stack.top().unwrap()];
        for _ in 0..300 {
            match random.u8(..10) {
                0..5 => model.push(push_call(&stack, code)),
                5 => model.push(stack.push_break(BreakReason::Jni, 2).unwrap()),
                _ => match model.pop_if(|top| top.caller().is_some()) {
                    Some(top) if top.code().is_none() => stack.pop_break(top),
                    Some(top) => stack.set_top(Some(stack.pop(top))),
                    None => {}
                },
            }
            let calls = model.iter().filter(|frame| frame.code().is_some()).count();
            assert!(stack.walk().eq(model.iter().rev().copied()), "seed {seed}");
            assert_eq!(stack.counter(), calls);
            // A short walk trusts the depths that earlier ones have left in the headers.
            if let Some(extent) = random
                .choice([
                    None,
                    Some(Extent::Whole),
                    Some(Extent::NewFramesAnd(0)),
                    Some(Extent::NewFramesAnd(3)),
                ])
                .flatten()
            {
                assert_eq!(stack.walk().count_calls(extent), calls, "seed {seed}");
            }
        }
    }
}

#[test]
fn each_kind_of_damage_is_named() {
    let code = in_vm(recursion);
    let damaged = |index: usize, offset, word: fn(&[FrameRef]) -> usize| {
        let (stack, frames) = stack_of_calls(code, 5);
        overwrite(frames[index], offset, word(&frames));
        damage_of(&stack)
    };
    assert_eq!(damage_of(&stack_of_calls(code, 5).0), None);
    assert_eq!(damaged(2, Header::CALLER, |_| 8), Some(Damage::BrokenLink));
    assert_eq!(damaged(2, Header::CALLER, |all| all[4].header().addr()), Some(Damage::BrokenLink));
    assert_eq!(damaged(0, Header::CALLER, |_| 0), Some(Damage::MissingBreak));
    assert_eq!(
        damaged(3, Header::CALLER, |all| all[1].header().addr()),
        Some(Damage::MissingCaller)
    );
    assert_eq!(damaged(2, Header::INSTRUCTION, |_| 0x1000), Some(Damage::BadCode));
}

#[test]
fn a_random_word_in_a_link_or_an_instruction_pointer_ends_the_walk_without_a_crash() {
    let code = in_vm(recursion);
    let mut random = Rng::with_seed(3);
    for _ in 0..500 {
        let (stack, frames) = stack_of_calls(code, 6);
        let offset = random.choice([Header::CALLER, Header::INSTRUCTION]).unwrap();
        let word = random.usize(..) >> random.choice([0, 17, 48]).unwrap();
        overwrite(frames[random.usize(..frames.len())], offset, word);
        assert_ne!(damage_of(&stack), None, "{word:#x} at {offset}");
    }
}

#[test]
fn an_argument_is_a_root_once_though_it_lies_in_two_frames() {
    let (stack, frames) = stack_of_calls(in_vm(recursion), 3);
    let mut slots = Vec::new();
    each_reference_slot(&mut stack.walk(), &mut |slot| slots.push(slot.addr()));
    let top_operand = frames[2].slot(Layout::operand(0)).addr();
    assert_eq!(slots, [frames[2].base(), top_operand, frames[1].base(), frames[0].base()]);
}
