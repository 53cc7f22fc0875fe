//! Methods of the JDK that are compiled to a few instructions, with no frame.
//!
//! Each does only what cannot fail, and leaves the rest to the real method. None is used while a tool
//! has probes in the code that it replaces, or has redefined that.

mod array_copy;
mod raw_access;

use std::ffi::CString;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::{Instruction, Kind};
use raw_access::Access;

use super::builder::{Builder, WORD};
use super::calls::Call;
use super::control::Next;
use super::recall::Parts;
use super::state::{Facts, Slot, ir_type};
use crate::code::SlotType;
use crate::compiler::shortcuts::Answer;
use crate::compiler::{leaves, shortcuts};
use crate::heap::sampling;
use crate::instrument::probes;
use crate::jdk::entry;
use crate::jni::libraries;
use crate::model::{Class, FieldRef, Method, known, layout};
use crate::platform::machine_code;
use crate::threads::{Thread, offsets};

#[derive(Clone, Copy)]
enum Intrinsic {
    Reinterpret,
    SquareRoot,
    Absolute,
    Floor,
    Ceiling,
    Nearest,
    Least,
    Greatest,
    MultiplyHigh,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    GetClass,
    IdentityHash,
    CurrentThread,
    CopyArray,
    CallerClass,
    RefersTo,
    IsInstance,
    Cast,
    IsArray,
    Fence {
        is_full: bool,
    },
    AllocateInstance,
    Raw(Access),
    Shortcut(*const ()),
    /// A C function of doubles.
    Mathematics(*const ()),
}

/// The natives of `StrictMath` use neither their `JNIEnv` nor their class.
fn mathematics(method: &Method) -> Option<Intrinsic> {
    let name = CString::new(format!("Java_java_lang_StrictMath_{}", method.name())).ok()?;
    Some(Intrinsic::Mathematics(libraries::libjava_symbol(&name)?.as_ptr().cast_const().cast()))
}

fn find(thread: &Thread, method: &'static Method) -> Option<Intrinsic> {
    use Intrinsic::*;
    let class = method.class();
    let intrinsic =
        match (class.name().strip_prefix("java/lang/").unwrap_or(class.name()), method.name()) {
            _ if !class.loader().is_boot() => return None,
            ("Float", "floatToRawIntBits" | "intBitsToFloat")
            | ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Reinterpret,
            ("Math" | "StrictMath", "sqrt") => SquareRoot,
            ("Math", "abs") => Absolute,
            ("Math", "floor") if machine_code::can_round() => Floor,
            ("Math", "ceil") if machine_code::can_round() => Ceiling,
            ("Math", "rint") if machine_code::can_round() => Nearest,
            ("Math", "min") => Least,
            ("Math", "max") => Greatest,
            ("Math", "multiplyHigh") => MultiplyHigh,
            ("Integer" | "Long", "numberOfLeadingZeros") => LeadingZeros,
            ("Integer" | "Long", "numberOfTrailingZeros") => TrailingZeros,
            ("Integer" | "Long", "bitCount") => BitCount,
            ("Integer" | "Long", "reverseBytes") => ReverseBytes,
            ("Object", "getClass") => GetClass,
            ("Object", "hashCode") | ("System", "identityHashCode") => IdentityHash,
            // A loop that spins must go on reading memory.
            ("Thread", "onSpinWait") => Fence { is_full: false },
            ("Thread", "currentThread") => CurrentThread,
            ("System", "arraycopy") => CopyArray,
            ("Class", "isInstance") => IsInstance,
            ("Class", "cast") => Cast,
            ("ref/Reference" | "ref/PhantomReference", "refersTo0") => RefersTo,
            ("jdk/internal/reflect/Reflection", "getCallerClass") => CallerClass,
            ("Class", "isArray") => IsArray,
            ("jdk/internal/misc/Unsafe", "loadFence" | "storeFence" | "storeStoreFence") => {
                Fence { is_full: false }
            }
            ("jdk/internal/misc/Unsafe", "fullFence") => Fence { is_full: true },
            ("jdk/internal/misc/Unsafe", "allocateInstance") => AllocateInstance,
            ("jdk/internal/misc/Unsafe", _) => Raw(Access::of(method)?),
            ("StrictMath", _) if method.is_native() => mathematics(method)?,
            _ => Shortcut(shortcuts::find(method)?),
        };
    let is_as_written = |method: &&'static Method| {
        !probes::is_watched(method) && !method.class().is_redefined(thread)
    };
    replaced_by(method).iter().all(is_as_written).then_some(intrinsic)
}

