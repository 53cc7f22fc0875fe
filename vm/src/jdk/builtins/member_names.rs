//! `MethodHandleNatives`: ties a `MemberName` to the method or field that it names.
//!
//! The name's own `clazz` keeps the member's class loaded.

use fathom_classfile::InvokeKind;

use super::{nothing, object};
use crate::heap::{Handle, Obj, Value};
use crate::interpreter::{Arguments, Builtin};
use crate::loading;
use crate::loading::{dynamic, resolve};
use crate::model::dispatch::Dispatch;
use crate::model::known::{KnownField, MEMBER_NAME, known_classes};
use crate::model::{Class, Epoch, Field, Method, known, lookup};
use crate::runtime::{arrays, boxing, reflection, strings};
use crate::stack::BreakReason;
use crate::threads::{Exception, Result, Thread};

known_classes! {
    METHOD_TYPE = "java/lang/invoke/MethodType" {
        RESULT_TYPE = "rtype",
        PARAMETER_TYPES = "ptypes",
    }
    CALL_SITE = "java/lang/invoke/CallSite" {
        CALL_SITE_TARGET = "target",
    }
}

static OWNER: KnownField = KnownField::new(&MEMBER_NAME, "clazz");
static NAME: KnownField = KnownField::new(&MEMBER_NAME, "name");
static TYPE: KnownField = KnownField::new(&MEMBER_NAME, "type");
static FLAGS: KnownField = KnownField::new(&MEMBER_NAME, "flags");
/// One more than the field's index in its class, so that zero stands for none.
static FIELD_NUMBER: KnownField = KnownField::new(&MEMBER_NAME, "<field>");

// The flags of a `MemberName`, above its modifiers.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const KIND_SHIFT: i32 = 24;

// The kinds of method handle (JVMS 5.4.3.5).
const GET_FIELD: i32 = 1;
const GET_STATIC: i32 = 2;
const PUT_FIELD: i32 = 3;
const PUT_STATIC: i32 = 4;
const INVOKE_VIRTUAL: i32 = 5;
const INVOKE_STATIC: i32 = 6;
const INVOKE_SPECIAL: i32 = 7;
const INVOKE_INTERFACE: i32 = 9;

pub fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        // A call site's context would list the compiled code that depends on it.
        "registerNatives" | "clearCallSiteContext" => nothing,
        "init" => init,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" | "staticFieldOffset" => {
            |thread, arguments| Ok(Value::Long(field(thread, arguments)?.offset() as i64))
        }
        "staticFieldBase" => |thread, arguments| {
            field(thread, arguments).map(|field| thread.mirror(field.class()).into())
        },
        "getMemberVMInfo" => describe,
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => set_call_site_target,
        // Lists constants for an assertion to compare with the JDK's own, and may list none.
        "getNamedCon" => |_, _| Ok(Value::Int(0)),
        _ => return None,
    })
}

fn kind_of(member: Obj) -> i32 {
    member.get::<i32>(&FLAGS) >> KIND_SHIFT & 0xF
}

fn owner_of(member: Obj) -> Option<&'static Class> {
    member.get_ref(&OWNER)?.as_class()
}

fn field_of(member: Obj) -> Option<&'static Field> {
    owner_of(member)?.field_at((member.get::<i32>(&FIELD_NUMBER) as usize).checked_sub(1)?)
}

fn field(thread: &mut Thread, arguments: &mut Arguments) -> Result<&'static Field> {
    field_of(object(thread, arguments)?.get(thread))
        .ok_or_else(|| thread.throw(Exception::Internal, "mname not resolved"))
}

/// `kind` is [`GET_FIELD`] or [`PUT_FIELD`]. For a static field it becomes the static kind.
fn bind_field(thread: &Thread, member: Obj, field: &'static Field, kind: i32) {
    let kind = match (kind, field.is_static()) {
        (GET_FIELD, true) => GET_STATIC,
        (PUT_FIELD, true) => PUT_STATIC,
        _ => kind,
    };
    let trust = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    member.set(&FLAGS, i32::from(field.access().bits()) | IS_FIELD | trust | kind << KIND_SHIFT);
    member.set(&FIELD_NUMBER, field.index() as i32 + 1);
    member.set_ref(&OWNER, Some(field.class().mirror(thread)));
}

