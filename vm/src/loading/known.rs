//! Loading and calling the JDK's classes and methods that the VM knows by name.

use super::{initialise, load, select};
use crate::heap::Value;
use crate::interpreter;
use crate::model::known::{KnownClass, KnownMethod};
use crate::model::{Class, Loader, Method};
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread};

impl KnownClass {
    #[inline]
    pub fn loaded(&self, thread: &mut Thread) -> Result<&'static Class> {
        self.if_loaded().map_or_else(|| load(thread, Loader::boot(), self.name), Ok)
    }

    pub fn initialised(&self, thread: &mut Thread) -> Result<&'static Class> {
        let class = self.loaded(thread)?;
        initialise(thread, class).map(|()| class)
    }
}

impl KnownMethod {
    /// The method, with its class initialised.
    pub fn resolved(&self, thread: &mut Thread) -> Result<&'static Method> {
        let class = self.class.initialised(thread)?;
        match self
            .method
            .get()
            .copied()
            .or_else(|| class.declared_method(self.name, self.descriptor))
        {
            Some(method) => Ok(self.method.get_or_init(|| method)),
            None => Err(thread.throw(
                Exception::NoSuchMethod,
                format_args!("{class:?}.{}{}", self.name, self.descriptor),
            )),
        }
    }

    /// Calls the method, or its override. A receiver is the first argument.
    pub fn call(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        self.call_for(thread, BreakReason::Vm, arguments)
    }

    pub fn call_for(
        &self,
        thread: &mut Thread,
        reason: BreakReason,
        arguments: &[Value],
    ) -> Result<Value> {
        let mut method = self.resolved(thread)?;
        if let Some(receiver) =
            arguments.first().and_then(|first| first.object()).filter(|_| !method.is_static())
        {
            method = select::select(thread, receiver.class(thread), method)?;
        }
        interpreter::call(thread, reason, method, arguments)
    }
}
