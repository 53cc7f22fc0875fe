//! What is read from `Sample.java`'s classes is what its source says.

use fathom_classfile::{Checks, ClassFile, Constant, Instruction, MethodInfo, bytecode, mutf8};

use crate::{SAMPLE_CLASSES, SAMPLES};

fn class(name: &str) -> ClassFile<'static> {
    let index = SAMPLE_CLASSES.iter().position(|&sample| sample == name).unwrap();
    ClassFile::parse(&SAMPLES[index], Checks::Full).unwrap()
}

fn method<'c>(class: &'c ClassFile<'static>, name: &str) -> &'c MethodInfo<'static> {
    class.methods.iter().find(|method| class.pool.utf8(method.name) == Some(name)).unwrap()
}

#[test]
fn reads_a_class_and_its_relations() {
    let sample = class("Sample");
    let names = |indexes: &[u16]| -> Vec<_> {
        indexes.iter().map(|&index| sample.pool.class_name(index).unwrap()).collect()
    };
    assert_eq!(sample.name(), "Sample");
    assert_eq!(names(sample.super_class.as_slice()), ["java/lang/Object"]);
    assert_eq!(names(&sample.interfaces), ["java/lang/Cloneable"]);
    assert_eq!(names(sample.permitted_subclasses.as_ref().unwrap()), ["Sample$Child"]);
    assert_eq!(names(&method(&sample, "guarded").exceptions), ["java/io/IOException"]);
    assert_eq!(sample.nest_members.len(), 4);
    assert_eq!(sample.pool.utf8(sample.source_file.unwrap()), Some("Sample.java"));
    let Some(&Constant::MethodHandle { member, .. }) =
        sample.pool.get(sample.bootstrap_methods[0].handle)
    else {
        panic!("the bootstrap method is not a handle");
    };
    assert_eq!(sample.pool.member(member).unwrap().name, "metafactory");

    let anonymous = class("Sample$1");
    assert_eq!(anonymous.pool.class_name(anonymous.nest_host.unwrap()), Some("Sample"));
    assert_eq!(
        anonymous.pool.class_name(anonymous.enclosing_method.unwrap().class),
        Some("Sample")
    );

    let point = class("Sample$Point");
    let components = point.record_components.as_ref().unwrap();
    assert_eq!(point.pool.utf8(components[0].name), Some("x"));
    assert_eq!(
        point.pool.utf8(components[1].signature.unwrap()),
        Some("Ljava/util/List<Ljava/lang/String;>;")
    );
}

#[test]
fn constants_keep_every_code_unit() {
    let sample = class("Sample");
    let value = |field: usize| sample.pool.get(sample.fields[field].constant_value.unwrap());
    assert_eq!(value(0), Some(&Constant::Long(1 << 40)));
    let Some(&Constant::String { text }) = value(1) else { panic!("ODD is not a string") };
    assert_eq!(sample.pool.utf8(text), Some("nul\0 pair😀 lone\u{fffd}"));
    assert_eq!(
        mutf8::to_utf16(sample.pool.utf8_bytes(text).unwrap()).unwrap().last(),
        Some(&0xd800)
    );
    assert_eq!(sample.pool.raw_bytes(), &SAMPLES[0][10..][..sample.pool.raw_bytes().len()]);
    assert_eq!(
        SAMPLES[0][10 + sample.pool.raw_bytes().len()..][..2],
        sample.access.bits().to_be_bytes()
    );
}

#[test]
fn reads_a_methods_tables_and_annotations() {
    let sample = class("Sample");
    let guarded = method(&sample, "guarded");
    assert!(guarded.has_annotation(&sample.pool, "Ljava/lang/Deprecated;"));
    assert!(!guarded.has_annotation(&sample.pool, "Ljava/lang/Override;"));

    let code = guarded.code.as_ref().unwrap();
    assert_eq!(code.lines().map(|entry| entry.line).collect::<Vec<_>>(), [24, 25, 26]);
    assert_eq!([1, code.handlers[0].handler].map(|bci| code.line_at(bci)), [Some(24), Some(25)]);
    let mut variables = code.local_variables();
    variables.sort_by_key(|variable| variable.slot);
    let variables: Vec<_> = variables
        .iter()
        .map(|variable| (sample.pool.utf8(variable.name).unwrap(), variable.signature.is_some()))
        .collect();
    assert_eq!(variables, [("this", true), ("names", true), ("e", false)]);
    assert!(method(&sample, "outside").code.is_none());
}

#[test]
fn decodes_both_kinds_of_switch() {
    let sample = class("Sample");
    let code = method(&sample, "choose").code.as_ref().unwrap().bytecode;
    let mut cases = Vec::new();
    let mut bci = 0;
    while bci < code.len() {
        let (instruction, next) = bytecode::decode(code, bci).unwrap();
        if instruction == Instruction::Switch {
            for (key, target) in bytecode::switch_at(code, bci).unwrap().cases {
                cases.push((key, bytecode::decode(code, target.into()).unwrap().0));
            }
        }
        bci = next;
    }
    use Instruction::{Increment, Int, Load};
    let load = Load(fathom_classfile::Kind::Int, 0);
    assert_eq!(
        cases,
        [(1, Increment(0, 1000)), (2, load), (3, Increment(0, -1)), (-5, Int(1)), (5000, Int(2))]
    );
}
