//! The methods that a check invokes. They are pure: they take no lock, allocate nothing and write
//! nothing, and their results are known beforehand. Every VM initialises their classes before `main`.

use fathom_protocol::commands::class_type;
use fathom_protocol::{InvokeOptions, InvokeResult, Location, Value};

use super::driver::Driver;
use super::moves::PureMethod;
use crate::{Error, Result, Session};

/// The method that a nested invoke stops in.
pub(super) const OUTER_METHOD: &str = "java.lang.Integer.signum";

pub(super) struct PureMethods {
    pub outer: Location,
    direct: Location,
    through_native: Location,
}

/// One call of a pure method.
pub(super) struct Call {
    pub method: Location,
    argument: Value,
    pub expected: i32,
}

impl PureMethods {
    pub async fn find(session: &mut Session) -> Result<Self> {
        Ok(Self {
            outer: find(session, OUTER_METHOD, "(I)I").await?,
            direct: find(session, "java.lang.Integer.reverseBytes", "(I)I").await?,
            // It calls the native `floatToRawIntBits`.
            through_native: find(session, "java.lang.Float.floatToIntBits", "(F)I").await?,
        })
    }

    pub fn outer_call(&self) -> Call {
        Call { method: self.outer, argument: Value::Int(1), expected: 1 }
    }

    pub fn call(&self, pure_method: PureMethod, argument: i16) -> Call {
        let expected = pure_method.result(argument);
        let (method, argument) = match pure_method {
            PureMethod::Direct => (self.direct, Value::Int(argument.into())),
            PureMethod::ThroughNative => (self.through_native, Value::Float(argument.into())),
        };
        Call { method, argument, expected }
    }
}

impl PureMethod {
    pub fn expression(self, argument: i16) -> String {
        match self {
            Self::Direct => format!("java.lang.Integer.reverseBytes({argument})"),
            Self::ThroughNative => format!("java.lang.Float.floatToIntBits({argument}f)"),
        }
    }

    pub fn result(self, argument: i16) -> i32 {
        match self {
            Self::Direct => i32::from(argument).swap_bytes(),
            Self::ThroughNative => f32::from(argument).to_bits().cast_signed(),
        }
    }
}

impl Call {
    /// Starts the call on the followed thread, while the others stay suspended.
    pub fn send(&self, driver: &Driver) -> impl Future<Output = Result<InvokeResult>> + use<> {
        driver.session.connection().send_without_timeout(class_type::InvokeMethod {
            class: self.method.class,
            thread: driver.thread,
            method: self.method.method,
            arguments: vec![self.argument],
            options: InvokeOptions::SINGLE_THREADED,
        })
    }
}

async fn find(session: &mut Session, method: &str, signature: &str) -> Result<Location> {
    let (class, name) = method.rsplit_once('.').unwrap_or_default();
    let found = session.classes_named(class).await?.pop();
    let found = found.ok_or_else(|| Error::NotFound(format!("loaded class {class}")))?;
    let (class, method) = session.find_method(found.id, name, signature).await?;
    Ok(Location { type_tag: found.tag, class, method, index: 0 })
}
