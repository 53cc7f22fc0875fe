//! Typed calls to C functions. The signature in the IR is derived from the function's Rust type.
//!
//! `ir.call2(function, [a, b])` does not compile unless the function is `extern "C"`, has two parameters,
//! and each of its types is a [`CType`]. IR values get their types only as they are emitted, so those
//! are checked by an assertion then.

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Type, Value, types};
use cranelift_codegen::isa::CallConv;

use super::{Emitter, WORD};

/// A type that C passes in one register. Those under 32 bits are left out, as Rust expects them to
/// arrive extended.
pub trait CType {
    const TYPE: Type;
}

macro_rules! c_types {
    ($($rust:ty => $ir:expr),*) => {$(
        impl CType for $rust {
            const TYPE: Type = $ir;
        }
    )*};
}

c_types!(i32 => types::I32, u32 => types::I32, i64 => types::I64, u64 => types::I64);
c_types!(f32 => types::F32, f64 => types::F64);
c_types!(usize => WORD, *const u8 => WORD, *mut u8 => WORD);

impl<T> CType for &T {
    const TYPE: Type = WORD;
}

impl<T> CType for &mut T {
    const TYPE: Type = WORD;
}

impl<T> CType for Option<&T> {
    const TYPE: Type = WORD;
}

/// What a C function returns: a [`CType`] or nothing.
pub trait CResult {
    const TYPE: Option<Type>;
    /// What emitting the call gives.
    type Emitted;

    fn emitted(result: Option<Value>) -> Self::Emitted;
}

impl<T: CType> CResult for T {
    const TYPE: Option<Type> = Some(<T as CType>::TYPE);
    type Emitted = Value;

    fn emitted(result: Option<Value>) -> Value {
        result.expect("the signature has a result")
    }
}

impl CResult for () {
    const TYPE: Option<Type> = None;
    type Emitted = ();

    fn emitted(_: Option<Value>) {}
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    parameters: &'static [Type],
    result: Option<Type>,
}

impl Signature {
    pub(super) fn to_cranelift(self) -> ir::Signature {
        c_signature(self.parameters.iter().copied(), self.result)
    }
}

fn c_signature(parameters: impl Iterator<Item = Type>, result: Option<Type>) -> ir::Signature {
    let mut signature = ir::Signature::new(CallConv::SystemV);
    signature.params.extend(parameters.map(AbiParam::new));
    signature.returns.extend(result.map(AbiParam::new));
    signature
}

/// The type of a pointer to a C function.
pub trait CFunction {
    const SIGNATURE: Signature;
    /// An array with one value for each parameter.
    type Arguments: AsRef<[Value]>;
    type Result: CResult;

    /// Makes a value for each parameter's type, in order.
    fn arguments(make: impl FnMut(Type) -> Value) -> Self::Arguments;
}

macro_rules! arities {
    ($($count:literal $(as $call:ident)?: $parameters:tt;)*) => {$(
        arities!(@function $count $parameters);
        $(arities!(@call $count $call $parameters);)?
    )*};
    (@function $count:literal ($($parameter:ident),*)) => {
        impl<$($parameter: CType,)* R: CResult> CFunction
            for extern "C" fn($($parameter),*) -> R
        {
            const SIGNATURE: Signature =
                Signature { parameters: &[$($parameter::TYPE),*], result: R::TYPE };
            type Arguments = [Value; $count];
            type Result = R;

            fn arguments(make: impl FnMut(Type) -> Value) -> [Value; $count] {
                [$($parameter::TYPE),*].map(make)
            }
        }
    };
    (@call $count:literal $call:ident ($($parameter:ident),*)) => {
        impl Emitter {
            pub fn $call<$($parameter: CType,)* R: CResult>(
                &mut self,
                function: unsafe extern "C" fn($($parameter),*) -> R,
                arguments: [Value; $count],
            ) -> R::Emitted {
                let callee = self.int(WORD, function as usize as u64);
                self.call_indirect::<extern "C" fn($($parameter),*) -> R>(callee, arguments)
            }
        }
    };
}

// Rust turns a function into a pointer only where the number of parameters is spelled out.
arities! {
    0 as call0: ();
    1 as call1: (A);
    2 as call2: (A, B);
    3 as call3: (A, B, C);
    4 as call4: (A, B, C, D);
    5 as call5: (A, B, C, D, E);
    6 as call6: (A, B, C, D, E, F);
    7 as call7: (A, B, C, D, E, F, G);
    8: (A, B, C, D, E, F, G, H);
    9: (A, B, C, D, E, F, G, H, I);
}

impl Emitter {
    /// Calls the function of type `F` whose address is `callee`.
    pub fn call_indirect<F: CFunction>(
        &mut self,
        callee: Value,
        arguments: F::Arguments,
    ) -> <F::Result as CResult>::Emitted {
        F::Result::emitted(self.call_with_signature(F::SIGNATURE, callee, arguments.as_ref()))
    }

    /// For a function from a table, of whose type only the signature is left.
    pub fn call_with_signature(
        &mut self,
        signature: Signature,
        callee: Value,
        arguments: &[Value],
    ) -> Option<Value> {
        let given: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        assert_eq!(given, signature.parameters, "the arguments do not fit the callee");
        let import = || self.function.import_signature(signature.to_cranelift());
        let imported = *self.signatures.entry(signature).or_insert_with(import);
        let call = self.ins().call_indirect(imported, callee, arguments);
        self.function.dfg.inst_results(call).first().copied()
    }

    /// For a function that has no Rust type. Its parameters are taken to have the types of the arguments.
    pub fn call_untyped(&mut self, callee: Value, arguments: &[Value], result: Type) -> Value {
        let parameters = arguments.iter().map(|&argument| self.type_of(argument));
        let signature = c_signature(parameters, Some(result));
        let imported = self.function.import_signature(signature);
        let call = self.ins().call_indirect(imported, callee, arguments);
        self.function.dfg.first_result(call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    extern "C" fn scale(_: &u64, _: i32, factor: f32) -> f64 {
        factor.into()
    }

    extern "C" fn ignore(_: u32) {}

    fn emitter() -> (Emitter, [Value; 3]) {
        Emitter::new::<extern "C" fn(usize, i32, f32)>()
    }

    #[test]
    fn a_call_has_the_signature_of_its_function() {
        let (mut ir, [word, int, float]) = emitter();
        ir.call3(scale, [word, int, float]);
        ir.call1(ignore, [int]);
        ir.call1(ignore, [int]);
        let signatures = ir.function.dfg.signatures.values().map(ToString::to_string);
        assert_eq!(
            Vec::from_iter(signatures),
            ["(i64, i32, f32) -> f64 system_v", "(i32) system_v"]
        );
    }

    #[test]
    #[should_panic(expected = "the arguments do not fit the callee")]
    fn an_argument_of_the_wrong_type_is_refused() {
        let (mut ir, [word, int, float]) = emitter();
        ir.call3(scale, [int, word, float]);
    }

    #[test]
    #[should_panic(expected = "the arguments do not fit the callee")]
    fn a_missing_argument_is_refused() {
        let (mut ir, [word, ..]) = emitter();
        let signature = <extern "C" fn(usize, i32) as CFunction>::SIGNATURE;
        ir.call_with_signature(signature, word, &[word]);
    }
}
