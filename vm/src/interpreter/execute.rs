//! The interpreter's loop.
//!
//! Everything here rests on the bytecode being well typed: an operand names a slot of the frame that
//! holds the kind of value that the operation expects. A slot is always written whole, and of an int or
//! a float only the low half counts.

#![expect(unsafe_code, reason = "it reads and writes frame slots")]

use std::sync::atomic::{Ordering, fence};

use fathom_classfile::Kind;

use super::{Fault, Resume, Trap, accesses};
use crate::code::{Code, Insn, Op, Switch};
use crate::heap::{Obj, Value};
use crate::loading::dynamic;
use crate::model::dispatch::{Dispatch, GuardedCall, TableSlot};
use crate::model::{Class, Field, Linkage, Method, Root, Shape, layout};
use crate::runtime::elementary;
use crate::stack::{Flags, FrameRef};
use crate::threads::{Request, Thread, monitor};

/// A value as a slot holds it.
trait Bits: Copy {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ty => |$value:ident| $bits:expr;)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

bits! {
    i8 => |value| i32::from(value).bits();
    i16 => |value| i32::from(value).bits();
    u16 => |value| value.into();
    i32 => |value| (value as u32).into();
    u32 => |value| value.into();
    i64 => |value| value as u64;
    u64 => |value| value;
    usize => |value| value as u64;
    f32 => |value| value.to_bits().into();
    f64 => |value| value.to_bits();
    Option<Obj<'_>> => |value| Obj::address_of(value) as u64;
}

#[inline(always)]
fn three_way<T: PartialOrd>(left: T, right: T, unordered: i32) -> i32 {
    left.partial_cmp(&right).map_or(unordered, |order| order as i32)
}

