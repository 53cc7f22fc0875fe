//! Invokes: checked on the service thread, then run and answered by the stopped thread itself.
//!
//! An invoke resumes once and, when it ends, suspends once. The state that it must restore is kept in
//! its job and not in the session, so invokes can nest.

use fathom_classfile::descriptor;
use fathom_protocol::{
    self as wire, ErrorCode, InvokeKind, InvokeOptions, InvokeResult, MethodId, ObjectId,
    ReferenceTypeId, ReplyPacket, SuspendPolicy,
};
use fathom_vm::tool::{
    self, Call, CallKind, Class, Global, Handle, Method, Outcome, Stop, Thread, Value, inspect,
};

use super::context::Context;
use crate::jdwp::ids::Ids;
use crate::jdwp::refusal::{Result, require};
use crate::jdwp::session::Session;

/// What the five invoking commands have in common.
pub struct Invoke {
    pub thread: wire::ThreadId,
    pub kind: InvokeKind,
    pub class: ReferenceTypeId,
    /// Null for the kinds `Static` and `New`.
    pub object: ObjectId,
    pub method: MethodId,
    pub arguments: Vec<wire::Value>,
    pub options: InvokeOptions,
}

impl Invoke {
    /// Starts the invoke. Its reply is sent when it ends.
    pub fn start(self, cx: &mut Context, at: Stop) -> Result<()> {
        let target = cx.ids.live_thread(cx.thread, self.thread)?;
        let call = self.check(cx)?;
        let is_single = self.options.contains(InvokeOptions::SINGLE_THREADED);
        let policy = if is_single { SuspendPolicy::EventThread } else { SuspendPolicy::All };

        let mut suspensions = cx.session.suspensions.lock();
        let is_at_event = suspensions.is_at_event(&target);
        match at {
            Stop::AtEvent => require(is_at_event, ErrorCode::INVALID_THREAD)?,
            Stop::AtEventOrPaused => {
                require(suspensions.count(cx.thread, &target) > 0, ErrorCode::THREAD_NOT_SUSPENDED)?
            }
        }
        let job = Job { call, packet: cx.packet, policy, is_at_event };
        let session = cx.session.clone();
        tool::post(&target, at, move |thread| job.run(&session, thread))?;
        if is_single {
            suspensions.resume(cx.thread, &target);
        } else {
            suspensions.resume_all(cx.thread);
        }
        Ok(())
    }

    fn check(&self, cx: &Context) -> Result<PackedCall> {
        let class = cx.class(self.class)?;
        let method = cx.ids.method(cx.thread, class, self.method)?;
        require(can_call(self.kind, class, method), ErrorCode::INVALID_METHODID)?;
        let (kind, receiver) = match self.kind {
            InvokeKind::New => (CallKind::Construct, None),
            // Java lets a static method be called through an object, and so do debuggers.
            _ if method.is_static() => (CallKind::Exact, None),
            InvokeKind::Virtual => (CallKind::Virtual, Some(cx.object(self.object)?)),
            _ => (CallKind::Exact, Some(cx.object(self.object)?)),
        };
        let has_method = |object: Handle| object.class(cx.thread).is_subtype_of(method.class());
        require(receiver.is_none_or(has_method), ErrorCode::INVALID_METHODID)?;

        let parameters = descriptor::parameters(method.descriptor());
        require(parameters.clone().count() == self.arguments.len(), ErrorCode::ILLEGAL_ARGUMENT)?;
        let pack = |(&argument, parameter)| {
            let value = cx.ids.value(cx.thread, argument)?;
            inspect::check_value(cx.thread, value, parameter, method.class().loader())?;
            Ok(value.object().map_or(Packed::Plain(argument), |object| {
                Packed::Object(Global::new(cx.thread, object))
            }))
        };
        Ok(PackedCall {
            method,
            kind,
            receiver: receiver.map(|object| Global::new(cx.thread, object)),
            arguments: self.arguments.iter().zip(parameters).map(pack).collect::<Result<_>>()?,
            _class: Global::new(cx.thread, inspect::mirror(cx.thread, class)?),
        })
    }
}

fn can_call(kind: InvokeKind, class: &Class, method: &Method) -> bool {
    let is_own = method.class() == class;
    match kind {
        InvokeKind::New => method.is_constructor() && is_own,
        _ if method.name().starts_with('<') => false,
        // An interface's static methods are not inherited.
        InvokeKind::Static => method.is_static() && (is_own || !method.class().is_interface()),
        InvokeKind::Virtual | InvokeKind::Nonvirtual => true,
    }
}

/// A checked call in a form that can go to another thread, and outlive the ids that named its objects.
struct PackedCall {
    method: &'static Method,
    kind: CallKind,
    receiver: Option<Global>,
    arguments: Vec<Packed>,
    /// Keeps the method's class loaded.
    _class: Global,
}

enum Packed {
    /// A primitive or null.
    Plain(wire::Value),
    Object(Global),
}

impl PackedCall {
    fn unpack<'s>(&self, ids: &Ids, thread: &Thread<'s>) -> Call<'s> {
        let unpack = |argument: &Packed| match argument {
            Packed::Plain(value) => {
                ids.value(thread, *value).expect("a primitive or null has no id to look up")
            }
            Packed::Object(object) => Value::from(object.handle(thread)),
        };
        Call {
            method: self.method,
            receiver: self.receiver.as_ref().map(|object| object.handle(thread)),
            arguments: self.arguments.iter().map(unpack).collect(),
            kind: self.kind,
        }
    }
}

struct Job {
    call: PackedCall,
    packet: u32,
    policy: SuspendPolicy,
    is_at_event: bool,
}

impl Job {
    fn run(self, session: &Session, thread: &mut Thread) {
        // A disconnect resumes the thread fully, which lets a waiting job start. Do not run it then.
        if session.suspensions.lock().is_closed() {
            return;
        }
        let call = self.call.unpack(&session.ids, thread);
        let (value, exception) = match tool::invoke(thread, call) {
            Outcome::Returned(value) => (value, None),
            Outcome::Threw(exception) => (Value::NULL, Some(exception)),
        };
        session.when_running(thread, |thread, suspensions| {
            let ids = &session.ids;
            // A new instance is sent as a tagged object, which is how an object value is sent too.
            let exception = ids.tagged(thread, exception);
            let result = InvokeResult { value: ids.wire_value(thread, value), exception };
            ids.keep_fresh(thread, result.value.object().unwrap_or(exception.id));
            tracing::trace!(target: "jdwp", "#{} {result:?}", self.packet);
            suspensions.apply(thread, self.policy, self.is_at_event);
            session.outbox.send(ReplyPacket {
                id: self.packet,
                error: ErrorCode::NONE,
                body: wire::to_bytes(&result),
            });
        });
    }
}
