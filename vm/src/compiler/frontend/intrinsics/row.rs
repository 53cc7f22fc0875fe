//! A row of the table of intrinsics, and the functions that make one.

use cranelift_codegen::ir::Value;

use super::expansion::{Custom, Expansion, Stub};
use super::unsafe_access::Operation;
use crate::compiled::transitions::Caller;
use crate::compiler::ir::{CFunction, Emitter};
use crate::compiler::stubs::{Answer, JavaParameter, JavaResult, JavaSignature};
use crate::config::config;
use crate::model::Method;
use crate::model::known::{KnownClass, KnownField};

pub struct Row {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub expansion: Expansion,
    /// The classes that the method reaches through virtual calls or handles. The intrinsic replaces their code too.
    pub delegates: &'static [&'static KnownClass],
    /// The row applies only if these fields' classes are loaded, and have them.
    fields: &'static [&'static KnownField],
    condition: fn(&Method) -> bool,
}

impl Row {
    const fn new(name: &'static str, descriptor: &'static str, expansion: Expansion) -> Self {
        Self { name, descriptor, expansion, delegates: &[], fields: &[], condition: |_| true }
    }

    pub const fn only_if(self, condition: fn(&Method) -> bool) -> Self {
        Self { condition, ..self }
    }

    pub const fn reaching(self, delegates: &'static [&'static KnownClass]) -> Self {
        Self { delegates, ..self }
    }

    pub const fn reading(self, fields: &'static [&'static KnownField]) -> Self {
        Self { fields, ..self }
    }

    /// For one whose result a program could tell from the method's, so that a replay might differ.
    pub const fn unless_ticking(self) -> Self {
        self.only_if(|_| !config().counts_ticks)
    }

    /// Whether this row is for `method`. The caller has matched the class.
    pub fn applies_to(&self, method: &Method) -> bool {
        let has_fields = || self.fields.iter().all(|field| field.exists());
        method.is(self.name, self.descriptor) && has_fields() && (self.condition)(method)
    }
}

/// A pure function of one argument.
pub const fn unary(
    name: &'static str,
    descriptor: &'static str,
    emit: fn(&mut Emitter, Value) -> Value,
) -> Row {
    Row::new(name, descriptor, Expansion::Unary(emit))
}

/// A pure function of two arguments.
pub const fn binary(
    name: &'static str,
    descriptor: &'static str,
    emit: fn(&mut Emitter, Value, Value) -> Value,
) -> Row {
    Row::new(name, descriptor, Expansion::Binary(emit))
}

/// One that needs the graph builder: for the facts of its arguments, for memory, or for a slow path.
pub const fn custom(name: &'static str, descriptor: &'static str, emit: Custom) -> Row {
    Row::new(name, descriptor, Expansion::Custom(emit))
}

pub const fn access(name: &'static str, descriptor: &'static str, operation: Operation) -> Row {
    Row::new(name, descriptor, Expansion::UnsafeAccess(operation))
}

/// A method of `StrictMath`, in the JDKs where it is native.
pub const fn strict_math(name: &'static str, descriptor: &'static str) -> Row {
    Row::new(name, descriptor, Expansion::StrictMath).only_if(Method::is_native)
}

macro_rules! stub_rows {
    ($($row:ident($($parameter:ident),*);)*) => {$(
        /// A stub for a method with this many arguments, the receiver included.
        pub const fn $row<$($parameter: JavaParameter,)* R: JavaResult>(
            name: &'static str,
            descriptor: &'static str,
            function: extern "C" fn(Caller, $($parameter),*) -> Answer<R>,
        ) -> Row {
            let java = JavaSignature {
                parameters: const { &[$($parameter::LETTERS),*] },
                result: R::LETTERS,
            };
            assert!(java.fits(descriptor), "the stub's Rust types do not fit the descriptor");
            let signature =
                <extern "C" fn(Caller, $($parameter),*) -> Answer<R> as CFunction>::SIGNATURE;
            let stub =
                Stub { address: function as *const (), signature, has_receiver: java.has_receiver() };
            Row::new(name, descriptor, Expansion::Stub(stub))
        }
    )*};
}

stub_rows! {
    stub0();
    stub1(A);
    stub2(A, B);
    stub3(A, B, C);
    stub4(A, B, C, D);
    stub5(A, B, C, D, E);
    stub6(A, B, C, D, E, F);
    stub7(A, B, C, D, E, F, G);
    stub8(A, B, C, D, E, F, G, H);
}
