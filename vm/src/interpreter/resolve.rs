//! Resolving an instruction when it first runs, and quickening it.

use std::ptr;

use fathom_classfile::{Instruction, InvokeKind, Kind};

use super::faults::bytecode_of;
use super::{Resume, advance, is_redirected, returns};
use crate::code::Op;
use crate::heap::Value;
use crate::instrument::raise::hidden_from_steps;
use crate::instrument::trace::{self, Point};
use crate::loading::redefine::new_statics;
use crate::loading::{dynamic, resolve};
use crate::model::dispatch::{Dispatch, GuardedCall, TableSlot};
use crate::model::pool::Resolved;
use crate::model::{Body, Class, Epoch, Field, Intrinsic, Staticness};
use crate::replay::hunt;
use crate::threads::{Exception, Result, Thread};
use crate::{loading, model};

/// The operation that the top frame's instruction has just resolved to. Only this module makes one.
#[derive(Clone, Copy)]
pub(crate) struct ResolvedOp(Op);

impl ResolvedOp {
    pub(super) fn get(self) -> Op {
        self.0
    }
}

struct Resolution {
    op: Op,
    c: i32,
    data: u64,
    /// The class that must be initialised before the instruction runs.
    needs: Option<&'static Class>,
    /// The static field that it uses.
    field: Option<&'static Field>,
}

impl Resolution {
    fn of<T>(op: Op, data: &'static T) -> Self {
        Self { op, c: 0, data: ptr::from_ref(data) as u64, needs: None, field: None }
    }

    fn with_c(self, c: usize) -> Self {
        Self { c: c as i32, ..self }
    }

    fn needing(self, class: &'static Class) -> Self {
        Self { needs: Some(class), ..self }
    }
}

pub(super) fn resolve(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let body = frame.body().expect("only Java frames resolve");
    let instruction = bytecode_of(frame);
    let bci = frame.insn().bci;
    // A type test of null does not resolve its class.
    if let Instruction::CheckCast(index) | Instruction::InstanceOf(index) = instruction
        && body.pool().resolved_class(index).is_none()
        && frame.operand_bits(1) == 0
    {
        if let Instruction::InstanceOf(_) = instruction {
            return Ok(returns::complete_with(thread, Value::Int(0)));
        }
        frame.insn().note_null();
        return Ok(advance(thread));
    }
    let epoch = Epoch::now();
    let resolution =
        hidden_from_steps(thread, |thread| resolution(thread, body, instruction, bci))?;
    match resolution.needs {
        // As in HotSpot, a step into `new` stops in the static initialiser, and no other step does.
        Some(class) if matches!(instruction, Instruction::New(_)) => {
            loading::initialise(thread, class)?
        }
        Some(class) => hidden_from_steps(thread, |thread| loading::initialise(thread, class))?,
        None => {}
    }
    let new_static = resolution.field.filter(|field| field.lacks_initial_value());
    if let Some(field) = new_static {
        hidden_from_steps(thread, |thread| new_statics::await_initial_value(thread, field))?;
    }
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    if trace::is_on() {
        trace::at_point(thread, Point::Resolved);
    }
    hunt::note_resolution(thread, body, bci);
    // A redefinition may have changed the outcome, or moved the frame to another version.
    if Epoch::now() != epoch {
        return Ok(Resume::Retry);
    }
    let insn = frame.insn();
    insn.set_c(resolution.c);
    insn.set_data(resolution.data);
    // Quickening drops the initialisation check. That is safe in a static method of the class itself, which other
    // threads can enter only once the class is initialised.
    let is_settled = |class: &Class| {
        class.is_initialised() || body.method().is_static() && body.method().class() == class
    };
    if resolution.needs.is_none_or(is_settled) && new_static.is_none() {
        insn.quicken(resolution.op);
    }
    Ok(Resume::With(ResolvedOp(resolution.op)))
}

fn resolution(
    thread: &mut Thread,
    body: &'static Body,
    instruction: Instruction,
    bci: u16,
) -> Result<Resolution> {
    use Instruction as I;
    let pool = body.pool();
    Ok(match instruction {
        I::Ldc(index) | I::Ldc2(index) => match pool.resolved_constant(thread, index)? {
            Resolved::Object(root) => Resolution::of(Op::ConstRef, root),
            Resolved::Primitive(data) => {
                Resolution { op: Op::Const, c: 0, data, needs: None, field: None }
            }
            _ => return Err(pool.wrong_entry(thread, index)),
        },
        I::GetField(index) | I::GetStatic(index) | I::PutField(index) | I::PutStatic(index) => {
            let field = pool.field(thread, index)?;
            let wanted = match instruction {
                I::GetStatic(_) | I::PutStatic(_) => Staticness::Static,
                _ => Staticness::Instance,
            };
            resolve::expect_staticness(thread, field, wanted)?;
            if matches!(instruction, I::GetField(_) | I::GetStatic(_)) {
                field_access(field, read_op(field))
            } else {
                // An obsolete body skips the check for a final field, since a redefinition may have made the field final.
                if !body.is_obsolete() {
                    resolve::check_write(thread, body.method(), field)?;
                }
                if body.method().name() != if field.is_static() { "<clinit>" } else { "<init>" } {
                    crate::compiled::invalidate_for_write(thread, field);
                }
                field_access(field, write_op(field))
            }
        }
        I::Invoke(kind, index) => call(thread, body, kind, index)?,
        I::InvokeDynamic(index) => {
            let link = |thread: &mut Thread| {
                dynamic::link_call_site(thread, pool, index).map(Resolved::Linked)
            };
            match body.call_site(bci).resolve(thread, pool, link)? {
                Resolved::Linked(linkage) => Resolution::of(Op::CallLinked, linkage),
                _ => return Err(pool.wrong_entry(thread, index)),
            }
        }
        I::New(index) => {
            let class = pool.class(thread, index)?;
            if !class.is_instantiable() {
                return Err(thread.throw(Exception::Instantiation, class.java_name()));
            }
            Resolution::of(Op::New, class).with_c(class.instance_size()).needing(class)
        }
        I::NewArray(kind) => Resolution::of(Op::NewArray, model::primitive_array(kind)),
        I::NewRefArray(index) => {
            let component = pool.class(thread, index)?;
            Resolution::of(Op::NewArray, loading::array_of(thread, component)?)
        }
        I::CheckCast(index) => Resolution::of(Op::CheckCast, pool.class(thread, index)?),
        I::InstanceOf(index) => Resolution::of(Op::InstanceOf, pool.class(thread, index)?),
        _ => unreachable!("{instruction:?} needs no resolution"),
    })
}

