//! Calling a C function whose signature is known only at run time (System V, x86-64).

use std::arch::naked_asm;
use std::mem::{MaybeUninit, offset_of};
use std::ops::Range;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
/// A Java method has at most 255 parameters, and JNI adds two.
const MAX_ARGUMENTS: usize = 257;
const CANARY: u64 = 0xFA7B_0D5E_A5CA_9A21;

/// Both registers in which a result may come back. Returned from an `extern "C"` function it fills
/// both, so one function can serve callers that expect any scalar type.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ScalarResult {
    integer: u64,
    float: f64,
}

impl ScalarResult {
    pub const fn of_bits(bits: u64) -> Self {
        Self { integer: bits, float: f64::from_bits(bits) }
    }

    /// Bits beyond the width of the function's result type mean nothing.
    pub fn integer_bits(self) -> u64 {
        self.integer
    }

    pub fn float_bits(self) -> u64 {
        self.float.to_bits()
    }
}

/// Called when a C function has overwritten its caller's stack. It cannot return, as the return path is destroyed.
pub type OnTrampled = extern "C" fn() -> !;

/// What compiled code keeps in its frame while it calls C, in place of the canaries and the tag of [`Arguments::call`].
#[repr(C)]
pub struct Guard {
    canary: [u64; 2],
    tag: usize,
}

impl Guard {
    /// [`Guard::find`] scans the stack for this. So it differs from the trampoline's canary, of which stale copies remain.
    const CANARY: [u64; 2] = [!CANARY; 2];

    #[inline(always)]
    pub fn new(tag: usize) -> Self {
        Self { canary: Self::CANARY, tag }
    }

    #[inline(always)]
    pub fn is_intact(&self) -> bool {
        self.canary == Self::CANARY
    }

    /// Ends the guard, so that no unwinder finds it in a later frame.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.canary = [0; 2];
    }

    /// The tag of the guard in a frame, if that has one.
    ///
    /// # Safety
    /// `frame` can be read, or the caller guards against faults.
    pub(super) unsafe fn find(frame: Range<usize>) -> Option<usize> {
        // Only the arguments lie below it.
        let places = frame.step_by(size_of::<u64>()).take(MAX_ARGUMENTS);
        // SAFETY: promised by the caller.
        let mut guards = places.map(|address| unsafe { (address as *const Self).read_volatile() });
        guards.find(Self::is_intact).map(|guard| guard.tag)
    }
}

/// The arguments of one call, in their places.
#[repr(C)]
pub struct Arguments {
    integers: [u64; INTEGER_REGISTERS],
    floats: [u64; FLOAT_REGISTERS],
    integer_count: usize,
    float_count: usize,
    stack_count: usize,
    stack: [MaybeUninit<u64>; MAX_ARGUMENTS],
}

impl Arguments {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            integers: [0; INTEGER_REGISTERS],
            floats: [0; FLOAT_REGISTERS],
            integer_count: 0,
            float_count: 0,
            stack_count: 0,
            stack: [const { MaybeUninit::uninit() }; MAX_ARGUMENTS],
        }
    }

    /// Adds a pointer, or an integer that has been extended to at least 32 bits.
    #[inline]
    pub fn push_integer(&mut self, bits: u64) {
        match self.integers.get_mut(self.integer_count) {
            Some(register) => *register = bits,
            None => self.push_on_stack(bits),
        }
        self.integer_count += 1;
    }

    /// Adds the bits of a `double`, or of a `float` in the low half.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.floats.get_mut(self.float_count) {
            Some(register) => *register = bits,
            None => self.push_on_stack(bits),
        }
        self.float_count += 1;
    }

    fn push_on_stack(&mut self, bits: u64) {
        self.stack[self.stack_count].write(bits);
        self.stack_count += 1;
    }

    /// Calls `function`, with a canary on each side of the link that leads back from the call.
    /// An unwinder finds `tag` in the frame that makes the call.
    ///
    /// # Safety
    /// `function` is the address of a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(
        &self,
        function: usize,
        on_trampled: OnTrampled,
        tag: usize,
    ) -> ScalarResult {
        let mut outer_canary = 0;
        let outer_canary = &raw mut outer_canary;
        // SAFETY: the canary is a local, and the caller vouches for the function.
        unsafe {
            outer_canary.write_volatile(CANARY);
            let result = trampoline(self, function, on_trampled, tag);
            if outer_canary.read_volatile() != CANARY {
                on_trampled();
            }
            result
        }
    }
}

/// The function whose frame lies right under that of the C function.
pub(super) fn stub() -> usize {
    trampoline as *const () as usize
}

/// The inner canary is the four words right above the stack arguments. `on_trampled` and `tag`
/// wait in callee-saved registers, where an overrun of the stack does not reach them.
#[unsafe(naked)]
unsafe extern "C" fn trampoline(
    arguments: &Arguments,
    function: usize,
    on_trampled: OnTrampled,
    tag: usize,
) -> ScalarResult {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rbx",
        ".cfi_offset rbx, -24",
        "push r12",
        ".cfi_offset r12, -32",
        "mov rbx, rdx",
        "mov r12, rcx",
        "mov r10, rdi",
        "mov r11, rsi",
        "movabs rax, {canary}",
        ".rept 4",
        "push rax",
        ".endr",
        // An odd number of stack arguments needs a word of padding.
        "mov rcx, [r10 + {stack_count}]",
        "test cl, 1",
        "jz 3f",
        "push rax",
        "2:",
        "push qword ptr [r10 + {stack} + rcx * 8 - 8]",
        "dec rcx",
        "3:",
        "test rcx, rcx",
        "jnz 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [r10 + {floats} + \\n * 8]",
        ".endr",
        "mov rdi, [r10 + {integers}]",
        "mov rsi, [r10 + {integers} + 8]",
        "mov rdx, [r10 + {integers} + 16]",
        "mov rcx, [r10 + {integers} + 24]",
        "mov r8, [r10 + {integers} + 32]",
        "mov r9, [r10 + {integers} + 40]",
        "mov eax, {float_registers}",
        "call r11",
        "movabs rcx, {canary}",
        ".irp offset, 24, 32, 40, 48",
        "cmp rcx, [rbp - \\offset]",
        "jne 4f",
        ".endr",
        "mov rbx, [rbp - 8]",
        "mov r12, [rbp - 16]",
        ".cfi_remember_state",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        "4:",
        ".cfi_restore_state",
        // Unwinders must not follow a link that may be damaged.
        ".cfi_undefined rip",
        "call rbx",
        "ud2",
        ".cfi_endproc",
        canary = const CANARY,
        float_registers = const FLOAT_REGISTERS,
        integers = const offset_of!(Arguments, integers),
        floats = const offset_of!(Arguments, floats),
        stack_count = const offset_of!(Arguments, stack_count),
        stack = const offset_of!(Arguments, stack),
    )
}
