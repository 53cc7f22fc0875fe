//! The methods that the walk invokes. Every VM has initialised their classes before `main`. They
//! take no lock, allocate nothing and write nothing, and their results are known beforehand.

use fathom_protocol::commands::class_type;
use fathom_protocol::{InvokeOptions, InvokeResult, Location, Value};

use super::moves::Probe;
use super::pilot::Pilot;
use crate::{Error, Result, Session};

/// The method that a nested invoke stops in.
pub(super) const HOST: &str = "java.lang.Integer.signum";

pub(super) struct Probes {
    pub host: Location,
    direct: Location,
    through_native: Location,
}

/// One call of a probe.
pub(super) struct Call {
    pub method: Location,
    argument: Value,
    pub expected: i32,
}

impl Probes {
    pub async fn find(session: &mut Session) -> Result<Self> {
        Ok(Self {
            host: find(session, HOST, "(I)I").await?,
            direct: find(session, "java.lang.Integer.reverseBytes", "(I)I").await?,
            // It calls the native `floatToRawIntBits`.
            through_native: find(session, "java.lang.Float.floatToIntBits", "(F)I").await?,
        })
    }

    pub fn host_call(&self) -> Call {
        Call { method: self.host, argument: Value::Int(1), expected: 1 }
    }

    pub fn call(&self, probe: Probe, argument: i16) -> Call {
        let expected = probe.result(argument);
        let (method, argument) = match probe {
            Probe::Direct => (self.direct, Value::Int(argument.into())),
            Probe::ThroughNative => (self.through_native, Value::Float(argument.into())),
        };
        Call { method, argument, expected }
    }
}

impl Probe {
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
    pub fn send(&self, pilot: &Pilot) -> impl Future<Output = Result<InvokeResult>> + use<> {
        pilot.session.connection().send_without_timeout(class_type::InvokeMethod {
            class: self.method.class,
            thread: pilot.thread,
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
