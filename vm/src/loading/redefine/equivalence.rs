//! Decides whether a redefined method is equivalent to its old version, modulo the constant pool (EMCP). If so, its
//! running frames move to the new version.

use fathom_classfile::{ClassFile, Code, Constant, Handler, Instruction, MethodInfo, bytecode};

use crate::model::Body;

/// Tells the texts that are to be left out of a comparison.
type Omit<'o> = &'o mut dyn FnMut(&str) -> bool;

/// Whether a frame of `old` can go on in `new`.
pub fn is_equivalent(old: &Body, new: &Body) -> bool {
    old.is_synchronized() == new.is_synchronized()
        && has_same_code((old.file(), old.info()), (new.file(), new.info()))
}

/// Whether the two differ in nothing but where their constants lie in the pool.
pub(super) fn has_same_code(
    (old, old_info): (&ClassFile, &MethodInfo),
    (new, new_info): (&ClassFile, &MethodInfo),
) -> bool {
    let (Some(old_code), Some(new_code)) = (&old_info.code, &new_info.code) else {
        return old_info.code.is_none() && new_info.code.is_none();
    };
    let text = |file, index| constant_text(file, index, 0, &mut |_| false);
    let shape = |file, code: &Code| {
        (code.max_locals, code.max_stack, code.bytecode.len(), handlers_text(file, code))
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
                old_code.bytecode[bci] == new_code.bytecode[bci] && text(old, was) == text(new, is)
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

fn handlers_text(file: &ClassFile, code: &Code) -> Vec<String> {
    let describe = |handler: &Handler| {
        let caught = handler.catch_type.and_then(|index| file.pool.class_name(index));
        format!("{} {} {} {caught:?}", handler.start, handler.end, handler.handler)
    };
    code.handlers.iter().map(describe).collect()
}

/// A method's handlers and instructions, written out with no index of the pool in them.
pub(super) fn code_text(file: &ClassFile, info: &MethodInfo, omit: Omit) -> Vec<String> {
    let Some(code) = &info.code else { return Vec::new() };
    let mut lines = handlers_text(file, code);
    let mut bci = 0;
    while let Ok((instruction, next)) = bytecode::decode(code.bytecode, bci) {
        lines.push(match (instruction, pool_operand(instruction)) {
            // Which of its two opcodes it has depends on the index.
            (Instruction::Ldc(index), _) => constant_text(file, index, 0, omit),
            (_, Some(index)) => {
                format!("{} {}", code.bytecode[bci], constant_text(file, index, 0, omit))
            }
            (_, None) => format!("{:?}", &code.bytecode[bci..next]),
        });
        bci = next;
    }
    lines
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
fn constant_text(file: &ClassFile, index: u16, depth: u8, omit: Omit) -> String {
    const DEEPEST: u8 = 6;
    let constant = file.pool.get(index).filter(|_| depth < DEEPEST);
    if matches!(constant, Some(Constant::Utf8(contents)) if omit(contents.as_str())) {
        return String::new();
    }
    let mut text = |index| constant_text(file, index, depth + 1, omit);
    match constant {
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