fn field_access(field: &'static Field, op: Op) -> Resolution {
    let resolution = match op {
        Op::PutAny | Op::GetStaticAny | Op::PutStaticAny => Resolution::of(op, field),
        _ => Resolution::of(op, field.class().mirror_root()).with_c(field.offset()),
    };
    if field.is_static() {
        Resolution { field: Some(field), ..resolution.needing(field.class()) }
    } else {
        resolution
    }
}

fn read_op(field: &Field) -> Op {
    let (of_instance, of_class) = match field.kind() {
        Kind::Char => (Op::GetChar, Op::GetStaticAny),
        Kind::Short => (Op::GetShort, Op::GetStaticAny),
        Kind::Int | Kind::Float => (Op::GetInt, Op::GetStaticInt),
        Kind::Long | Kind::Double => (Op::GetLong, Op::GetStaticLong),
        Kind::Reference => (Op::GetRef, Op::GetStaticRef),
        _ => (Op::GetByte, Op::GetStaticByte),
    };
    if field.is_static() { of_class } else { of_instance }
}

fn write_op(field: &Field) -> Op {
    let (of_instance, of_class) = match field.kind() {
        _ if field.access().is_volatile() => (Op::PutAny, Op::PutStaticAny),
        Kind::Boolean => (Op::PutBoolean, Op::PutStaticAny),
        Kind::Char | Kind::Short => (Op::PutShort, Op::PutStaticAny),
        Kind::Int | Kind::Float => (Op::PutInt, Op::PutStaticInt),
        Kind::Long | Kind::Double => (Op::PutLong, Op::PutStaticLong),
        Kind::Reference => (Op::PutRef, Op::PutStaticRef),
        _ => (Op::PutByte, Op::PutStaticAny),
    };
    if field.is_static() { of_class } else { of_instance }
}

fn call(
    thread: &mut Thread,
    body: &'static Body,
    kind: InvokeKind,
    index: u16,
) -> Result<Resolution> {
    let pool = body.pool();
    let member = pool.member_ref(thread, index)?;
    let through = pool.class(thread, member.class_index)?;
    if matches!(kind, InvokeKind::Static | InvokeKind::Special) {
        resolve::expect_sort_of_reference(thread, through, member)?;
    }
    let method = match pool.callee(thread, index)? {
        Resolved::Method(method) => method,
        Resolved::Linked(linkage) => return Ok(Resolution::of(Op::CallLinkedOn, linkage)),
        _ => return Err(pool.wrong_entry(thread, index)),
    };
    resolve::expect_callable_by(thread, method, kind)?;
    if let Some(function) = crate::runtime::elementary::replacement(body.method(), method) {
        return Ok(Resolution::of(Op::Elementary, function));
    }
    let method = crate::runtime::unaligned::replacement(method).unwrap_or(method);
    let guarded = |interface, method, slot| {
        Resolution::of(Op::CallGuarded, pool.arena.keep(GuardedCall { interface, method, slot }))
    };
    Ok(match (Intrinsic::of(method), kind) {
        (Some(Intrinsic::InvokeBasic), _) => Resolution::of(Op::InvokeBasic, method),
        (Some(Intrinsic::LinkDirect), _) => Resolution::of(Op::LinkDirect, method),
        (Some(Intrinsic::LinkVirtual), _) => Resolution::of(Op::LinkVirtual, method),
        (Some(Intrinsic::LinkNative), _) => Resolution::of(Op::LinkNative, method),
        (None, InvokeKind::Static) => {
            Resolution::of(Op::CallStatic, method).needing(method.class())
        }
        (None, InvokeKind::Special) => {
            let selected = resolve::select_special(thread, Some(pool.owner()), through, method)?;
            if pool.owner().is_interface() && !selected.is_constructor() {
                guarded(pool.owner(), selected, None)
            } else {
                Resolution::of(Op::CallDirect, selected)
            }
        }
        (None, InvokeKind::Virtual | InvokeKind::Interface) => match method.dispatch() {
            Dispatch::Direct if through.is_interface() => guarded(through, method, None),
            Dispatch::Virtual(slot) if through.is_interface() => {
                guarded(through, method, Some(TableSlot::Virtual(slot)))
            }
            // Selection checks only that the receiver implements the declaring interface. The guard checks the one that
            // the call names. The JDK's own calls go without, as they go without verification.
            Dispatch::Interface
                if through.is_interface()
                    && through != method.class()
                    && !pool.owner().loader().is_privileged() =>
            {
                guarded(through, method, Some(TableSlot::Interface))
            }
            Dispatch::Direct => Resolution::of(Op::CallDirect, method),
            Dispatch::Virtual(slot) => {
                Resolution::of(Op::CallVirtual, method).with_c(slot as usize)
            }
            Dispatch::Interface => Resolution::of(Op::CallInterface, method),
        },
    })
}
