//! Methods of the JDK that are compiled to a few instructions, with no frame.
//!
//! Each does only what cannot fail, and leaves the rest to the real method. None is used while a tool
//! has probes in the method, or while an access through `Unsafe` could touch a watched field.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::Kind;

use super::builder::{Builder, WORD};
use super::calls::Call;
use super::control::Next;
use super::memory::stored_type;
use super::state::{Facts, Slot, ir_type};
use crate::classes::{Class, Method, known};
use crate::code::SlotType;
use crate::compiler::leaves;
use crate::heap::layout;
use crate::threads::offsets;
use crate::tool::{probes, raise::Topic};

#[derive(Clone, Copy)]
enum Intrinsic {
    Reinterpret,
    SquareRoot,
    Absolute,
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
    IsInstance,
    Cast,
    IsArray,
    Fence { is_full: bool },
    Get { kind: Kind, is_volatile: bool },
    Put { kind: Kind, is_volatile: bool },
    Exchange { kind: Kind, gives_witness: bool },
}

fn unsafe_access(name: &str) -> Option<Intrinsic> {
    use Kind::*;
    let kind_of = |text: &str| {
        [Byte, Char, Short, Int, Long, Float, Double, Reference]
            .into_iter()
            .find(|kind| format!("{kind:?}") == text)
    };
    let (plain, is_volatile) =
        name.strip_suffix("Volatile").map_or((name, false), |plain| (plain, true));
    let access = |prefix: &str| kind_of(plain.strip_prefix(prefix)?);
    None.or_else(|| Some(Intrinsic::Get { kind: access("get")?, is_volatile }))
        .or_else(|| Some(Intrinsic::Put { kind: access("put")?, is_volatile }))
        .or_else(|| {
            Some(Intrinsic::Exchange { kind: access("compareAndSet")?, gives_witness: false })
        })
        .or_else(|| {
            Some(Intrinsic::Exchange { kind: access("compareAndExchange")?, gives_witness: true })
        })
}

fn find(method: &'static Method) -> Option<Intrinsic> {
    use Intrinsic::*;
    let (class, is_whole) =
        (method.class(), matches!(method.result_kind(), Kind::Int | Kind::Long));
    let intrinsic =
        match (class.name().strip_prefix("java/lang/").unwrap_or(class.name()), method.name()) {
            _ if !class.loader().is_boot() => return None,
            ("Float", "floatToRawIntBits" | "intBitsToFloat")
            | ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Reinterpret,
            ("Math" | "StrictMath", "sqrt") => SquareRoot,
            ("Math", "abs") => Absolute,
            ("Math", "min") if is_whole => Least,
            ("Math", "max") if is_whole => Greatest,
            ("Math", "multiplyHigh") => MultiplyHigh,
            ("Integer" | "Long", "numberOfLeadingZeros") => LeadingZeros,
            ("Integer" | "Long", "numberOfTrailingZeros") => TrailingZeros,
            ("Integer" | "Long", "bitCount") => BitCount,
            ("Integer" | "Long", "reverseBytes") => ReverseBytes,
            ("Object", "getClass") => GetClass,
            ("Object", "hashCode") | ("System", "identityHashCode") => IdentityHash,
            ("Thread", "currentThread") => CurrentThread,
            ("System", "arraycopy") => CopyArray,
            ("Class", "isInstance") => IsInstance,
            ("Class", "cast") => Cast,
            ("Class", "isArray") => IsArray,
            ("jdk/internal/misc/Unsafe", "loadFence" | "storeFence" | "storeStoreFence") => {
                Fence { is_full: false }
            }
            ("jdk/internal/misc/Unsafe", "fullFence") => Fence { is_full: true },
            ("jdk/internal/misc/Unsafe", name) if method.is_native() => unsafe_access(name)?,
            _ => return None,
        };
    (!probes::is_watched(method)).then_some(intrinsic)
}

