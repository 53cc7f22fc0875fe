//! Decides whether a redefined method is equivalent to its old version, modulo the constant pool (EMCP). If so, its
//! running frames move to the new version.

use fathom_classfile::{ClassFile, Constant, Instruction, bytecode};

use crate::model::Body;

/// Whether the two differ in nothing but where their constants lie in the pool.
pub(super) fn is_equivalent(old: &Body, new: &Body) -> bool {
    let (Some(old_code), Some(new_code)) = (old.code(), new.code()) else {
        return old.code().is_none() && new.code().is_none();
    };
    let shape = |body: &Body, code: &fathom_classfile::Code| {
        let handlers = code.handlers.iter().map(|handler| {
            (
                handler.start,
                handler.end,
                handler.handler,
                handler.catch_type.map(|index| constant_text(body.file(), index, 0)),
            )
        });
        (code.max_locals, code.max_stack, code.bytecode.len(), handlers.collect::<Vec<_>>())
    };
    if shape(old, old_code) != shape(new, new_code) {
        return false;
    }
    let mut bci = 0;
    while bci < old_code.bytecode.len() {
        let Ok([(before, next), (after, new_next)]) =
            decode_both([old_code.bytecode, new_code.bytecode], bci)
        else {
            return false;
        };
        let is_same = match (pool_operand(before), pool_operand(after)) {
            (Some(was), Some(is)) => {
                old_code.bytecode[bci] == new_code.bytecode[bci]
                    && constant_text(old.file(), was, 0) == constant_text(new.file(), is, 0)
            }
            _ => old_code.bytecode.get(bci..next) == new_code.bytecode.get(bci..next),
        };
        if !is_same || next != new_next {
            return false;
        }
        bci = next;
    }
    true
}

fn decode_both(
    [old, new]: [&[u8]; 2],
    bci: usize,
) -> Result<[(Instruction, usize); 2], bytecode::BytecodeError> {
    Ok([bytecode::decode(old, bci)?, bytecode::decode(new, bci)?])
}

fn pool_operand(instruction: Instruction) -> Option<u16> {
    use Instruction::*;
    match instruction {
        Ldc(index) | Ldc2(index) | GetStatic(index) | PutStatic(index) | GetField(index)
        | PutField(index) => Some(index),
        Invoke(_, index)
        | InvokeDynamic(index)
        | New(index)
        | NewRefArray(index)
        | NewMultiArray(index, _) => Some(index),
        CheckCast(index) | InstanceOf(index) => Some(index),
        _ => None,
    }
}

/// A constant written out with no index in it. A dynamic constant may contain itself, hence `depth`.
fn constant_text(file: &ClassFile, index: u16, depth: u8) -> String {
    const DEEPEST: u8 = 6;
    let text = |index| constant_text(file, index, depth + 1);
    match file.pool.get(index).filter(|_| depth < DEEPEST) {
        Some(&Constant::Class { name }) => format!("class {}", text(name)),
        Some(&Constant::String { text: contents }) => format!("string {}", text(contents)),
        Some(&Constant::MethodType { descriptor }) => format!("type {}", text(descriptor)),
        Some(&Constant::MethodHandle { kind, member }) => format!("handle {kind} {}", text(member)),
        Some(&Constant::NameAndType { name, descriptor }) => {
            format!("{} {}", text(name), text(descriptor))
        }
        Some(
            &(Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type }
            | Constant::InterfaceMethod { class, name_and_type }),
        ) => format!("{} {}", text(class), text(name_and_type)),
        Some(
            &(Constant::Dynamic { bootstrap, name_and_type }
            | Constant::InvokeDynamic { bootstrap, name_and_type }),
        ) => {
            let method = file.bootstrap_methods.get(usize::from(bootstrap)).into_iter();
            let parts: Vec<_> = method
                .flat_map(|method| [&method.handle].into_iter().chain(&method.arguments))
                .map(|&part| text(part))
                .collect();
            format!("{parts:?} {}", text(name_and_type))
        }
        Some(Constant::Utf8(contents)) => {
            format!("{:?}", contents.as_bytes().escape_ascii().to_string())
        }
        number => format!("{number:?}"),
    }
}
