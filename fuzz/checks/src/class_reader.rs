//! The class reader: nothing panics, and the full checks accept only what the trusting ones do.

use std::hint::black_box;

use fathom_classfile::{
    Checks, ClassFile, Code, Constant, ConstantPool, Kind, bytecode, descriptor, mutf8,
};

pub fn check(input: &[u8]) -> bool {
    let checked = ClassFile::parse(input, Checks::Full).map_err(|error| error.to_string());
    let Ok(trusted) = ClassFile::parse(input, Checks::Trusted) else {
        assert!(checked.is_err(), "only the full checks accept it");
        return false;
    };
    read_pool(&trusted.pool);
    for field in &trusted.fields {
        black_box(field.has_annotation(&trusted.pool, "LAbsent;"));
    }
    for method in &trusted.methods {
        black_box(method.has_annotation(&trusted.pool, "LAbsent;"));
        method.code.iter().for_each(read_code);
    }
    // A module descriptor is read without checks.
    let Some(class) = checked.ok().filter(|class| !class.access.is_module()) else { return false };
    assert!(descriptor::is_class_name(class.name()));
    for field in &class.fields {
        assert!(class.pool.utf8(field.descriptor).is_some_and(descriptor::is_field));
    }
    for method in &class.methods {
        check_method_descriptor(class.pool.utf8(method.descriptor).unwrap());
    }
    true
}

fn read_pool(pool: &ConstantPool<'_>) {
    for (constant, index) in pool.iter().zip(0..=u16::MAX) {
        black_box((pool.member(index), pool.dynamic(index), pool.class_name(index)));
        if let Constant::Utf8(utf8) = constant {
            let text = utf8.as_str();
            black_box((descriptor::slots_and_result(text), descriptor::is_method(text)));
            if !utf8.as_bytes().is_ascii() {
                assert_eq!(
                    String::from_utf16_lossy(&mutf8::to_utf16(utf8.as_bytes()).unwrap()),
                    text
                );
                black_box(descriptor::java_name(text));
            }
        }
    }
}

fn read_code(code: &Code<'_>) {
    black_box((code.local_variables(), code.line_at(3)));
    let mut bci = 0;
    while let Ok((_, next)) = bytecode::decode(code.bytecode, bci) {
        assert!(bci < next && next <= code.bytecode.len());
        black_box(bytecode::switch_at(code.bytecode, bci).ok());
        bci = next;
    }
}

/// The one-pass count of slots agrees with the parameters taken one by one.
fn check_method_descriptor(text: &str) {
    assert!(descriptor::is_method(text));
    let slots = descriptor::parameters(text).map(|parameter| Kind::of(parameter).slots()).sum();
    assert_eq!(descriptor::slots_and_result(text), (slots, Kind::of(descriptor::result(text))));
}