/// `through` is the class that the method was looked up in, unless it is to be called exactly.
fn bind_method(
    thread: &Thread,
    member: Obj,
    method: &'static Method,
    through: Option<&'static Class>,
) {
    let (kind, owner) = match (method.dispatch(), through) {
        _ if method.is_static() => (INVOKE_STATIC, method.class()),
        (Dispatch::Direct, _) | (_, None) => (INVOKE_SPECIAL, method.class()),
        (Dispatch::Virtual(_), _) => (INVOKE_VIRTUAL, method.class()),
        (Dispatch::Interface, Some(class)) if !class.is_interface() => (INVOKE_VIRTUAL, class),
        (Dispatch::Interface, _) => (INVOKE_INTERFACE, method.class()),
    };
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitivity = if method.is_caller_sensitive() { CALLER_SENSITIVE } else { 0 };
    member.set(&FLAGS, i32::from(method.access().bits()) | sort | sensitivity | kind << KIND_SHIFT);
    member.set_ref(&OWNER, Some(owner.mirror(thread)));
    dynamic::set_target(member, method);
}

/// Fills in a name from a reflected member. One that is signature polymorphic is left to the JDK.
fn init(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let member = object(thread, arguments)?;
    let reflected = object(thread, arguments)?;
    let is_plain =
        |method: &&Method| lookup::find_polymorphic(method.class(), method.name()).is_none();
    if let Some(field) = reflection::field_of(reflected.get(thread)) {
        bind_field(thread, member.get(thread), field, GET_FIELD);
    } else if let Some(method) = reflection::method_of(reflected.get(thread)).filter(is_plain) {
        bind_method(thread, member.get(thread), method, Some(method.class()));
    }
    Ok(Value::Void)
}

/// Fills in the name and the type, where the JDK has left them out.
fn expand(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let member = object(thread, arguments)?;
    let texts = match (dynamic::target_of(member.get(thread)), field_of(member.get(thread))) {
        (Some(method), _) => [method.name(), method.descriptor()],
        (_, Some(field)) => [field.name(), field.descriptor()],
        _ => return Err(thread.throw(Exception::IllegalArgument, "nothing to expand")),
    };
    for (place, text) in [&NAME, &TYPE].into_iter().zip(texts) {
        if member.get(thread).get_ref(place).is_none() {
            let text = strings::new_interned(thread, text)?;
            member.get(thread).set_ref(place, Some(text.get(thread)));
        }
    }
    Ok(Value::Void)
}

fn resolve(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let member = object(thread, arguments)?;
    let caller = arguments.object().and_then(|caller| caller.get(thread).as_class());
    let _lookup_modes = arguments.int();
    let is_speculative = arguments.boolean();
    match look_up(thread, member, caller) {
        Ok(()) => Ok(member.into()),
        Err(_) if is_speculative && thread.has_pending(Exception::Linkage) => {
            thread.take_exception();
            Ok(Value::NULL)
        }
        Err(thrown) => Err(thrown),
    }
}

