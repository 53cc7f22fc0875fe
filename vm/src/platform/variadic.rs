//! C's variable argument lists (System V, x86-64), which Rust can neither define nor read by itself.

const INTEGERS_END: u32 = 6 * 8;
const FLOATS_END: u32 = INTEGERS_END + 8 * 16;

/// What a `va_list` argument points at. Copying it is `va_copy`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    on_stack: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// Every argument of a call, given its saved registers and its first argument on the stack.
    pub(super) fn of_all(saved_registers: *const u8, on_stack: *const u64) -> Self {
        Self { integer_offset: 0, float_offset: INTEGERS_END, on_stack, saved_registers }
    }

    /// Bits beyond the width of the argument mean nothing.
    ///
    /// # Safety
    /// The next argument is an integer or a pointer.
    pub unsafe fn next_integer(&mut self) -> u64 {
        let offset = self.integer_offset;
        self.integer_offset = (offset + 8).min(INTEGERS_END);
        // SAFETY: promised by the caller.
        unsafe { self.next((offset < INTEGERS_END).then_some(offset)) }
    }

    /// # Safety
    /// The next argument is a `double`, or a `float`, which C passes as one.
    pub unsafe fn next_double(&mut self) -> f64 {
        let offset = self.float_offset;
        self.float_offset = (offset + 16).min(FLOATS_END);
        // SAFETY: promised by the caller.
        f64::from_bits(unsafe { self.next((offset < FLOATS_END).then_some(offset)) })
    }

    unsafe fn next(&mut self, register_offset: Option<u32>) -> u64 {
        // SAFETY: the caller knows that there is another argument, so it is in one of these places.
        unsafe {
            match register_offset {
                Some(offset) => self.saved_registers.add(offset as usize).cast::<u64>().read(),
                None => {
                    let bits = self.on_stack.read();
                    self.on_stack = self.on_stack.add(1);
                    bits
                }
            }
        }
    }
}

/// Defines `name(a, b, ...)` as `target(a, b, va_list)`. The fixed arguments are integers or pointers.
macro_rules! variadic {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident($fixed:tt, ...) = $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        #[allow(unsafe_code, reason = "only C calls it")]
        $visibility unsafe extern "C" fn $name() {
            // The frame holds the argument registers, and from byte 176 the `VaList`.
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 200",
                ".cfi_def_cfa_offset 208",
                "mov [rsp], rdi",
                "mov [rsp + 8], rsi",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 48 + \\n * 16], xmm\\n",
                ".endr",
                "mov dword ptr [rsp + 176], {fixed} * 8",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rsp + 208]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $crate::platform::variadic::variadic!(@register_after $fixed), ", [rsp + 176]"),
                "call {target}",
                "add rsp, 200",
                ".cfi_def_cfa_offset 8",
                "ret",
                ".cfi_endproc",
                fixed = const $fixed,
                target = sym $target,
            )
        }
    };
    (@register_after 2) => { "rdx" };
    (@register_after 3) => { "rcx" };
    (@register_after 4) => { "r8" };
}
pub(crate) use variadic;