/// Runs the top frame until it traps.
#[inline(never)]
pub(super) fn execute<const COUNTS_TICKS: bool, const WATCHES_ACCESSES: bool>(
    thread: &Thread,
    resume: Resume,
) -> Trap {
    let context = thread.context();
    let control = &thread.control;
    let stack = &context.stack;
    let mut frame: FrameRef = thread.top_frame();
    let mut pc: *const Insn = frame.insn_pointer();
    let mut op = match resume {
        Resume::Arrive => frame.insn().op(),
        Resume::Retry => frame.insn().real(),
        Resume::With(resolved) => resolved.get(),
    };

    // SAFETY: see the module's invariant. No collection can run, since the loop never polls.
    let trap = unsafe {
        'run: loop {
            let insn = &*pc;

            macro_rules! get {
                ($type:ty, $slot:expr) => {
                    frame.slot($slot).cast::<$type>().read()
                };
            }
            macro_rules! set {
                ($value:expr) => {
                    frame.slot(insn.a).write(Bits::bits($value))
                };
            }
            macro_rules! unary {
                ($type:ty, |$x:ident| $value:expr) => {{
                    let $x = get!($type, insn.b);
                    set!($value)
                }};
            }
            macro_rules! binary {
                ($type:ty, |$x:ident, $y:ident| $value:expr) => {
                    binary!($type, $type, |$x, $y| $value)
                };
                ($left:ty, $right:ty, |$x:ident, $y:ident| $value:expr) => {{
                    let ($x, $y) = (get!($left, insn.b), get!($right, insn.c()));
                    set!($value)
                }};
            }
            macro_rules! divide {
                ($type:ty, $operation:ident) => {
                    match get!($type, insn.c()) {
                        0 => break Trap::Fault(Fault::DivisionByZero),
                        divisor => set!(get!($type, insn.b).$operation(divisor)),
                    }
                };
            }
            macro_rules! go {
                ($to:expr) => {{
                    pc = $to;
                    if WATCHES_ACCESSES && accesses::may_access((*pc).real()) {
                        break 'run Trap::Access;
                    }
                    op = (*pc).op();
                    continue 'run;
                }};
            }
            macro_rules! jump {
                ($distance:expr) => {{
                    let distance = $distance;
                    if distance <= 0 {
                        if control.is_requested(Request::POLL) {
                            break Trap::Poll;
                        }
                        if !insn.count_down() {
                            break Trap::Loop;
                        }
                        // This comes last, since the jump is retried after those traps.
                        if COUNTS_TICKS && !context.ticks.count() {
                            break Trap::Expiry;
                        }
                    }
                    go!(pc.byte_offset(distance as isize))
                }};
            }
            macro_rules! branch {
                ($condition:expr) => {
                    if $condition {
                        insn.count_branch(true);
                        jump!(insn.c())
                    } else {
                        insn.count_branch(false)
                    }
                };
            }
            macro_rules! compare {
                ($type:ty, $comparison:tt) => { branch!(get!($type, insn.a) $comparison get!($type, insn.b)) };
            }
            macro_rules! object {
                ($slot:expr) => {
                    match get!(Option<Obj>, $slot) {
                        Some(object) => object,
                        None => break Trap::Fault(Fault::Null),
                    }
                };
            }
            macro_rules! element {
                ($size:expr) => {{
                    let array = object!(insn.b);
                    let index = get!(u32, insn.c()) as usize;
                    if index >= array.length() {
                        break Trap::Fault(Fault::Bounds);
                    }
                    (array, layout::ELEMENTS + index * $size)
                }};
            }
            macro_rules! load {
                ($type:ty) => {{
                    let (array, offset) = element!(size_of::<$type>());
                    set!(array.read::<$type>(offset))
                }};
            }
            macro_rules! store {
                ($type:ty) => {{
                    let (array, offset) = element!(size_of::<$type>());
                    array.write(offset, get!($type, insn.a))
                }};
            }
            macro_rules! statics {
                () => {
                    Obj::at_nonzero(insn.data_as::<Root>().address())
                };
            }
            macro_rules! shuffle {
                ($($from:literal),*) => {{
                    let slots = frame.slot(insn.a);
                    slots.cast::<[u64; _]>().write([$(slots.add($from).read()),*])
                }};
            }
            macro_rules! call {
                ($callee:expr) => {{
                    let callee: &'static Method = $callee;
                    let base = frame.slot(insn.a) as usize;
                    let is_quiet = insn.count_down();
                    let fits = |code: &&Code| {
                        is_quiet && base + code.layout.size as usize <= control.call_limit()
                    };
                    let Some(code) = callee.entry.get().filter(fits) else {
                        break Trap::Call(callee);
                    };
                    frame.set_insn(pc);
                    frame = stack.push(frame, base, code);
                    stack.set_top(Some(frame));
                    go!(code.first())
                }};
            }
            macro_rules! call_interface {
                ($resolved:expr, $receiver:expr) => {
                    match $receiver.class().tables.interface_method($resolved) {
                        Some(selected) => call!(selected),
                        None => break Trap::Select($resolved),
                    }
                };
            }
            macro_rules! call_linked {
                () => {{
                    let linkage = insn.data_as::<Linkage>();
                    frame.slot(insn.b).write(linkage.appendix.map_or(0, Root::address) as u64);
                    call!(linkage.target)
                }};
            }
            macro_rules! linked {
                ($target:expr) => {
                    match $target {
                        Some(target) => target,
                        None => break Trap::Fault(Fault::Unlinked),
                    }
                };
            }
            macro_rules! leave {
                ($($result:expr)?) => {{
                    if frame.has_flags() {
                        break Trap::Return;
                    }
                    // With no locals the result lands on the header, so that is read first.
                    let caller = stack.pop(frame);
                    $(set!($result);)?
                    frame = caller;
                    stack.set_top(Some(frame));
                    go!(frame.insn_pointer().add(1))
                }};
            }

            let offset = || insn.c() as usize;
            let last_argument = || insn.b - size_of::<u64>() as i32;
            match op {
                Op::Probe => break Trap::Probe,
                Op::Resolve => break Trap::Resolve,
                Op::Enter if COUNTS_TICKS && insn.a != 0 && !context.ticks.is_exhausted() => {
                    context.ticks.count();
                }
                Op::Enter => break Trap::Enter,
                Op::Native => break Trap::Native,
                Op::LinkNative => break Trap::Foreign,
                Op::Halt => break Trap::Halt,
                Op::Allocate => break Trap::Allocate,
                Op::Throw => break Trap::Throw,

                // An empty arm would make the dispatch a loop of one block, which LLVM does not copy into the other arms.
                Op::Nop => std::hint::black_box(()),
                Op::Move => set!(get!(u64, insn.b)),
                Op::Move2 => frame.slot(insn.a).cast::<[u64; 2]>().write(get!([u64; 2], insn.b)),
                Op::Const => set!(insn.data()),
                Op::ConstRef => set!(insn.data_as::<Root>().address()),
                Op::DupX1 => shuffle!(1, 0, 1),
                Op::DupX2 => shuffle!(2, 0, 1, 2),
                Op::Dup2X1 => shuffle!(1, 2, 0, 1, 2),
                Op::Dup2X2 => shuffle!(2, 3, 0, 1, 2, 3),
                Op::Swap => shuffle!(1, 0),

                Op::IAdd => binary!(i32, |x, y| x.wrapping_add(y)),
                Op::ISub => binary!(i32, |x, y| x.wrapping_sub(y)),
                Op::IMul => binary!(i32, |x, y| x.wrapping_mul(y)),
                Op::IDiv => divide!(i32, wrapping_div),
                Op::IRem => divide!(i32, wrapping_rem),
                Op::IShl => binary!(u32, |x, y| x.wrapping_shl(y)),
                Op::IShr => binary!(i32, u32, |x, y| x.wrapping_shr(y)),
                Op::IUshr => binary!(u32, |x, y| x.wrapping_shr(y)),
                Op::IAnd => binary!(i32, |x, y| x & y),
                Op::IOr => binary!(i32, |x, y| x | y),
                Op::IXor => binary!(i32, |x, y| x ^ y),
                Op::INeg => unary!(i32, |x| x.wrapping_neg()),
                Op::IAddK => unary!(i32, |x| x.wrapping_add(insn.data() as i32)),
                Op::IMulK => unary!(i32, |x| x.wrapping_mul(insn.data() as i32)),
                Op::IDivK => unary!(i32, |x| x.checked_div(insn.data() as i32).unwrap_unchecked()),
                Op::IRemK => unary!(i32, |x| x.checked_rem(insn.data() as i32).unwrap_unchecked()),
                Op::IShlK => unary!(u32, |x| x.wrapping_shl(insn.data() as u32)),
                Op::IShrK => unary!(i32, |x| x.wrapping_shr(insn.data() as u32)),
                Op::IUshrK => unary!(u32, |x| x.wrapping_shr(insn.data() as u32)),
                Op::IAndK => unary!(u32, |x| x & insn.data() as u32),

                Op::LAdd => binary!(i64, |x, y| x.wrapping_add(y)),
                Op::LSub => binary!(i64, |x, y| x.wrapping_sub(y)),
                Op::LMul => binary!(i64, |x, y| x.wrapping_mul(y)),
                Op::LDiv => divide!(i64, wrapping_div),
                Op::LRem => divide!(i64, wrapping_rem),
                Op::LShl => binary!(u64, u32, |x, y| x.wrapping_shl(y)),
                Op::LShr => binary!(i64, u32, |x, y| x.wrapping_shr(y)),
                Op::LUshr => binary!(u64, u32, |x, y| x.wrapping_shr(y)),
                Op::LAnd => binary!(i64, |x, y| x & y),
                Op::LOr => binary!(i64, |x, y| x | y),
                Op::LXor => binary!(i64, |x, y| x ^ y),
                Op::LNeg => unary!(i64, |x| x.wrapping_neg()),
                Op::LAddK => unary!(u64, |x| x.wrapping_add(insn.data())),
                Op::LMulK => unary!(u64, |x| x.wrapping_mul(insn.data())),
                Op::LShlK => unary!(u64, |x| x.wrapping_shl(insn.data() as u32)),
                Op::LShrK => unary!(i64, |x| x.wrapping_shr(insn.data() as u32)),
                Op::LUshrK => unary!(u64, |x| x.wrapping_shr(insn.data() as u32)),
                Op::LAndK => unary!(u64, |x| x & insn.data()),

                Op::FAdd => binary!(f32, |x, y| x + y),
                Op::FSub => binary!(f32, |x, y| x - y),
                Op::FMul => binary!(f32, |x, y| x * y),
                Op::FDiv => binary!(f32, |x, y| x / y),
                Op::FRem => binary!(f32, |x, y| x % y),
                Op::FNeg => unary!(f32, |x| -x),
                Op::DAdd => binary!(f64, |x, y| x + y),
                Op::DSub => binary!(f64, |x, y| x - y),
                Op::DMul => binary!(f64, |x, y| x * y),
                Op::DDiv => binary!(f64, |x, y| x / y),
                Op::DRem => binary!(f64, |x, y| x % y),
                Op::Elementary => {
                    let last = get!(f64, last_argument() - size_of::<u64>() as i32);
                    set!(insn.data_as::<elementary::Function>()(get!(f64, insn.a), last))
                }
                Op::DNeg => unary!(f64, |x| -x),

                Op::I2L => unary!(i32, |x| i64::from(x)),
                Op::I2F => unary!(i32, |x| x as f32),
                Op::I2D => unary!(i32, |x| f64::from(x)),
                Op::L2F => unary!(i64, |x| x as f32),
                Op::L2D => unary!(i64, |x| x as f64),
                Op::F2I => unary!(f32, |x| x as i32),
                Op::F2L => unary!(f32, |x| x as i64),
                Op::F2D => unary!(f32, |x| f64::from(x)),
                Op::D2I => unary!(f64, |x| x as i32),
                Op::D2L => unary!(f64, |x| x as i64),
                Op::D2F => unary!(f64, |x| x as f32),
                Op::I2B => unary!(i8, |x| x),
                Op::I2C => unary!(u16, |x| x),
                Op::I2S => unary!(i16, |x| x),
                Op::LCmp => binary!(i64, |x, y| x.cmp(&y) as i32),
                Op::FCmpL => binary!(f32, |x, y| three_way(x, y, -1)),
                Op::FCmpG => binary!(f32, |x, y| three_way(x, y, 1)),
                Op::DCmpL => binary!(f64, |x, y| three_way(x, y, -1)),
                Op::DCmpG => binary!(f64, |x, y| three_way(x, y, 1)),

                Op::IfEq => compare!(i32, ==),
                Op::IfNe => compare!(i32, !=),
                Op::IfLt => compare!(i32, <),
                Op::IfLe => compare!(i32, <=),
                Op::IfEqK => branch!(get!(i32, insn.a) == insn.b),
                Op::IfNeK => branch!(get!(i32, insn.a) != insn.b),
                Op::IfLtK => branch!(get!(i32, insn.a) < insn.b),
                Op::IfGeK => branch!(get!(i32, insn.a) >= insn.b),
                Op::IfGtK => branch!(get!(i32, insn.a) > insn.b),
                Op::IfLeK => branch!(get!(i32, insn.a) <= insn.b),
                Op::IfWideEq => compare!(i64, ==),
                Op::IfWideNe => compare!(i64, !=),
                Op::IfWideLt => compare!(i64, <),
                Op::IfWideLe => compare!(i64, <=),
                Op::IfNull => branch!(get!(usize, insn.a) == 0),
                Op::IfNonNull => branch!(get!(usize, insn.a) != 0),
                Op::Goto => jump!(insn.c()),
                Op::Switch => jump!(insn.data_as::<Switch>().jump(get!(i32, insn.a))),

                Op::LoadByte => load!(i8),
                Op::LoadChar => load!(u16),
                Op::LoadShort => load!(i16),
                Op::LoadInt => load!(i32),
                Op::LoadLong => load!(i64),
                Op::LoadRef => {
                    let (array, offset) = element!(layout::REFERENCE_SIZE);
                    set!(array.read_ref(offset));
                }
                Op::StoreByte => {
                    let (array, offset) = element!(size_of::<u8>());
                    let mask = if array.class().shape() == Shape::Array(Kind::Boolean) {
                        1
                    } else {
                        u8::MAX
                    };
                    array.write(offset, get!(u8, insn.a) & mask);
                }
                Op::StoreShort => store!(i16),
                Op::StoreInt => store!(i32),
                Op::StoreLong => store!(i64),
                Op::StoreRef => {
                    let ((array, offset), value) =
                        (element!(layout::REFERENCE_SIZE), get!(Option<Obj>, insn.a));
                    if value.is_some_and(|value| {
                        !value.is_instance_of(array.class().component().unwrap_unchecked())
                    }) {
                        break Trap::Fault(Fault::ArrayStore);
                    }
                    array.write_ref(offset, value);
                }
                Op::ArrayLength => set!(object!(insn.b).length()),

                Op::GetByte => set!(object!(insn.b).read::<i8>(offset())),
                Op::GetChar => set!(object!(insn.b).read::<u16>(offset())),
                Op::GetShort => set!(object!(insn.b).read::<i16>(offset())),
                Op::GetInt => set!(object!(insn.b).read::<i32>(offset())),
                Op::GetLong => set!(object!(insn.b).read::<i64>(offset())),
                Op::GetRef => set!(object!(insn.b).read_ref(offset())),
                Op::PutBoolean => object!(insn.b).write(offset(), get!(u8, insn.a) & 1),
                Op::PutByte => object!(insn.b).write(offset(), get!(u8, insn.a)),
                Op::PutShort => object!(insn.b).write(offset(), get!(i16, insn.a)),
                Op::PutInt => object!(insn.b).write(offset(), get!(i32, insn.a)),
                Op::PutLong => object!(insn.b).write(offset(), get!(i64, insn.a)),
                Op::PutRef => object!(insn.b).write_ref(offset(), get!(Option<Obj>, insn.a)),
                Op::PutAny => put_field(object!(insn.b), insn.data_as(), get!(u64, insn.a)),
                Op::GetStaticByte => set!(statics!().read::<i8>(offset())),
                Op::GetStaticInt => set!(statics!().read::<i32>(offset())),
                Op::GetStaticLong => set!(statics!().read::<i64>(offset())),
                Op::GetStaticRef => set!(statics!().read_ref(offset())),
                Op::GetStaticAny => set!(get_primitive_static(thread, insn.data_as())),
                Op::PutStaticInt => statics!().write(offset(), get!(i32, insn.a)),
                Op::PutStaticLong => statics!().write(offset(), get!(i64, insn.a)),
                Op::PutStaticRef => statics!().write_ref(offset(), get!(Option<Obj>, insn.a)),
                Op::PutStaticAny => {
                    let field = insn.data_as::<Field>();
                    put_field(field.class().mirror(thread), field, get!(u64, insn.a));
                }

                Op::CallStatic => call!(insn.data_as()),
                Op::CallDirect => {
                    object!(insn.a);
                    call!(insn.data_as())
                }
                Op::CallVirtual => {
                    call!(object!(insn.a).class().tables.virtual_method(insn.c() as u32))
                }
                Op::CallInterface => call_interface!(insn.data_as(), object!(insn.a)),
                Op::CallGuarded => {
                    let guarded = insn.data_as::<GuardedCall>();
                    let class = object!(insn.a).class();
                    if !class.is_subtype_of(guarded.interface) {
                        break Trap::WrongReceiver(guarded);
                    }
                    match guarded.slot {
                        None => call!(guarded.method),
                        Some(TableSlot::Virtual(slot)) => call!(class.tables.virtual_method(slot)),
                        Some(TableSlot::Interface) => {
                            call_interface!(guarded.method, object!(insn.a))
                        }
                    }
                }
                Op::CallLinked => call_linked!(),
                Op::CallLinkedOn => {
                    object!(insn.a);
                    call_linked!()
                }
                Op::InvokeBasic => call!(linked!(dynamic::entry_of(object!(insn.a)))),
                Op::LinkDirect => {
                    let target = linked!(dynamic::target_of(object!(last_argument())));
                    if !target.is_static() {
                        object!(insn.a);
                    }
                    call!(target)
                }
                Op::LinkVirtual => {
                    let target = linked!(dynamic::target_of(object!(last_argument())));
                    let receiver = object!(insn.a);
                    match target.dispatch() {
                        Dispatch::Direct => call!(target),
                        Dispatch::Virtual(slot) => {
                            call!(receiver.class().tables.virtual_method(slot))
                        }
                        Dispatch::Interface => call_interface!(target, receiver),
                    }
                }
                Op::Return => leave!(get!(u64, insn.b)),
                Op::ReturnNarrow => {
                    leave!((get!(i32, insn.b) << insn.c() >> insn.c()) & insn.data() as i32)
                }
                Op::ReturnVoid => leave!(),
                Op::ReturnConstructed => {
                    let class = object!(insn.a).class();
                    let is_tracked = COUNTS_TICKS && matches!(class.shape(), Shape::Reference(_));
                    if class.has_finalizer() || is_tracked {
                        break Trap::Return;
                    }
                    leave!()
                }

                Op::New => match context.tlab.try_instance(insn.data_as(), offset()) {
                    Some(address) => set!(address),
                    None => break Trap::Allocate,
                },
                // A negative length reads as one that no buffer has room for.
                Op::NewArray => {
                    match context.tlab.try_array(insn.data_as(), get!(u32, insn.b) as usize) {
                        Some(address) => set!(address),
                        None => break Trap::Allocate,
                    }
                }
                Op::CheckCast => match get!(Option<Obj>, insn.b) {
                    None => insn.note_null(),
                    Some(object) if object.is_instance_of(insn.data_as::<Class>()) => {}
                    Some(_) => break Trap::Fault(Fault::Cast),
                },
                Op::InstanceOf => {
                    unary!(Option<Obj>, |x| i32::from(
                        x.is_some_and(|object| object.is_instance_of(insn.data_as()))
                    ))
                }
                Op::MonitorEnter => {
                    if !monitor::try_enter(thread, object!(insn.a), Some(frame.key())) {
                        break Trap::Lock;
                    }
                    frame.set(Flags::HOLDS_LOCKS);
                }
                Op::MonitorExit => {
                    if !monitor::try_exit(thread, object!(insn.a)) {
                        break Trap::Fault(Fault::NotOwner);
                    }
                    if monitor::innermost_holder(thread) != Some(frame.key())
                        && !is_synchronized(frame)
                    {
                        frame.clear(Flags::HOLDS_LOCKS);
                    }
                }
            }
            go!(pc.add(1))
        }
    };
    frame.set_insn(pc);
    stack.set_top(Some(frame));
    trap
}

fn is_synchronized(frame: FrameRef) -> bool {
    frame.body().is_some_and(|body| body.is_synchronized())
}

fn get_primitive_static(thread: &Thread, field: &Field) -> u64 {
    Value::of_field(thread, field.class().mirror(thread), field).to_bits(thread)
}

/// # Safety
/// `holder` has the field, and `bits` is a value of its kind.
unsafe fn put_field(holder: Obj, field: &Field, bits: u64) {
    let offset = field.offset();
    // SAFETY: promised by the caller.
    unsafe {
        match field.kind() {
            Kind::Reference => holder.write_ref(offset, Obj::at(bits as usize)),
            Kind::Boolean => holder.write(offset, bits as u8 & 1),
            Kind::Byte | Kind::Void => holder.write(offset, bits as u8),
            Kind::Char | Kind::Short => holder.write(offset, bits as u16),
            Kind::Int | Kind::Float => holder.write(offset, bits as u32),
            Kind::Long | Kind::Double => holder.write(offset, bits),
        }
    }
    if field.access().is_volatile() {
        fence(Ordering::SeqCst);
    }
}