fn look_up(thread: &mut Thread, member: Handle, caller: Option<&'static Class>) -> Result<()> {
    let unresolved = member.get(thread);
    if dynamic::target_of(unresolved).is_some() {
        return Ok(());
    }
    let name = unresolved.get_ref(&NAME).map(strings::to_rust);
    let descriptor = unresolved.get_ref(&TYPE).and_then(descriptor_of);
    let (kind, Some(class), Some(name), Some(descriptor)) =
        (kind_of(unresolved), owner_of(unresolved), name, descriptor)
    else {
        return Err(thread.throw(Exception::IllegalArgument, "nothing to resolve"));
    };
    // The JDK checks access to the class itself: the caller of `publicLookup` is only a stand-in.
    loading::link(thread, class)?;
    let as_of = epoch_of_request(thread, caller);
    if kind <= PUT_STATIC {
        // The JDK checks access to fields itself.
        let field = resolve::field(thread, None, class, &name, &descriptor, as_of)?;
        let access = if kind >= PUT_FIELD { PUT_FIELD } else { GET_FIELD };
        bind_field(thread, member.get(thread), field, access);
        return Ok(());
    }
    let invoke = match kind {
        INVOKE_VIRTUAL => InvokeKind::Virtual,
        INVOKE_STATIC => InvokeKind::Static,
        INVOKE_INTERFACE => InvokeKind::Interface,
        _ => InvokeKind::Special,
    };
    if matches!(invoke, InvokeKind::Virtual | InvokeKind::Interface) {
        resolve::expect_interface(thread, class, invoke == InvokeKind::Interface)?;
    }
    let mut method = resolve::method(thread, caller, class, &name, &descriptor, as_of)?;
    if lookup::find_polymorphic(class, &name).is_some()
        && crate::model::Intrinsic::of(method).is_none()
    {
        return Err(
            thread.throw(Exception::NoSuchMethod, format_args!("'{method}' needs an invoker"))
        );
    }
    resolve::expect_callable_by(thread, method, invoke)?;
    if invoke == InvokeKind::Special {
        method = resolve::select_special(thread, caller, class, method)?;
    }
    bind_method(
        thread,
        member.get(thread),
        method,
        Some(class).filter(|_| invoke != InvokeKind::Special),
    );
    Ok(())
}

/// When the VM links a constant of old code, the epoch that this code sees. The JDK's own look-ups may find retired
/// members too, since it makes the handles behind reflection by name.
fn epoch_of_request(thread: &Thread, caller: Option<&Class>) -> Option<Epoch> {
    let now = Some(Epoch::now()).filter(|&now| now != Epoch::FIRST)?;
    let mut frames = thread.frames();
    let is_linking = frames.find_map(|frame| frame.break_reason()) == Some(BreakReason::Linking);
    let linked = frames.next().filter(|_| is_linking).and_then(|frame| frame.body());
    linked.and_then(|body| body.pool().as_of()).or(caller.is_none().then_some(now))
}

/// The descriptor for a `Class`, a `MethodType` or a `String`.
fn descriptor_of(member_type: Obj) -> Option<String> {
    let signature = |mirror: Option<Obj>| Some(mirror?.as_class()?.signature());
    if known::STRING.is(member_type.class()) {
        return Some(strings::to_rust(member_type));
    }
    if !METHOD_TYPE.is(member_type.class()) {
        return signature(Some(member_type));
    }
    let parameters = member_type.get_ref(&PARAMETER_TYPES)?;
    let parameters: String = (0..parameters.length())
        .map(|index| signature(parameters.element(index)))
        .collect::<Option<_>>()?;
    Some(format!("({parameters}){}", signature(member_type.get_ref(&RESULT_TYPE))?))
}

/// Serves the JDK's assertions. Returns a field's offset or a method's index (-1 if it needs no
/// dispatch), and a holder.
fn describe(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let member = object(thread, arguments)?;
    let resolved = member.get(thread);
    let (index, holder) =
        match (field_of(resolved), dynamic::target_of(resolved), kind_of(resolved)) {
            (Some(field), ..) => (field.offset() as i64, thread.mirror(field.class())),
            (_, Some(method), INVOKE_VIRTUAL | INVOKE_INTERFACE) => (method.index() as i64, member),
            _ => (-1, member),
        };
    let index = boxing::to_object(thread, index.into())?;
    let pair = index.into_iter().chain([holder]).collect::<Vec<_>>();
    arrays::collect(thread, &known::OBJECT, pair, |_, element| Ok(element)).map(Value::from)
}

fn set_call_site_target(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let site = object(thread, arguments)?.get(thread);
    site.set_ref(&CALL_SITE_TARGET, arguments.object().map(|target| target.get(thread)));
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    Ok(Value::Void)
}
