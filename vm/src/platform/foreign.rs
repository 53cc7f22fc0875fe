//! Downcalls and upcalls of the foreign function interface, in terms of raw registers (System V, x86-64).

use std::arch::naked_asm;
use std::io;
use std::mem::offset_of;

use super::memory::{PAGE, Reservation};
use crate::platform::registers;

/// Where a value travels, as the JDK's `VMStorage` names it.
#[derive(Clone, Copy)]
pub enum Location {
    /// By the register's number in the instruction encoding.
    Integer(usize),
    Vector(usize),
    /// By byte offset among the stack arguments.
    Stack(usize),
    /// Something that the VM uses itself.
    Placeholder(usize),
}

impl Location {
    pub fn new(storage_type: u8, index: usize) -> Option<Self> {
        match storage_type {
            0 => Some(Self::Integer(index)),
            1 => Some(Self::Vector(index)),
            3 => Some(Self::Stack(index)),
            4 => Some(Self::Placeholder(index)),
            _ => None,
        }
    }

    /// The offsets of results in a return buffer, where each takes its register's full width.
    pub fn in_return_buffer(results: &[Self]) -> impl Iterator<Item = (usize, Self)> {
        results.iter().scan(0, |end, &location| {
            let width = if matches!(location, Self::Vector(_)) { 16 } else { 8 };
            Some((std::mem::replace(end, *end + width), location))
        })
    }
}

#[repr(C)]
#[derive(Default)]
struct Saved {
    integers: [u64; 10],
    vectors: [u64; 8],
}

/// The arguments of a call, and afterwards its results.
#[derive(Default)]
pub struct Registers {
    saved: Saved,
    outgoing: Vec<u64>,
    /// The address of the stack arguments of a call from C.
    incoming: usize,
}

impl Registers {
    pub fn get(&self, location: Location) -> u64 {
        match location {
            Location::Integer(number) => self.saved.integers[number],
            Location::Vector(number) => self.saved.vectors[number],
            // SAFETY: the JDK names only stack arguments that the function's signature has.
            Location::Stack(offset) => unsafe {
                ((self.incoming + offset) as *const u64).read_unaligned()
            },
            Location::Placeholder(_) => 0,
        }
    }

    pub fn set(&mut self, location: Location, bits: u64) {
        match location {
            Location::Integer(number) => self.saved.integers[number] = bits,
            Location::Vector(number) => self.saved.vectors[number] = bits,
            Location::Stack(offset) => {
                let index = offset / size_of::<u64>();
                // The stack stays aligned to two words.
                self.outgoing.resize(self.outgoing.len().max((index + 1).next_multiple_of(2)), 0);
                self.outgoing[index] = bits;
            }
            Location::Placeholder(_) => {}
        }
    }

    /// # Safety
    /// `function` takes these arguments, and `errno` may be written.
    pub unsafe fn call(&mut self, function: usize, errno: Option<*mut i32>) {
        // SAFETY: promised by the caller.
        unsafe {
            call_with(&mut self.saved, function, self.outgoing.as_ptr(), self.outgoing.len());
            if let Some(errno) = errno {
                errno.write_unaligned(*libc::__errno_location());
            }
        }
        registers::reset_float_mode();
    }
}

/// Wraps assembly that has a frame pointer, and `rbx` saved.
macro_rules! framed {
    ($($line:literal,)*) => {
        naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            "push rbx",
            "push rbx",
            ".cfi_offset rbx, -24",
            $($line,)*
            "mov rbx, [rbp - 8]",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            vectors = const offset_of!(Saved, vectors),
        )
    };
}

/// The function whose frame lies right under that of the C function.
pub(super) fn stub() -> usize {
    call_with as *const () as usize
}

#[unsafe(naked)]
unsafe extern "C" fn call_with(
    saved: &mut Saved,
    function: usize,
    stack: *const u64,
    words: usize,
) {
    framed!(
        "mov rbx, rdi",
        "mov r11, rsi",
        "jrcxz 3f",
        "2:",
        "push qword ptr [rdx + rcx * 8 - 8]",
        "loop 2b",
        "3:",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [rbx + {vectors} + \\n * 8]",
        ".endr",
        "mov rax, [rbx]",
        "mov rcx, [rbx + 8]",
        "mov rdx, [rbx + 16]",
        "mov rsi, [rbx + 48]",
        "mov rdi, [rbx + 56]",
        "mov r8, [rbx + 64]",
        "mov r9, [rbx + 72]",
        "call r11",
        "mov [rbx], rax",
        "mov [rbx + 16], rdx",
        "movq qword ptr [rbx + {vectors}], xmm0",
        "movq qword ptr [rbx + {vectors} + 8], xmm1",
    )
}

/// Where every thunk jumps, with its own address in `r10` and `dispatch` in `rax`.
#[unsafe(naked)]
unsafe extern "C" fn receive() {
    framed!(
        "sub rsp, {vectors} + 64",
        "mov [rsp + 8], rcx",
        "mov [rsp + 16], rdx",
        "mov [rsp + 48], rsi",
        "mov [rsp + 56], rdi",
        "mov [rsp + 64], r8",
        "mov [rsp + 72], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rsp + {vectors} + \\n * 8], xmm\\n",
        ".endr",
        "mov rdi, r10",
        "mov rsi, rsp",
        "lea rdx, [rbp + 16]",
        "call rax",
        "mov rax, [rsp]",
        "mov rdx, [rsp + 16]",
        "movq xmm0, qword ptr [rsp + {vectors}]",
        "movq xmm1, qword ptr [rsp + {vectors} + 8]",
    )
}

extern "C" fn dispatch(thunk: &Thunk, saved: &mut Saved, incoming: usize) {
    let mut registers = Registers { saved: std::mem::take(saved), outgoing: Vec::new(), incoming };
    (thunk.handler)(&mut registers);
    *saved = registers.saved;
}

type Handler = Box<dyn Fn(&mut Registers) + Send + Sync>;

/// A C function pointer that leads to a closure.
pub struct Thunk {
    handler: Handler,
    code: Reservation,
}

impl Thunk {
    /// In the code, the thunk's own address follows the first opcode.
    const OWNER_OFFSET: usize = 2;

    pub fn create(handler: Handler) -> io::Result<usize> {
        let thunk = Box::leak(Box::new(Thunk { handler, code: Reservation::anywhere(PAGE)? }));
        let load =
            |opcode: [u8; 2], address: usize| opcode.into_iter().chain(address.to_le_bytes());
        // mov r10, thunk; mov rax, dispatch; mov r11, receive; jmp r11
        let code: Vec<u8> = load([0x49, 0xBA], std::ptr::from_ref(thunk) as usize)
            .chain(load([0x48, 0xB8], dispatch as *const () as usize))
            .chain(load([0x49, 0xBB], receive as *const () as usize))
            .chain([0x41, 0xFF, 0xE3])
            .collect();
        // SAFETY: the page is the thunk's own, and larger than the code.
        unsafe {
            std::ptr::copy_nonoverlapping(code.as_ptr(), thunk.code.start() as *mut u8, code.len())
        };
        thunk.code.make_executable().map(|()| thunk.code.start())
    }

    /// # Safety
    /// `address` is from [`Thunk::create`], and is never called again.
    pub unsafe fn destroy(address: usize) {
        // SAFETY: promised by the caller.
        drop(unsafe {
            Box::from_raw(((address + Self::OWNER_OFFSET) as *const *mut Thunk).read_unaligned())
        });
    }
}