/// The methods that do not run when an intrinsic stands for this one: itself, and the helpers that it
/// names, to a depth that covers those of the JDK.
fn replaced_by(method: &'static Method) -> Vec<&'static Method> {
    const DEPTH: usize = 3;
    let mut all = vec![method];
    let mut level = 0..1;
    for _ in 0..DEPTH {
        for callee in all[level.clone()].iter().copied().flat_map(helpers_of).collect::<Vec<_>>() {
            if !all.contains(&callee) {
                all.push(callee);
            }
        }
        level = level.end..all.len();
    }
    all
}

/// Constructors and other classes' instance methods are left out: they serve only to throw.
fn helpers_of(method: &'static Method) -> impl Iterator<Item = &'static Method> {
    let flow = method.body().analyse().ok().and_then(|()| method.body().flow());
    let instructions = flow.into_iter().flat_map(|flow| flow.ids().map(|id| flow.instruction(id)));
    instructions.filter_map(move |instruction| {
        let Instruction::Invoke(_, index) = instruction else { return None };
        let (member, own) = (flow?.pool.member(index)?, method.class());
        let class = own.loader().find_loaded(member.class)?;
        let callee = class.declared_method(member.name, member.descriptor)?;
        (callee.is_static() || class == own && !callee.is_constructor()).then_some(callee)
    })
}

impl Builder<'_> {
    pub fn is_intrinsic(&self, method: &'static Method) -> bool {
        find(self.thread, method).is_some()
    }

    /// `None` if the call has to be compiled like any other.
    pub fn intrinsic(&mut self, call: Call, method: &'static Method) -> Option<Next> {
        use Intrinsic::*;
        let (intrinsic, scope, base) = (find(self.thread, method)?, call.scope, call.base);
        replaced_by(method).into_iter().for_each(|replaced| self.depend_on(replaced.body()));
        let mirrored = |builder: &Self, index| {
            builder.constant_object(index)?.as_class().filter(|class| !class.is_primitive())
        };
        let result = match intrinsic {
            GetClass => Some(self.get_class(base)),
            IdentityHash => Some(self.identity_hash(call)),
            CurrentThread => Some(self.current_thread()),
            CallerClass => {
                let callers = std::iter::successors(scope.caller, |site| site.caller);
                let class = entry::caller_among(callers.map(|site| site.body))
                    .filter(|_| scope.body.method().is_caller_sensitive())?;
                Some(self.root_constant(class.mirror_root(), class))
            }
            RefersTo => Some(self.refers_to(base, method.class())),
            IsInstance | IsArray if mirrored(self, base).is_none() => {
                return Some(self.shortcut(call, method, shortcuts::find(method)?));
            }
            IsInstance => Some(self.instance_of(base + 1, mirrored(self, base)?, false)),
            Cast => {
                self.cast(scope, base + 1, mirrored(self, base)?);
                Some(self.copy(base + 1))
            }
            IsArray => Some(Slot::bits(Kind::Int, mirrored(self, base)?.is_array().into())),
            CopyArray => return Some(self.copy_array(call, method)),
            Fence { is_full: true } => {
                self.state.recall.disturb(Parts::CONTENTS);
                self.at().ins().fence();
                None
            }
            // The processor keeps this order anyway.
            Fence { is_full: false } => {
                self.compiler_barrier();
                None
            }
            AllocateInstance if sampling::are_direct_watched() => {
                return None;
            }
            AllocateInstance => {
                let is_ready = |class: &&Class| class.is_instantiable() && class.is_initialised();
                self.allocate(scope, mirrored(self, base + 1).filter(is_ready)?, base);
                return Some(Next::Continue);
            }
            Raw(access) => return Some(self.raw_access(call, method, access)),
            Shortcut(function) => return Some(self.shortcut(call, method, function)),
            Mathematics(function) => {
                let (callee, arguments) =
                    (self.int(WORD, function as u64), self.arguments_of(call, method));
                Some(Slot::of(Kind::Double, self.call_address(callee, &arguments, types::F64)))
            }
            _ => Some(Slot::of(call.result, self.compute(intrinsic, call))),
        };
        self.finish_intrinsic(base, result);
        Some(Next::Continue)
    }

    fn finish_intrinsic(&mut self, base: usize, result: Option<Slot>) {
        match result {
            Some(result) => self.replace(base, result),
            None => self.state.truncate(base),
        }
    }

    fn compute(&mut self, intrinsic: Intrinsic, call: Call) -> Value {
        use Intrinsic::*;
        let (first, ty) = (self.value(call.base), ir_type(SlotType::of(call.result)));
        let second = call.base + usize::from(call.result.slots());
        let second = if matches!(intrinsic, Least | Greatest | MultiplyHigh) {
            self.value(second)
        } else {
            first
        };
        let mut at = self.at();
        let value = match intrinsic {
            SquareRoot => at.ins().sqrt(first),
            Absolute if ty.is_float() => at.ins().fabs(first),
            Absolute => at.ins().iabs(first),
            Floor => at.ins().floor(first),
            Ceiling => at.ins().ceil(first),
            Nearest => at.ins().nearest(first),
            Least if ty.is_float() => at.ins().fmin(first, second),
            Greatest if ty.is_float() => at.ins().fmax(first, second),
            Least => at.ins().smin(first, second),
            Greatest => at.ins().smax(first, second),
            MultiplyHigh => at.ins().smulhi(first, second),
            LeadingZeros => at.ins().clz(first),
            TrailingZeros => at.ins().ctz(first),
            BitCount => at.ins().popcnt(first),
            ReverseBytes => at.ins().bswap(first),
            _ => return self.reinterpret(first, ty),
        };
        self.convert(value, ty)
    }

    fn get_class(&mut self, base: usize) -> Slot {
        let facts = self.state[base].facts;
        if let Some(class) = facts.class.filter(|_| facts.is_exact) {
            return self.root_constant(class.mirror_root(), class);
        }
        let object = self.value(base);
        let class = self.class_of(object);
        let root = self.load(WORD, self.regions.fixed, class, Class::MIRROR);
        let mirror = self.load(WORD, self.regions.fixed, root, 0);
        Slot::of(Kind::Reference, mirror)
            .knowing(known::CLASS.if_loaded().map(Facts::exactly).unwrap_or_default())
    }

    fn identity_hash(&mut self, call: Call) -> Slot {
        let (object, assign, done) = (self.value(call.base), self.cold_block(), self.new_block());
        let (zero, rest) = (self.int(types::I32, 0), self.new_block());
        self.at().ins().brif(object, rest, &[], done, &[zero.into()]);
        self.block = rest;
        let hash = self.load(types::I32, self.regions.vm, object, layout::HASH);
        self.at().ins().brif(hash, done, &[hash.into()], assign, &[]);
        self.block = assign;
        let own = self.own_thread();
        let fresh = self.call_rust(leaves::identity_hash as *const (), &[own, object]);
        let fresh = self.convert(fresh, types::I32);
        self.jump(done, &[fresh]);
        self.block = done;
        Slot::of(Kind::Int, self.function.dfg.append_block_param(done, types::I32))
    }

    fn refers_to(&mut self, base: usize, class: &'static Class) -> Slot {
        let (reference, wanted) = (self.value(base), self.value(base + 1));
        let offset = known::REFERENCE_REFERENT.field_in(class).offset();
        let referent = self.read(Kind::Reference, reference, offset, false);
        let is_same =
            self.at().ins().icmp(IntCC::Equal, referent.value.expect("it was loaded"), wanted);
        Slot::of(Kind::Int, self.at().ins().uextend(types::I32, is_same))
    }

    fn current_thread(&mut self) -> Slot {
        let own = self.own_thread();
        let [current, object] = [offsets::CURRENT_OBJECT, offsets::OBJECT]
            .map(|offset| self.load(WORD, self.regions.vm, own, offset));
        Slot::of(Kind::Reference, self.at().ins().select(current, current, object))
    }

    fn arguments_of(&mut self, call: Call, method: &Method) -> Vec<Value> {
        let mut next = call.base;
        let take = |kind: Kind| {
            let value = self.value(next);
            next += usize::from(kind.slots());
            value
        };
        method.argument_kinds().map(take).collect()
    }

    fn shortcut(&mut self, call: Call, method: &'static Method, function: *const ()) -> Next {
        let mut arguments = vec![self.own_thread()];
        arguments.extend(self.arguments_of(call, method));
        let answer = self.call_rust(function, &arguments);
        let has_declined = self.compare_with(IntCC::Equal, answer, Answer::DECLINED);
        self.unless(has_declined, call, method, |builder| {
            let kind = Some(call.result).filter(|&kind| kind != Kind::Void)?;
            Some(Slot::of(kind, builder.result_of_call(answer, kind)))
        })
    }

    /// Calls the real method if `condition` holds, and else takes the result of `shortcut`. That may
    /// write anywhere, since nothing that was recalled survives the merge with the call.
    fn unless(
        &mut self,
        condition: Value,
        call: Call,
        method: &'static Method,
        shortcut: impl FnOnce(&mut Self) -> Option<Slot>,
    ) -> Next {
        let real = self.cold_block();
        self.branch_off(condition, real);
        let slow = self.aside(real, |builder| {
            builder.call_out_of_line(call, method);
            builder.edge()
        });
        let result = shortcut(self);
        self.finish_intrinsic(call.base, result);
        self.merge(vec![self.edge(), slow]);
        Next::Continue
    }
}
