//! Foreign functions: calls from method handles to C, and from C to method handles.
//!
//! The JDK works out where each argument and result travels, and describes that with `VMStorage`s. The
//! VM generates no code for a call, and only moves values as it is told.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use fathom_classfile::Kind;

use crate::heap::{Global, Handle, Obj, Value};
use crate::interpreter::{Arguments, Builtin};
use crate::jni::entry_points;
use crate::jni::recorded::{self, Callee, Named, Namespace};
use crate::jni::{Transition, attach};
use crate::loading::dynamic;
use crate::model::known;
use crate::model::known::{KnownField, known_classes};
use crate::platform::foreign::{Location, Registers, Thunk};
use crate::replay;
use crate::replay::Event;
use crate::runtime::exceptions;
use crate::stack::depth::Occasion;
use crate::stack::{BreakReason, depth};
use crate::threads::{Exception, Result, Thread};
use crate::{interpreter, threads};

known_classes! {
    STORAGE = "jdk/internal/foreign/abi/VMStorage" {
        STORAGE_TYPE = "type",
        STORAGE_INDEX = "indexOrOffset",
    }
    ENTRY_POINT = "jdk/internal/foreign/abi/NativeEntryPoint" {
        ENTRY_ADDRESS = "downcallStubAddress",
    }
    CALL_REGISTERS = "jdk/internal/foreign/abi/UpcallLinker$CallRegs" {
        ARGUMENT_REGISTERS = "argRegs",
        RESULT_REGISTERS = "retRegs",
    }
    METHOD_TYPE = "java/lang/invoke/MethodType" {
        PARAMETER_TYPES = "ptypes",
    }
}

static HANDLE_TYPE: KnownField = KnownField::new(&known::METHOD_HANDLE, "type");

/// The indices of the placeholder `VMStorage`s, whose values the VM uses itself.
const TARGET_ADDRESS: usize = 0;
const RETURN_BUFFER: usize = 1;
const CAPTURED_STATE: usize = 2;
const CAPTURES_ERRNO: i32 = 1 << 2;

pub fn find(owner: &str, name: &str) -> Option<Builtin> {
    Some(match (owner.strip_prefix("jdk/internal/foreign/abi/")?, name) {
        (_, "registerNatives") => |_, _| Ok(Value::Void),
        ("NativeEntryPoint", "makeDowncallStub") => make_downcall,
        ("NativeEntryPoint", "freeDowncallStub0") => free_downcall,
        ("UpcallLinker", "makeUpcallStub") => make_upcall,
        ("UpcallStubs", "freeUpcallStub0") => free_upcall,
        _ => return None,
    })
}

/// A storage is null for the offset that goes with a heap object.
fn locations(storages: Option<Obj>) -> Vec<Option<Location>> {
    let location = |storage: Obj| {
        Location::new(storage.get(&STORAGE_TYPE), storage.get::<i32>(&STORAGE_INDEX) as usize)
    };
    storages
        .into_iter()
        .flat_map(Obj::reference_elements)
        .map(|storage| storage.and_then(location))
        .collect()
}

fn parameter_kinds(method_type: Option<Obj>) -> Vec<Kind> {
    let mirrors = method_type
        .and_then(|method_type| method_type.get_ref(&PARAMETER_TYPES))
        .into_iter()
        .flat_map(Obj::reference_elements);
    mirrors.filter_map(|mirror| Some(mirror?.as_class()?.kind())).collect()
}

struct Downcall {
    parameters: Vec<(Kind, Option<Location>)>,
    results: Vec<Location>,
    has_return_buffer: bool,
    captures_errno: bool,
    /// A critical function runs inside the VM, so the arrays that it is given do not move.
    is_critical: bool,
}

fn make_downcall(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let mut next = || arguments.object().map(|object| object.get(thread));
    let kinds = parameter_kinds(next());
    let _abi = next();
    let parameters = locations(next());
    let results = locations(next());
    let downcall = Downcall {
        parameters: kinds.into_iter().zip(parameters).collect(),
        results: results.into_iter().flatten().collect(),
        has_return_buffer: arguments.boolean(),
        captures_errno: arguments.int() & CAPTURES_ERRNO != 0,
        is_critical: !arguments.boolean(),
    };
    Ok(Value::Long(Box::into_raw(Box::new(downcall)) as i64))
}

fn free_downcall(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    // SAFETY: the JDK frees what `make_downcall` gave it once, when no handle can reach it.
    drop(unsafe { Box::from_raw(arguments.long() as *mut Downcall) });
    Ok(true.into())
}

