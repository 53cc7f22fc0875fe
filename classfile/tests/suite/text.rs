//! Descriptors and modified UTF-8.

use fathom_classfile::{Kind, descriptor, mutf8};

#[test]
fn takes_descriptors_apart() {
    let method = "(J[[DLa)b;Z)[La)c;";
    assert_eq!(descriptor::parameters(method).collect::<Vec<_>>(), ["J", "[[D", "La)b;", "Z"]);
    assert_eq!(descriptor::result(method), "[La)c;");
    assert_eq!(descriptor::slots_and_result(method), (5, Kind::Reference));
    assert_eq!(descriptor::slots_and_result("()J"), (0, Kind::Long));
    assert!(descriptor::is_method(method));
    assert_eq!(descriptor::java_name("[Ljava/lang/String;"), "java.lang.String[]");
    assert_eq!(descriptor::java_name("[[I"), "int[][]");
}

#[test]
fn knows_malformed_descriptors() {
    let array = |dimensions| "[".repeat(dimensions) + "I";
    assert!(descriptor::is_field(&array(255)));
    for field in ["", "V", "[V", "[", "II", "L;", "La", "La.b;", "La//b;", "L/a;", "é", &array(256)]
    {
        assert!(!descriptor::is_field(field), "{field}");
    }
    for method in ["", "(", "()", "(V)V", "()VV", "I", "(L;)V", "(é)V"] {
        assert!(!descriptor::is_method(method), "{method}");
    }
}

#[test]
fn modified_utf8_holds_every_code_unit() {
    assert_eq!(*mutf8::from_str("\0é😀"), *b"\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    let units: Vec<u16> = (0..=u16::MAX).collect();
    assert_eq!(mutf8::to_utf16(&mutf8::from_utf16(&units)), Some(units));
    for bytes in [&b"\0"[..], b"\x80", b"\xc3", b"\xe0\x80", "😀".as_bytes()] {
        assert_eq!((mutf8::to_utf16(bytes), mutf8::to_str(bytes)), (None, None), "{bytes:x?}");
    }
}

#[test]
fn a_bad_byte_is_found_anywhere_in_ascii() {
    for length in 1..=20 {
        assert!(mutf8::to_str(&vec![1; length]).is_some());
        for (position, bad) in (0..length).flat_map(|position| [(position, 0), (position, 0x80)]) {
            let mut bytes = vec![b'a'; length];
            bytes[position] = bad;
            assert_eq!(mutf8::to_str(&bytes), None, "{bytes:x?}");
        }
    }
}
