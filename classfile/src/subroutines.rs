//! Calling contexts of `jsr` subroutines, so that a subroutine is analysed once for each caller.
//!
//! The target of a `ret` follows from its context alone. The verifier checks that the return address
//! agrees, and the VM inlines subroutines by the same rules, so it runs the code that was verified.

use crate::{Instruction, bytecode};

/// Copying subroutines inside subroutines could otherwise take exponential time.
const MAX_CONTEXTS: usize = 4096;

/// One call of a subroutine.
#[derive(Clone, Copy, PartialEq)]
struct Call {
    parent: u16,
    return_bci: u16,
    /// The local that keeps the return address.
    local: Option<u16>,
}

/// The calls met so far, numbered from one. Context zero is the method itself.
#[derive(Default)]
pub struct Contexts(Vec<Call>);

impl Contexts {
    fn chain(&self, innermost: u16) -> impl Iterator<Item = Call> {
        let call = |context: u16| self.0.get(usize::from(context.checked_sub(1)?)).copied();
        std::iter::successors(call(innermost), move |inner| call(inner.parent))
    }

    /// A subroutine that was left by a jump and is called again gets its first context back.
    fn call(&self, code: &[u8], from: u16, start: u16, return_bci: u16) -> Call {
        let local = match bytecode::decode(code, start.into()) {
            Ok((Instruction::Store(_, local), _)) => Some(local),
            _ => None,
        };
        let earlier = self.chain(from).find(|call| call.return_bci == return_bci);
        earlier.unwrap_or(Call { parent: from, return_bci, local })
    }

    /// The context that a `jsr` in `from` leads to, if it has been entered.
    pub fn find(&self, code: &[u8], from: u16, start: u16, return_bci: u16) -> Option<u16> {
        let wanted = self.call(code, from, start, return_bci);
        self.0.iter().position(|&call| call == wanted).map(|index| index as u16 + 1)
    }

    /// The context that a `jsr` in `from` leads to, unless there are too many.
    pub fn enter(&mut self, code: &[u8], from: u16, start: u16, return_bci: u16) -> Option<u16> {
        self.find(code, from, start, return_bci).or_else(|| {
            (self.0.len() < MAX_CONTEXTS).then(|| {
                self.0.push(self.call(code, from, start, return_bci));
                self.0.len() as u16
            })
        })
    }

    /// The context and the bytecode index that a `ret` of this local in `from` leads to.
    pub fn leave(&self, from: u16, local: u16) -> Option<(u16, u16)> {
        let call = self.chain(from).find(|call| call.local.is_none_or(|kept| kept == local))?;
        Some((call.parent, call.return_bci))
    }
}
