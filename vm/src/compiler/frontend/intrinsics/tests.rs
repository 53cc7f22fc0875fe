use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::verify_function;

use super::expansion::Expansion;
use super::row::Row;
use super::table::INTRINSICS;
use crate::compiler::ir::target::{self, Verification};
use crate::compiler::ir::{Emitter, Region};
use crate::compiler::lower::ir_type;
use crate::image::release;
use crate::model::Method;
use crate::testing;

/// The methods that only some of the supported JDKs have.
const OPTIONAL: &[(&str, &str)] = &[
    ("com/sun/crypto/provider/ChaCha20Cipher", "implChaCha20Block"),
    ("java/lang/StringCoding", "countPositives"),
    ("java/lang/StringUTF16", "equals"),
    ("java/lang/Thread", "currentCarrierThread"),
    ("java/lang/Thread", "ensureMaterializedForStackWalk"),
    ("java/lang/Thread", "scopedValueCache"),
    ("java/lang/Thread", "setCurrentThread"),
    ("java/lang/Thread", "setScopedValueCache"),
    ("java/lang/VirtualThread", "notifyJvmtiDisableSuspend"),
    ("java/lang/VirtualThread", "notifyJvmtiHideFrames"),
];

fn check_pure(method: &Method, expansion: Expansion) {
    let (mut ir, [frame]) = Emitter::new::<extern "C" fn(usize)>();
    let load = |kind| ir.load(ir_type(kind), Region::Frame, frame, 0);
    let arguments: Vec<_> = method.argument_kinds().map(load).collect();
    let result = match (expansion, &arguments[..]) {
        (Expansion::Unary(emit), &[only]) => emit(&mut ir, only),
        (Expansion::Binary(emit), &[one, two]) => emit(&mut ir, one, two),
        _ => panic!("the row for {method} has the wrong arity"),
    };
    assert_eq!(ir.type_of(result), ir_type(method.result_kind()), "{method}");
    ir.ins().return_(&[]);
    let verdict = verify_function(&ir.function, &*target::host(Verification::On).unwrap());
    assert!(verdict.is_ok(), "{method}: {verdict:?}");
}

#[test]
fn every_row_fits_a_method_of_the_jdk() {
    for &(owner, rows) in INTRINSICS {
        let is_for_virtual_threads =
            matches!(owner, "java/lang/VirtualThread" | "jdk/internal/vm/Continuation");
        if is_for_virtual_threads && release::running() == release::Release::Jdk17 {
            continue;
        }
        let class = testing::in_vm(|thread| testing::class(thread, owner));
        for &Row { name, descriptor, expansion, .. } in rows {
            let Some(method) = class.declared_method(name, descriptor) else {
                assert!(
                    OPTIONAL.contains(&(owner, name)),
                    "there is no {owner}.{name}{descriptor}"
                );
                continue;
            };
            match expansion {
                Expansion::Unary(_) | Expansion::Binary(_) => check_pure(method, expansion),
                Expansion::Stub(stub) => {
                    assert_eq!(stub.has_receiver, !method.is_static(), "{method}")
                }
                _ => {}
            }
        }
    }
}

#[test]
fn an_overload_with_another_descriptor_is_no_intrinsic() {
    let count_rows = |descriptor| {
        let method = testing::in_vm(|thread| {
            testing::method(thread, "jdk/internal/misc/Unsafe", "getIntUnaligned", descriptor)
        });
        super::rows_for(method).count()
    };
    assert_eq!(["(Ljava/lang/Object;J)I", "(Ljava/lang/Object;JZ)I"].map(count_rows), [1, 0]);
}
