//! The verifier: it never panics, and code that it accepts is safe to decode and to follow.

use fathom_classfile::verify::{Hierarchy, verify};
use fathom_classfile::{Checks, ClassFile, Code, Instruction, bytecode};

const OBJECT: usize = 0;
const THROWABLE: usize = 1;
const CURRENT: usize = 2;
const SUPERCLASS: usize = 3;

/// A made-up class library, in which a class's name decides what it is. A class is an index.
struct Library(Vec<String>);

impl Library {
    fn around(file: &ClassFile<'_>) -> Self {
        let superclass = file.super_class.and_then(|index| file.pool.class_name(index));
        let names =
            ["java/lang/Object", "java/lang/Throwable", file.name(), superclass.unwrap_or("")];
        Self(names.map(str::to_owned).into())
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|known| known == name)
    }
}

impl Hierarchy for Library {
    type Class = usize;

    fn current(&self) -> usize {
        CURRENT
    }

    fn is_hidden(&self) -> bool {
        self.name(CURRENT).ends_with('0')
    }

    fn skips_empty_stack_maps(&self) -> bool {
        false
    }

    fn load(&mut self, name: &str) -> Option<usize> {
        if name.contains('?') {
            return None;
        }
        self.find(name).or_else(|| {
            self.0.push(name.to_owned());
            Some(self.0.len() - 1)
        })
    }

    fn name(&self, class: usize) -> &str {
        &self.0[class]
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        match class {
            OBJECT => None,
            CURRENT if self.name(SUPERCLASS) != self.name(OBJECT) => Some(SUPERCLASS),
            _ if self.name(class).ends_with("Exception") => Some(THROWABLE),
            _ => Some(OBJECT),
        }
    }

    fn is_interface(&self, class: usize) -> bool {
        class > SUPERCLASS && self.name(class).ends_with("able")
    }

    fn is_protected_elsewhere(&self, _: usize, name: &str, _: &str) -> bool {
        matches!(name, "clone" | "finalize")
    }
}

pub fn check(input: &[u8]) -> bool {
    // `-Xverify:all` verifies classes that were read without the format checks.
    let Ok(file) = ClassFile::parse(input, Checks::Trusted) else { return false };
    if verify(&file, &mut Library::around(&file)).is_err() {
        return false;
    }
    file.methods.iter().flat_map(|method| &method.code).for_each(check_accepted);
    true
}

/// Every instruction decodes, every local exists, and control goes only to where one starts.
fn check_accepted(code: &Code<'_>) {
    use Instruction::*;
    let mut is_start = vec![false; code.bytecode.len()];
    let mut targets: Vec<_> = code.handlers.iter().map(|handler| handler.handler).collect();
    let mut bci = 0;
    while bci < code.bytecode.len() {
        is_start[bci] = true;
        let (instruction, next) = bytecode::decode(code.bytecode, bci).unwrap();
        match instruction {
            Load(kind, local) | Store(kind, local) => {
                assert!(local + kind.slots() <= code.max_locals)
            }
            Increment(local, _) | Ret(local) => assert!(local < code.max_locals),
            IfZero(_, to) | IfInts(_, to) | IfRefs(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => {
                targets.push(to)
            }
            Switch => {
                let table = bytecode::switch_at(code.bytecode, bci).unwrap();
                targets.extend(table.cases.iter().map(|&(_, to)| to).chain([table.default]));
            }
            _ => {}
        }
        bci = next;
    }
    assert!(targets.into_iter().all(|target| is_start[usize::from(target)]));
}