impl Builder<'_> {
    pub fn is_intrinsic(&self, method: &'static Method) -> bool {
        find(method).is_some()
    }

    /// `None` if the call has to be compiled like any other.
    pub fn intrinsic(&mut self, call: Call, method: &'static Method) -> Option<Next> {
        use Intrinsic::*;
        let (intrinsic, scope, base) = (find(method)?, call.scope, call.base);
        self.depend_on(method.body());
        let mirrored = |builder: &Self| {
            builder.constant_object(base)?.as_class().filter(|class| !class.is_primitive())
        };
        let result = match intrinsic {
            GetClass => Some(self.get_class(base)),
            IdentityHash => Some(self.identity_hash(call)),
            CurrentThread => Some(self.current_thread()),
            IsInstance => Some(self.instance_of(base + 1, mirrored(self)?, false)),
            Cast => {
                self.cast(scope, base + 1, mirrored(self)?);
                Some(self.copy(base + 1))
            }
            IsArray => Some(Slot::bits(Kind::Int, mirrored(self)?.is_array().into())),
            CopyArray => return Some(self.copy_array(call, method)),
            Fence { is_full: true } => {
                self.at().ins().fence();
                None
            }
            // The processor keeps this order anyway. An atomic load makes the compiler keep it too.
            Fence { is_full: false } => {
                let (own, region) = (self.own_thread(), self.regions.heap);
                self.at().ins().atomic_load(WORD, region, own);
                None
            }
            Get { .. } | Put { .. } | Exchange { .. } => {
                return Some(self.raw_access(call, method, intrinsic));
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
            return self.root_constant(class.mirror_root());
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

    fn current_thread(&mut self) -> Slot {
        let own = self.own_thread();
        let [current, object] = [offsets::CURRENT_OBJECT, offsets::OBJECT]
            .map(|offset| self.load(WORD, self.regions.vm, own, offset));
        Slot::of(Kind::Reference, self.at().ins().select(current, current, object))
    }

    fn copy_array(&mut self, call: Call, method: &'static Method) -> Next {
        self.check_non_null(call.scope, call.base);
        self.check_non_null(call.scope, call.base + 2);
        let arguments: Vec<_> = (call.base..call.base + 5).map(|index| self.value(index)).collect();
        let is_done = self.call_rust(leaves::copy_array as *const (), &arguments);
        let has_failed = self.is_zero(is_done);
        self.unless(has_failed, call, method, |_| None)
    }

    /// Calls the real method if `condition` holds, and else takes the result of `shortcut`.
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

    /// The arguments are the `Unsafe`, an object or null, an offset, and then any values.
    fn raw_access(&mut self, call: Call, method: &'static Method, access: Intrinsic) -> Next {
        let counter = self.int(WORD, Topic::Field.counter_address() as u64);
        let mut needs_vm = self.load(types::I32, self.regions.vm, counter, 0);
        let (object, offset, first) =
            (self.value(call.base + 1), self.value(call.base + 2), call.base + 4);
        // Outside the heap a page may be missing, which the real method turns into an error.
        if !self.state[call.base + 1].facts.is_non_null {
            let (is_outside_heap, one) = (self.is_zero(object), self.int(types::I32, 1));
            needs_vm = self.at().ins().select(is_outside_heap, one, needs_vm);
        }
        self.unless(needs_vm, call, method, |builder| {
            let address = builder.at().ins().iadd(object, offset);
            match access {
                Intrinsic::Get { kind, is_volatile } => {
                    return Some(builder.read(kind, address, 0, is_volatile));
                }
                Intrinsic::Put { kind, is_volatile } => {
                    builder.write(kind, address, 0, first, is_volatile)
                }
                Intrinsic::Exchange { kind, gives_witness } => {
                    return Some(builder.exchange(kind, address, first, gives_witness));
                }
                _ => unreachable!("only accesses come here"),
            }
            None
        })
    }

    fn exchange(&mut self, kind: Kind, address: Value, first: usize, gives_witness: bool) -> Slot {
        let [expected, new] = [first, first + usize::from(kind.slots())].map(|index| {
            let value = self.value(index);
            self.stored_form(value, kind)
        });
        debug_assert!(stored_type(kind).is_int());
        let region = self.regions.heap;
        let witness = self.at().ins().atomic_cas(region, address, expected, new);
        if kind == Kind::Reference {
            self.mark_card(address);
        }
        if gives_witness {
            return Slot::of(kind, self.loaded(witness, kind));
        }
        let is_set = self.at().ins().icmp(IntCC::Equal, witness, expected);
        Slot::of(Kind::Int, self.at().ins().uextend(types::I32, is_set))
    }
}
