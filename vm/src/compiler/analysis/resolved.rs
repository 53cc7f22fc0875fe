//! Reading what the interpreter has resolved a bytecode to. The compiler resolves nothing itself.
//!
//! A resolved instruction keeps its operation until the next safepoint, and that tells the type of its data.

#![expect(unsafe_code, reason = "it reads what instructions have resolved to")]

use fathom_classfile::Kind;

use crate::code::{Insn, NodeId, Op};
use crate::model::dispatch::GuardedCall;
use crate::model::{Body, Class, Linkage, Method, Root};
use crate::runtime::elementary;

/// An instruction that has run.
#[derive(Clone, Copy)]
pub struct Resolved(&'static Insn);

/// What an `ldc` pushes.
pub enum Literal {
    Primitive(Kind, u64),
    Object(&'static Root),
}

#[derive(Clone, Copy)]
pub enum CallKind {
    Static(&'static Method),
    /// It has a receiver, but needs no selection.
    Direct(&'static Method),
    /// A virtual or an interface call.
    Virtual(&'static Method),
    Guarded(&'static GuardedCall),
    /// An `invokedynamic`.
    Dynamic(&'static Linkage),
    /// A signature-polymorphic method of a method handle or a variable handle.
    Polymorphic(&'static Linkage),
    InvokeBasic,
    LinkDirect,
    LinkVirtual,
    Elementary(elementary::Function),
    /// One that only the interpreter can make.
    Other,
}

impl Resolved {
    /// What the bytecode at `node` has resolved to, if it has ever run.
    pub fn at(body: &'static Body, node: NodeId) -> Option<Self> {
        body.insns_of(node).find(|insn| insn.real() != Op::Resolve).map(Self)
    }

    /// For an `ldc` that pushes a value of this kind.
    pub fn literal(self, kind: Kind) -> Literal {
        match self.0.real() {
            // SAFETY: the data of this operation is a root.
            Op::ConstRef => Literal::Object(unsafe { self.0.data_as() }),
            _ => Literal::Primitive(kind, self.0.data()),
        }
    }

    /// The class that an instruction allocates or tests for.
    pub fn class(self) -> &'static Class {
        assert!(matches!(self.0.real(), Op::New | Op::NewArray | Op::CheckCast | Op::InstanceOf));
        // SAFETY: the data of these operations is a class.
        unsafe { self.0.data_as() }
    }

    pub fn call(self) -> CallKind {
        let insn = self.0;
        // SAFETY: `interpreter::resolve` gives each operation data of the type in its variant.
        unsafe {
            match insn.real() {
                Op::CallStatic => CallKind::Static(insn.data_as()),
                Op::CallDirect => CallKind::Direct(insn.data_as()),
                Op::CallVirtual | Op::CallInterface => CallKind::Virtual(insn.data_as()),
                Op::CallGuarded => CallKind::Guarded(insn.data_as()),
                Op::CallLinked => CallKind::Dynamic(insn.data_as()),
                Op::CallLinkedOn => CallKind::Polymorphic(insn.data_as()),
                Op::InvokeBasic => CallKind::InvokeBasic,
                Op::LinkDirect => CallKind::LinkDirect,
                Op::LinkVirtual => CallKind::LinkVirtual,
                Op::Elementary => CallKind::Elementary(*insn.data_as::<elementary::Function>()),
                _ => CallKind::Other,
            }
        }
    }
}

impl CallKind {
    /// Whether the first argument has to be checked for null, whatever the target.
    pub fn has_receiver(self) -> bool {
        !matches!(
            self,
            Self::Static(_)
                | Self::Dynamic(_)
                | Self::LinkDirect
                | Self::Elementary(_)
                | Self::Other
        )
    }
}
