//! Writing a small class file, for tests that need bytecode which `javac` does not emit.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::loading;
use crate::loading::Origin;
use crate::model::{Class, Loader};
use crate::threads::Thread;

/// A class of static methods, with a name of its own.
pub struct ClassBuilder {
    constants: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    this_class: u16,
}

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

impl ClassBuilder {
    /// Each method has so many locals, and room for so many operands.
    pub const SLOTS: u16 = 32;

    pub fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("Generated{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let mut builder = Self { constants: Vec::new(), methods: Vec::new(), this_class: 0 };
        builder.this_class = builder.class_constant(&name);
        builder
    }

    fn constant(&mut self, tag: u8, contents: &[u8]) -> u16 {
        self.constants.push([&[tag], contents].concat());
        self.constants.len() as u16
    }

    fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn class_constant(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    /// The operand of an `invokestatic` of one of this class's methods.
    pub fn method_ref(&mut self, name: &str, descriptor: &str) -> [u8; 2] {
        let name_and_type = [self.utf8(name), self.utf8(descriptor)];
        let name_and_type = self.constant(12, &words(&name_and_type));
        self.constant(10, &words(&[self.this_class, name_and_type])).to_be_bytes()
    }

    pub fn add_method(&mut self, name: &str, descriptor: &str, bytecode: &[u8]) {
        const PUBLIC_STATIC: u16 = 0x9;
        let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
        let code = [words(&[Self::SLOTS; 2]), sized(bytecode), words(&[0, 0])].concat();
        let head = [PUBLIC_STATIC, self.utf8(name), self.utf8(descriptor), 1, self.utf8("Code")];
        self.methods.push([words(&head), sized(&code)].concat());
    }

    /// Defines and initialises the class in the boot loader, which does not verify it.
    pub fn define(mut self, thread: &mut Thread) -> &'static Class {
        const HEADER: [u16; 4] = [0xCAFE, 0xBABE, 0, 49];
        const PUBLIC_SUPER: u16 = 0x21;
        let superclass = self.class_constant("java/lang/Object");
        let bytes = [
            words(&HEADER),
            words(&[self.constants.len() as u16 + 1]),
            self.constants.concat(),
            words(&[PUBLIC_SUPER, self.this_class, superclass, 0, 0, self.methods.len() as u16]),
            self.methods.concat(),
            words(&[0]),
        ];
        let class = loading::define(thread, bytes.concat().into(), Origin::new(Loader::boot()));
        let class = class.unwrap();
        loading::initialise(thread, class).unwrap();
        class
    }
}
