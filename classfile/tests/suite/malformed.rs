//! Class files at the edges of the format get the verdict, and the message, that HotSpot gives them.

use std::fs;

use fathom_classfile::{Checks, ClassFile};

use crate::{jdk_tool, source};

const PUBLIC: u16 = 0x1;
const STATIC: u16 = 0x8;
const NATIVE: u16 = 0x100;
const ABSTRACT: u16 = 0x400;
const INTERFACE: u16 = 0x600;

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn list(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

/// A class named `C`. Constants 1 and 2 are its name and itself, and 3 and 4 are `Object`'s.
#[derive(Default)]
struct Class {
    version: u16,
    pool: Vec<Vec<u8>>,
    access: u16,
    this: u16,
    superclass: u16,
    interfaces: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    attributes: Vec<Vec<u8>>,
    trailer: Vec<u8>,
}

impl Class {
    fn build(change: fn(&mut Class)) -> Vec<u8> {
        let mut class = Class { version: 61, access: PUBLIC, ..Class::default() };
        class.this = class.class("C");
        class.superclass = class.class("java/lang/Object");
        change(&mut class);
        [
            words(&[0xcafe, 0xbabe, 0, class.version, class.pool.len() as u16 + 1]),
            class.pool.concat(),
            words(&[class.access, class.this, class.superclass]),
            list(&class.interfaces),
            list(&class.fields),
            list(&class.methods),
            list(&class.attributes),
            class.trailer,
        ]
        .concat()
    }

    fn constant(&mut self, tag: u8, body: &[u8]) -> u16 {
        self.pool.push([&[tag], body].concat());
        self.pool.len() as u16
    }

    fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    fn reference(&mut self, tag: u8, name: &str, descriptor: &str) -> u16 {
        let pair = words(&[self.utf8(name), self.utf8(descriptor)]);
        let pair = self.constant(12, &pair);
        self.constant(tag, &words(&[2, pair]))
    }

    fn attribute(&mut self, name: &str, body: &[u16]) -> Vec<u8> {
        words(&[&[self.utf8(name), 0, body.len() as u16 * 2], body].concat())
    }

    fn class_attribute(&mut self, name: &str, body: &[u16]) {
        let attribute = self.attribute(name, body);
        self.attributes.push(attribute);
    }

    fn member(&mut self, access: u16, name: &str, descriptor: &str, attributes: &[(&str, &[u16])]) {
        let attributes: Vec<_> =
            attributes.iter().map(|(name, body)| self.attribute(name, body)).collect();
        let member =
            [words(&[access, self.utf8(name), self.utf8(descriptor)]), list(&attributes)].concat();
        if descriptor.starts_with('(') {
            self.methods.push(member)
        } else {
            self.fields.push(member)
        }
    }

    /// A method of `nop; return` with one local, whose code ends in `tables`.
    fn method_with(&mut self, descriptor: &str, tables: &[u16]) {
        self.member(
            STATIC,
            "m",
            descriptor,
            &[("Code", &[&[0, 1, 0, 2, 0x00b1], tables].concat())],
        );
    }

    fn code_attribute(&mut self, name: &str, body: &[u16]) {
        let head = [0, 1, self.utf8(name), 0, body.len() as u16 * 2];
        self.method_with("()V", &[&head, body].concat());
    }
}

#[rustfmt::skip]
const CASES: &[fn(&mut Class)] = &[
    |_| {},
    |c| c.trailer.push(0),
    |c| c.this = 1,
    |c| c.superclass = 0,
    |c| c.superclass = c.class("[I"),
    |c| c.access = 0x410,
    |c| c.access = 0x200,
    |c| (c.version, c.access) = (45, 0x220),
    |c| (c.access, c.superclass) = (INTERFACE, c.class("java/lang/Number")),
    |c| c.interfaces = vec![words(&[1])],
    |c| c.interfaces = vec![words(&[c.class("java/lang/Runnable")]); 2],
    |c| _ = c.constant(2, &[]),
    |c| _ = c.constant(5, &[0; 8]),
    |c| _ = c.constant(8, &[0, 99]),
    |c| _ = c.constant(1, &[0, 2, 0xc1, 0x81]),
    |c| _ = c.constant(15, &[10, 0, 1]),
    |c| _ = c.utf8("\0"),
    |c| _ = c.class("a.b"),
    |c| _ = c.class("[V"),
    |c| _ = c.reference(9, "f", "()V"),
    |c| _ = c.reference(10, "m", "I"),
    |c| _ = c.reference(10, "<clinit>", "()V"),
    |c| _ = c.reference(10, "<init>", "()I"),
    |c| _ = c.reference(18, "m", "()V"),
    |c| (c.version, _) = (50, c.constant(16, &[0, 1])),
    |c| c.member(0x3, "f", "I", &[]),
    |c| c.member(0x50, "f", "I", &[]),
    |c| c.member(0, "a;b", "I", &[]),
    |c| c.member(0, "a-b", "I", &[]),
    |c| (c.version, _) = (48, c.member(0, "a-b", "I", &[])),
    |c| c.member(0, "f", "V", &[]),
    |c| (0..2).for_each(|_| c.member(0, "f", "I", &[])),
    |c| c.member(STATIC, "f", "I", &[("ConstantValue", &[1])]),
    |c| c.member(STATIC, "f", "LC;", &[("ConstantValue", &[1])]),
    |c| c.member(0, "f", "I", &[("ConstantValue", &[1])]),
    |c| (c.access, _) = (INTERFACE, c.member(PUBLIC, "f", "I", &[])),
    |c| (c.access, _) = (INTERFACE, c.member(ABSTRACT, "m", "()V", &[])),
    |c| c.member(0, "m", "()V", &[]),
    |c| c.member(NATIVE, "<m>", "()V", &[]),
    |c| c.member(NATIVE, "m", "(V)V", &[]),
    |c| c.member(NATIVE, "<init>", "()V", &[]),
    |c| c.member(NATIVE, "<clinit>", "()V", &[]),
    |c| c.member(ABSTRACT | STATIC, "m", "()V", &[]),
    |c| c.member(NATIVE, "m", &format!("({})V", "I".repeat(254)), &[]),
    |c| c.member(NATIVE, "m", &format!("({})V", "I".repeat(255)), &[]),
    |c| (0..2).for_each(|_| c.member(NATIVE, "m", "()V", &[])),
    |c| c.member(NATIVE, "m", "()V", &[("Code", &[])]),
    |c| c.member(NATIVE, "m", "()V", &[("Exceptions", &[1, 1])]),
    |c| c.member(STATIC, "m", "()V", &[("Code", &[0; 6])]),
    |c| c.method_with("(I)V", &[0, 0]),
    |c| c.method_with("(J)V", &[0, 0]),
    |c| c.method_with("()V", &[0, 0, 0]),
    |c| c.method_with("()V", &[1, 0, 3, 0, 0, 0]),
    |c| c.method_with("()V", &[1, 0, 1, 2, 0, 0]),
    |c| c.method_with("()V", &[1, 0, 1, 0, 1, 0]),
    |c| c.code_attribute("LineNumberTable", &[1, 2, 1]),
    |c| c.code_attribute("LineNumberTable", &[2, 0, 1]),
    |c| c.code_attribute("LocalVariableTable", &[1, 0, 3, 1, 1, 0]),
    |c| c.code_attribute("LocalVariableTable", &[1, 0, 2, 1, 1, 0]),
    |c| c.code_attribute("LocalVariableTable", &[1, 0, 2, 1, 1, 1]),
    |c| c.class_attribute("Unknown", &[7]),
    |c| c.class_attribute("SourceFile", &[2]),
    |c| c.class_attribute("Signature", &[2]),
    |c| c.class_attribute("InnerClasses", &[1, 2, 2, 0, 0]),
    |c| c.class_attribute("InnerClasses", &[1, 1, 0, 0, 0]),
    |c| c.class_attribute("EnclosingMethod", &[4, 1]),
    |c| c.class_attribute("EnclosingMethod", &[1, 0]),
    |c| c.class_attribute("NestHost", &[1]),
    |c| (c.version, _) = (54, c.class_attribute("NestHost", &[1])),
    |c| c.class_attribute("NestMembers", &[1, 1]),
    |c| c.class_attribute("BootstrapMethods", &[1, 1, 0]),
];

#[test]
fn verdicts_and_messages_are_hotspots() {
    let mut classes: Vec<_> = CASES.iter().map(|&change| Class::build(change)).collect();
    classes.push(b"This is not a class file.".to_vec());

    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> =
        (0..classes.len()).map(|case| folder.path().join(case.to_string())).collect();
    for (path, bytes) in paths.iter().zip(&classes) {
        fs::write(path, bytes).unwrap();
    }
    let verdicts = jdk_tool("java", |java| java.arg(source("Define.java")).arg("C").args(&paths));
    assert_eq!(verdicts.lines().count(), classes.len());

    let mut differences = Vec::new();
    for (case, (bytes, hotspot)) in classes.iter().zip(verdicts.lines()).enumerate() {
        let ours = match ClassFile::parse(bytes, Checks::Full) {
            Ok(_) => "ok".to_owned(),
            Err(error) => error.for_class("C").to_string(),
        };
        if ours != hotspot {
            differences.push(format!("case {case}: HotSpot says '{hotspot}', not '{ours}'"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
