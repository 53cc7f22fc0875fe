//! The prologue: the stack checks and the root frame's header. It is emitted last, when the size of the
//! frames is known.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlot, Value, types};

use super::intrinsics;
use crate::compiled::native_wrapper::NativeCall;
use crate::compiled::queue::EntryKind;
use crate::compiled::transitions::{self, EntryPoint};
use crate::compiler::analysis::Scope;
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::config::config;
use crate::stack::{Flags, Header};
use crate::threads::offsets;

pub struct Prologue {
    entry: Block,
    /// The first block after the prologue.
    start: Block,
    /// The address of the root's first local.
    pub base: Value,
    pub caller_header: Value,
    /// The depth counter below the root's frame.
    pub depth: Value,
    method: Value,
    /// The bits of the first two locals, unless this is an OSR entry.
    pub first_locals: [Value; 2],
    /// The exit that code which is entered after a call takes if the stack is full or a request is waiting.
    pub refusal: Option<Block>,
    /// The bytes that the frames take at their largest.
    frame_bytes: usize,
    makes_calls: bool,
    /// The room on the C stack that all calls of C functions share.
    native_call: Option<StackSlot>,
}

impl Prologue {
    /// Starts a function. The emitter is at the first block after the prologue.
    pub fn start() -> (Emitter, Self) {
        let (mut ir, [base, caller_header, depth, method, first_locals @ ..]) =
            Emitter::new::<EntryPoint>();
        let entry = ir.block();
        let start = ir.new_block();
        ir.switch_to(start);
        let prologue = Self {
            entry,
            start,
            base,
            caller_header,
            depth,
            method,
            first_locals,
            refusal: None,
            frame_bytes: 0,
            makes_calls: false,
            native_call: None,
        };
        (ir, prologue)
    }

    /// `end` is in bytes from the root's first local.
    pub fn note_frame(&mut self, end: usize) {
        self.frame_bytes = self.frame_bytes.max(end);
    }

    /// Code that calls methods has to check the C stack too.
    pub fn note_call(&mut self) {
        self.makes_calls = true;
    }

    /// The address of the state of a call that a native wrapper makes.
    pub fn native_call(&mut self, ir: &mut Emitter) -> Value {
        let slot = *self.native_call.get_or_insert_with(|| ir.stack_slot::<NativeCall>());
        ir.ins().stack_addr(WORD, slot, 0)
    }

    /// A native wrapper has no `root`.
    pub fn emit(self, ir: &mut Emitter, root: Option<&Scope>) {
        ir.switch_to(self.entry);
        let refused = ir.cold_block();
        self.check_stacks(ir, refused);
        root.inspect(|root| self.write_header(ir, root));
        ir.jump(self.start, &[]);

        // The interpreter deals with a full stack, and with a thread that has been asked to stop.
        ir.switch_to(refused);
        match root.map_or(EntryKind::Method, |root| root.entry) {
            EntryKind::Method => self.interpret_instead(ir),
            EntryKind::Loop(_) => {
                let result = ir.int(WORD, 0);
                ir.ins().return_(&[result]);
            }
            EntryKind::AfterCall(_) => ir.jump(self.refusal.expect("the root has made it"), &[]),
        }
    }

    /// Ends the current block by leaving the whole call to the interpreter.
    pub fn interpret_instead(&self, ir: &mut Emitter) {
        let arguments = [self.base, self.caller_header, self.depth, self.method];
        let result = ir.call4(transitions::interpret_callee, arguments);
        ir.ins().return_(&[result]);
    }

    fn check_stacks(&self, ir: &mut Emitter, refused: Block) {
        let thread = ir.thread();
        // Where ticks are counted the stack must overflow at the same call as in the interpreter.
        let headroom = if config().counts_ticks { intrinsics::HEADROOM } else { 0 };
        let end = ir.add(self.base, self.frame_bytes + headroom);
        let limit = ir.load(WORD, Region::Vm, thread, offsets::CALL_LIMIT);
        let overflows = ir.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        ir.branch_if(overflows, refused);
        if self.makes_calls {
            let pointer = ir.ins().get_stack_pointer(WORD);
            let limit = ir.load(WORD, Region::Vm, thread, offsets::NATIVE_LIMIT);
            let overflows = ir.ins().icmp(IntCC::UnsignedLessThan, pointer, limit);
            ir.branch_if(overflows, refused);
        }
    }

    fn write_header(&self, ir: &mut Emitter, root: &Scope) {
        let header = root.header_offset();
        let mut flags = ir.int(types::I32, Flags::COMPILED.bits().into());
        if root.entry == EntryKind::Method {
            ir.store(Region::Frame, self.caller_header, self.base, header + Header::CALLER);
        } else {
            let old = ir.load(types::I32, Region::Frame, self.base, header + Header::FLAGS);
            flags = ir.ins().bor(old, flags);
        }
        ir.store(Region::Frame, flags, self.base, header + Header::FLAGS);
    }
}