/// `MethodHandle.linkToNative`. Gives the result as a slot holds it.
pub fn call_down(
    thread: &mut Thread,
    entry_point: Handle,
    arguments: &mut Arguments,
) -> Result<u64> {
    thread.check_native_stack()?;
    // SAFETY: the field holds what `make_downcall` gave, and the operand keeps it from being freed.
    let downcall =
        unsafe { &*(entry_point.get(thread).get::<i64>(&ENTRY_ADDRESS) as *const Downcall) };
    let mut registers = Registers::default();
    let mut placeholders = [0; 3];
    let mut heap_base = None;
    let mut arrays = Vec::new();
    for &(kind, location) in &downcall.parameters {
        let value = arguments.value(kind);
        if let Some(array) = value.object().filter(|_| replay::is_logged(thread)) {
            arrays.push((array, array.get(thread).element_bytes().unwrap_or_default().to_vec()));
        }
        let bits = value.to_bits(thread);
        let (location, bits) = match (kind, heap_base.take()) {
            (Kind::Reference, _) => {
                heap_base = Some((location, bits));
                continue;
            }
            (_, Some((location, base))) => (location, base.wrapping_add(bits)),
            _ => (location, bits),
        };
        match location {
            Some(Location::Placeholder(index)) => placeholders[index] = bits as usize,
            Some(location) => registers.set(location, bits),
            None => {}
        }
    }
    depth::verify(&thread.as_stopped(), Occasion::NativeCall);
    let errno = (downcall.captures_errno).then_some(placeholders[CAPTURED_STATE] as *mut i32);
    // SAFETY: the program has vouched for the function's signature, and the JDK for the buffer.
    let call = || unsafe { registers.call(placeholders[TARGET_ADDRESS], errno) };
    let transition = if downcall.is_critical { Transition::None } else { Transition::ToNative };
    let callee = Callee {
        address: placeholders[TARGET_ADDRESS],
        fingerprint: placeholders[TARGET_ADDRESS] as u16,
    };
    let has_run = recorded::call(thread, transition, callee, call).is_some();
    for (array, before) in arrays {
        let after = array.get(thread).element_bytes().unwrap_or_default().to_vec();
        recorded::array_written(
            thread,
            array.get(thread),
            recorded::changed_range(&before, &after),
        );
    }
    depth::verify(&thread.as_stopped(), Occasion::NativeReturn);
    if downcall.has_return_buffer && has_run {
        for (offset, location) in Location::in_return_buffer(&downcall.results) {
            // SAFETY: the JDK has sized the buffer for these results.
            unsafe {
                ((placeholders[RETURN_BUFFER] + offset) as *mut u64)
                    .write_unaligned(registers.get(location))
            };
        }
    }
    thread.check_exception()?;
    let result = || downcall.results.first().map_or(0, |&location| registers.get(location));
    Ok(replay::input(thread, Event::Result, result))
}

struct Upcall {
    handle: Global,
    parameters: Vec<(Kind, Option<Location>)>,
    results: Vec<Location>,
    has_return_buffer: bool,
}

fn make_upcall(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let (Some(handle), _abi, Some(convention)) =
        (arguments.object(), arguments.object(), arguments.object())
    else {
        return Err(thread.throw_bare(Exception::NullPointer));
    };
    let kinds = parameter_kinds(handle.get(thread).get_ref(&HANDLE_TYPE));
    let convention = convention.get(thread);
    let upcall = Box::new(Upcall {
        handle: Global::new(thread, handle),
        parameters: kinds
            .into_iter()
            .zip(locations(convention.get_ref(&ARGUMENT_REGISTERS)))
            .collect(),
        results: locations(convention.get_ref(&RESULT_REGISTERS)).into_iter().flatten().collect(),
        has_return_buffer: arguments.boolean(),
    });
    recorded::name(thread, Namespace::Address, &raw const *upcall as usize);
    match Thunk::create(Box::new(move |registers| call_up(&upcall, registers))) {
        Ok(address) => Ok(Value::Long(recorded::name(thread, Namespace::Address, address) as i64)),
        Err(error) => {
            replay::cannot_repeat(thread, "a failure to make an upcall stub");
            Err(thread.throw_out_of_memory(&format!("cannot make an upcall stub: {error}")))
        }
    }
}

fn free_upcall(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let address = Named::own(thread, arguments.long() as usize);
    // SAFETY: the JDK frees a stub once, when its arena closes.
    unsafe { Thunk::destroy(address.bits()) };
    Ok(true.into())
}

fn call_up(upcall: &Upcall, registers: &mut Registers) {
    let mut return_buffer = [0_u64; 4];
    let buffer_address = return_buffer.as_mut_ptr() as usize;
    let named = Named::from_bits(std::ptr::from_ref(upcall) as usize);
    let result = run_upcall(attach::env_for_upcall(), named, buffer_address, Some(registers));
    for (offset, location) in Location::in_return_buffer(&upcall.results) {
        // SAFETY: the buffer has room for two registers of any kind, and Java code has written to it.
        let buffered = || unsafe { ((buffer_address + offset) as *const u64).read_volatile() };
        registers.set(location, if upcall.has_return_buffer { buffered() } else { result as u64 });
    }
}

entry_points! {
    /// Gives the result as a slot holds it. A replay has no registers.
    fn run_upcall(thread: &mut Thread, upcall: Named, return_buffer: usize, registers: Option<&Registers>) -> i64 {
        depth::verify(&thread.as_stopped(), Occasion::JniCall);
        // SAFETY: the stub that C is calling owns the value.
        let upcall = unsafe { &*(upcall.bits() as *const Upcall) };
        let argument = |&(kind, location): &(Kind, Option<Location>)| {
            let read = || match location {
                Some(Location::Placeholder(_)) | None => return_buffer as u64,
                Some(location) => registers.map_or(0, |registers| registers.get(location)),
            };
            Value::primitive(kind, replay::input(thread, Event::Argument, read))
        };
        let handle = upcall.handle.handle(thread);
        let mut arguments = vec![Value::from(handle)];
        arguments.extend(upcall.parameters.iter().map(argument));
        let entry = dynamic::entry_of(handle.get(thread));
        match entry.map(|entry| interpreter::call(thread, BreakReason::Jni, entry, &arguments)) {
            Some(Ok(result)) => result.to_bits(thread) as i64,
            _ => {
                let cause = thread.pending_exception().map(exceptions::describe).unwrap_or_default();
                threads::fatal(thread, format_args!("an upcall has thrown, and C cannot be told: {cause}"))
            }
        }
    }
}
