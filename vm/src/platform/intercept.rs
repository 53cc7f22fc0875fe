//! Stubs that look at a C call's arguments and then pass it on unchanged (System V, x86-64).

use std::arch::naked_asm;
use std::sync::OnceLock;

use super::variadic::VaList;

pub const STUBS: usize = 256;
const STUB_SIZE: usize = 16;

/// Takes the stub's number, and gives the function that the call is to reach.
pub type Inspector = fn(usize, VaList) -> usize;

static INSPECTOR: OnceLock<Inspector> = OnceLock::new();

/// The addresses of the stubs, in order. A process has one inspector.
pub fn stubs(inspector: Inspector) -> impl Iterator<Item = usize> {
    INSPECTOR.get_or_init(|| inspector);
    (0..STUBS).map(|number| code as *const () as usize + number * STUB_SIZE)
}

extern "C" fn inspect(number: usize, registers: *const u8, on_stack: *const u64) -> usize {
    INSPECTOR.wait()(number, VaList::of_all(registers, on_stack))
}

#[unsafe(naked)]
unsafe extern "C" fn code() {
    naked_asm!(
        ".cfi_startproc",
        ".set .Lstub, 0",
        ".rept {stubs}",
        // `mov r11d, number` and `jmp 2f`, in the encodings whose sizes are fixed.
        ".byte 0x41, 0xBB",
        ".long .Lstub",
        ".byte 0xE9",
        ".long 2f - . - 4",
        ".skip {size} - 11, 0xCC",
        ".set .Lstub, .Lstub + 1",
        ".endr",
        "2:",
        "sub rsp, 184",
        ".cfi_def_cfa_offset 192",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movaps [rsp + 48 + \\n * 16], xmm\\n",
        ".endr",
        "mov [rsp + 176], rax",
        "mov rdi, r11",
        "mov rsi, rsp",
        "lea rdx, [rsp + 192]",
        "call {inspect}",
        "mov r11, rax",
        "mov rdi, [rsp]",
        "mov rsi, [rsp + 8]",
        "mov rdx, [rsp + 16]",
        "mov rcx, [rsp + 24]",
        "mov r8, [rsp + 32]",
        "mov r9, [rsp + 40]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movaps xmm\\n, [rsp + 48 + \\n * 16]",
        ".endr",
        "mov rax, [rsp + 176]",
        "add rsp, 184",
        ".cfi_def_cfa_offset 8",
        "jmp r11",
        ".cfi_endproc",
        stubs = const STUBS,
        size = const STUB_SIZE,
        inspect = sym inspect,
    )
}
