//! Opcodes and their meanings, from JVMS chapter 7.

use fathom_classfile::bytecode::decode;
use fathom_classfile::{BinaryOp::*, Condition::*, Instruction as I, InvokeKind, Kind::*};

#[test]
fn folds_the_families_of_opcodes() {
    let cases: &[(&[u8], I)] = &[
        (&[0x02], I::Int(-1)),
        (&[0x0d], I::Float(2.0)),
        (&[0x10, 0x80], I::Int(-128)),
        (&[0x11, 0xff, 0x00], I::Int(-256)),
        (&[0x21], I::Load(Long, 3)),
        (&[0x2a], I::Load(Reference, 0)),
        (&[0x34], I::ArrayLoad(Char)),
        (&[0x48], I::Store(Double, 1)),
        (&[0x56], I::ArrayStore(Short)),
        (&[0x5d], I::Dup2X1),
        (&[0x6e], I::Binary(Div, Float)),
        (&[0x7d], I::Binary(Ushr, Long)),
        (&[0x82], I::Binary(Xor, Int)),
        (&[0x88], I::Convert(Long, Int)),
        (&[0x8d], I::Convert(Float, Double)),
        (&[0x90], I::Convert(Double, Float)),
        (&[0x92], I::Convert(Int, Char)),
        (&[0x98], I::CompareGreater(Double)),
        (&[0x9c, 0, 2], I::IfZero(Ge, 2)),
        (&[0xa4, 0, 0], I::IfInts(Le, 0)),
        (&[0xb0], I::Return(Reference)),
        (&[0xb9, 1, 2, 1, 0], I::Invoke(InvokeKind::Interface, 0x102)),
        (&[0xbc, 8], I::NewArray(Byte)),
        (&[0xc4, 0x3a, 1, 0], I::Store(Reference, 256)),
        (&[0xc4, 0xa9, 1, 0], I::Ret(256)),
        (&[0xc7, 0, 0], I::IfNull(Ne, 0)),
        (&[0xc9, 0, 0, 0, 4], I::Jsr(4)),
    ];
    for &(code, instruction) in cases {
        assert_eq!(decode(code, 0), Ok((instruction, code.len())), "{code:x?}");
    }
}

#[test]
fn refuses_what_is_no_instruction() {
    let switch = |opcode: u8, words: &[i32]| -> Vec<u8> {
        [opcode, 0, 0, 0]
            .into_iter()
            .chain(words.iter().flat_map(|word| word.to_be_bytes()))
            .collect()
    };
    for (code, reason) in [
        (vec![0xca], "Bad instruction"),
        (vec![0xc4, 0x60, 0, 0], "Bad wide instruction"),
        (vec![0x11, 0], "Code stops"),
        (vec![0xa7, 0, 3], "Illegal target"),
        (vec![0xa7, 0xff, 0xff], "Illegal target"),
        (vec![0xbc, 3], "Illegal primitive array type"),
        (switch(0xaa, &[0, 1, 0]), "low must be less"),
        (switch(0xaa, &[0, i32::MIN, i32::MAX]), "Code stops"),
        (switch(0xab, &[0, 2, 7, 0, 7, 0]), "Bad lookupswitch"),
    ] {
        let error = decode(&code, 0).unwrap_err().to_string();
        assert!(error.starts_with(reason), "{code:x?}: {error}");
    }
}
