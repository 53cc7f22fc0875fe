//! Reads a whole heap dump, and checks that it is well formed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

const OBJECT: u8 = 2;

type Id = u64;

#[derive(Default)]
struct Class {
    superclass: Id,
    statics: Vec<(Id, u8, u64)>,
    fields: Vec<(Id, u8)>,
}

#[derive(Default)]
pub struct HeapDump {
    texts: HashMap<Id, String>,
    names: HashMap<Id, Id>,
    classes: HashMap<Id, Class>,
    /// Each with its class, and its fields' bytes.
    instances: HashMap<Id, (Id, Vec<u8>)>,
    /// Each with its elements' type, and their bits.
    arrays: HashMap<Id, (u8, Vec<u64>)>,
    roots: Vec<Id>,
    /// The names of the methods in stack traces.
    pub methods: HashSet<String>,
}

struct Input<'b>(&'b [u8]);

impl<'b> Input<'b> {
    fn take(&mut self, length: u64) -> &'b [u8] {
        self.0.split_off(..length as usize).expect("the dump is cut short")
    }

    fn number(&mut self, size: u64) -> u64 {
        self.take(size).iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn value(&mut self, kind: u8) -> u64 {
        self.number(if kind == OBJECT { 8 } else { 1 << (kind % 4) })
    }
}

impl HeapDump {
    pub fn read(path: &Path) -> Self {
        let bytes = fs::read(path).unwrap();
        let mut input = Input(bytes.strip_prefix(b"JAVA PROFILE 1.0.2\0\0\0\0\x08").unwrap());
        input.take(8);
        let mut dump = Self::default();
        loop {
            let [tag, _, length] = [1, 4, 4].map(|size| input.number(size));
            let mut body = Input(input.take(length));
            match tag {
                0x01 => {
                    _ = dump.texts.insert(body.number(8), String::from_utf8_lossy(body.0).into())
                }
                0x02 => {
                    let [_, class, _, name] = [4, 8, 4, 8].map(|size| body.number(size));
                    dump.names.insert(class, name);
                }
                0x04 => {
                    _ = dump
                        .methods
                        .insert(dump.texts[&[8, 8].map(|size| body.number(size))[1]].clone())
                }
                0x1C => {
                    while !body.0.is_empty() {
                        dump.sub_record(&mut body)
                    }
                }
                0x2C => break,
                _ => {}
            }
        }
        assert!(input.0.is_empty());
        dump
    }

    fn sub_record(&mut self, input: &mut Input) {
        let [tag, id] = [1, 8].map(|size| input.number(size));
        match tag {
            0x20 => {
                let mut class = Class {
                    superclass: [4, 8].map(|size| input.number(size))[1],
                    ..Class::default()
                };
                input.take(5 * 8 + 4);
                assert_eq!(input.number(2), 0);
                for _ in 0..input.number(2) {
                    let (name, kind) = (input.number(8), input.number(1) as u8);
                    class.statics.push((name, kind, input.value(kind)));
                }
                class.fields = (0..input.number(2))
                    .map(|_| (input.number(8), input.number(1) as u8))
                    .collect();
                self.classes.insert(id, class);
            }
            0x21 => {
                let [_, class, length] = [4, 8, 4].map(|size| input.number(size));
                self.instances.insert(id, (class, input.take(length).into()));
            }
            0x22 | 0x23 => {
                let [_, length, kind] =
                    [4, 4, if tag == 0x22 { 8 } else { 1 }].map(|size| input.number(size));
                let kind = if tag == 0x22 { OBJECT } else { kind as u8 };
                self.arrays.insert(id, (kind, (0..length).map(|_| input.value(kind)).collect()));
            }
            _ => {
                input.take(match tag {
                    1 | 2 | 3 | 8 => 8,
                    5 | 7 | 0xFF => 0,
                    _ => panic!("unknown sub-record {tag:#x}"),
                });
                self.roots.push(id);
            }
        }
    }

    fn class_named(&self, name: &str) -> Id {
        *self.names.iter().find(|(_, text)| self.texts[text] == name).unwrap().0
    }

    pub fn count(&self, name: &str) -> usize {
        let class = self.class_named(name);
        self.instances.values().filter(|instance| instance.0 == class).count()
    }

    pub fn static_field(&self, class: &str, name: &str) -> u64 {
        let statics = &self.classes[&self.class_named(class)].statics;
        statics.iter().find(|field| self.texts[&field.0] == name).unwrap().2
    }

    /// The name, type and bits of each field.
    fn fields(&self, object: Id) -> Vec<(&str, u8, u64)> {
        let (class, bytes) = &self.instances[&object];
        let mut input = Input(bytes);
        let chain = std::iter::successors(self.classes.get(class), |class| {
            self.classes.get(&class.superclass)
        });
        let declared = chain.flat_map(|class| &class.fields);
        let fields =
            declared.map(|(name, kind)| (&*self.texts[name], *kind, input.value(*kind))).collect();
        assert!(input.0.is_empty());
        fields
    }

    pub fn field(&self, object: Id, name: &str) -> u64 {
        self.fields(object).into_iter().find(|field| field.0 == name).unwrap().2
    }

    pub fn elements(&self, array: Id) -> &[u64] {
        &self.arrays[&array].1
    }

    /// The references that lead to no object in the dump.
    pub fn dangling(&self) -> Vec<Id> {
        let fields = self
            .instances
            .keys()
            .flat_map(|&object| self.fields(object))
            .map(|field| (field.1, field.2));
        let statics =
            self.classes.values().flat_map(|class| &class.statics).map(|field| (field.1, field.2));
        let elements = self
            .arrays
            .values()
            .flat_map(|(kind, values)| values.iter().map(|&value| (*kind, value)));
        let references =
            fields.chain(statics).chain(elements).filter(|&(kind, id)| kind == OBJECT && id != 0);
        let exists = |id: &Id| {
            self.instances.contains_key(id)
                || self.arrays.contains_key(id)
                || self.classes.contains_key(id)
        };
        references
            .map(|(_, id)| id)
            .chain(self.roots.iter().copied())
            .filter(|id| !exists(id))
            .collect()
    }
}
