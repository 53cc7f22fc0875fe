//! What calls through `invokedynamic` and method handles link to.

use super::{Method, Root};
/// A linked call: `target` is called with the arguments, and then the appendix if there is one.
pub struct Linkage {
    pub target: &'static Method,
    pub appendix: Option<&'static Root>,
}

/// The signature-polymorphic methods that the interpreter carries out in place, with no frame. The compiler's
/// intrinsics are another matter: see `compiler::frontend::intrinsics`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    /// Calls the entry point of the receiver's lambda form.
    InvokeBasic,
    /// Calls the trailing `MemberName`'s method.
    LinkDirect,
    /// Selects the trailing `MemberName`'s method for the first argument, and calls that.
    LinkVirtual,
    /// Calls the C function that the trailing `NativeEntryPoint` describes.
    LinkNative,
}

impl Intrinsic {
    pub fn of(method: &Method) -> Option<Self> {
        match method.name() {
            _ if !method.class().is_boot_class("java/lang/invoke/MethodHandle") => None,
            "invokeBasic" => Some(Self::InvokeBasic),
            "linkToStatic" | "linkToSpecial" => Some(Self::LinkDirect),
            "linkToVirtual" | "linkToInterface" => Some(Self::LinkVirtual),
            "linkToNative" => Some(Self::LinkNative),
            _ => None,
        }
    }
}
