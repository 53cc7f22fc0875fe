//! The processor that the code is generated for, which is the one that the VM runs on.
//!
//! Its features change only which instructions are chosen, never a result: Cranelift uses a fused
//! multiply-add only where the IR has one, and the compiler emits none.

use std::io;
use std::sync::LazyLock;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

/// Whether Cranelift checks the IR before and after each pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verification {
    On,
    Off,
}

pub fn host(verification: Verification) -> io::Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_pinned_reg", "true"),
        ("unwind_info", "false"),
        ("enable_verifier", if verification == Verification::On { "true" } else { "false" }),
    ] {
        flags.set(name, value).map_err(io::Error::other)?;
    }
    let builder = cranelift_native::builder().map_err(io::Error::other)?;
    builder.finish(settings::Flags::new(flags)).map_err(io::Error::other)
}

fn has_feature(name: &str) -> bool {
    let flags = host(Verification::Off).map(|isa| isa.isa_flags()).unwrap_or_default();
    flags.iter().any(|flag| flag.name == name && flag.as_bool() == Some(true))
}

/// Whether one instruction rounds a double to a whole number.
pub fn can_round() -> bool {
    static CAN_ROUND: LazyLock<bool> = LazyLock::new(|| has_feature("has_sse41"));
    *CAN_ROUND
}

/// Whether every operation that the vectoriser emits takes only a few instructions.
pub fn has_vectors() -> bool {
    static HAS_VECTORS: LazyLock<bool> = LazyLock::new(|| has_feature("has_avx"));
    *HAS_VECTORS
}

#[cfg(test)]
mod tests {
    use std::arch::is_x86_feature_detected;

    use cranelift_codegen::Context;
    use cranelift_codegen::control::ControlPlane;
    use cranelift_codegen::ir::InstBuilder;

    use super::*;
    use crate::compiler::ir::Emitter;

    #[test]
    fn the_features_are_those_of_the_processor() {
        assert_eq!(can_round(), is_x86_feature_detected!("sse4.1"));
        assert_eq!(has_vectors(), is_x86_feature_detected!("avx"));
    }

    #[test]
    fn a_product_and_a_sum_are_rounded_separately() {
        let (mut ir, [a, b, c]) = Emitter::new::<extern "C" fn(f64, f64, f64) -> f64>();
        let product = ir.ins().fmul(a, b);
        let sum = ir.ins().fadd(product, c);
        ir.ins().return_(&[sum]);
        let mut context = Context::for_function(ir.function);
        context.set_disasm(true);
        let isa = host(Verification::On).unwrap();
        let compiled = context.compile(&*isa, &mut ControlPlane::default()).unwrap();
        let listing = compiled.vcode.as_ref().unwrap();
        assert!(listing.contains("mulsd") && listing.contains("addsd"), "{listing}");
    }
}
