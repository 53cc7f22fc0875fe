//! Where others get to see the frames: deoptimisation exits and safepoints.
//!
//! Both store the frames first, and name a site from which the stack walker rebuilds their headers. Each
//! exit is a cold block that ends in a jump to the function's one call of `deoptimise`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::prologue::Prologue;
use crate::compiled::CompiledMethod;
use crate::compiled::deoptimisation::{DeoptReason, DeoptRequest, deoptimise};
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::compiler::lower::thread;
use crate::compiler::state::FrameState;
use crate::config::config;
use crate::stack::{Header, Site};
use crate::threads::offsets;

/// Each exit stores every dirty slot. With more than this, storing them on the main path is less code.
const MOST_DIRTY_SLOTS: usize = 32;
/// Under `-XX:DeoptimiseEvery`, so that ordinary frames exercise that case.
const MOST_DIRTY_SLOTS_UNDER_STRESS: usize = 4;

#[derive(Clone, Copy)]
pub struct Exits {
    /// Calls `deoptimise`. It takes a site, a [`DeoptRequest`] and the result of a call.
    handler: Block,
    /// The depth counter below the root's frame.
    depth: Value,
    /// Where the checks of the current bytecode go if they fail. It holds for one state of the frames.
    check_exit: Option<Block>,
}

/// The position of the frames at a safepoint, which its callee is given.
#[derive(Clone, Copy)]
pub struct Top {
    pub header: Value,
    pub depth: Value,
}

impl Exits {
    pub fn new(ir: &mut Emitter, prologue: &Prologue, compiled: &CompiledMethod) -> Self {
        let Prologue { base, depth, .. } = *prologue;
        let current = ir.block();
        let handler = ir.cold_block();
        ir.switch_to(handler);
        let [site, request, result] = [(); 3].map(|()| ir.add_parameter(handler, WORD));
        let thread = ir.thread();
        let compiled = ir.address(compiled);
        let result = ir.call7(deoptimise, [thread, base, depth, site, request, result, compiled]);
        ir.ins().return_(&[result]);
        ir.switch_to(current);
        Self { handler, depth, check_exit: None }
    }

    /// Ends the current block by handing the frames to the interpreter.
    pub fn deoptimise(
        self,
        ir: &mut Emitter,
        state: &mut FrameState,
        site: &'static Site,
        reason: DeoptReason,
    ) {
        state.flush(ir);
        self.jump_to_handler(ir, site, DeoptRequest { reason, frames: state.frames }, None);
    }

    /// A cold block that deoptimises from `state`.
    pub fn exit_block(
        self,
        ir: &mut Emitter,
        state: &FrameState,
        site: &'static Site,
        reason: DeoptReason,
    ) -> Block {
        let current = ir.block();
        let exit = ir.cold_block();
        ir.switch_to(exit);
        self.deoptimise(ir, &mut state.clone(), site, reason);
        ir.switch_to(current);
        exit
    }

    /// The exit that the checks of the current bytecode share. Making it may store to the frames, so a
    /// bytecode that checks on only one of its paths must ask for it before they part.
    pub fn check_exit(
        &mut self,
        ir: &mut Emitter,
        state: &mut FrameState,
        site: impl FnOnce() -> &'static Site,
    ) -> Block {
        if let Some(exit) = self.check_exit {
            return exit;
        }
        self.limit_dirty_slots(ir, state);
        let exit = self.exit_block(ir, state, site(), DeoptReason::Check);
        *self.check_exit.insert(exit)
    }

    /// Stores the frames here if an exit would have to store too much.
    pub fn limit_dirty_slots(self, ir: &mut Emitter, state: &mut FrameState) {
        let most = match config().deoptimise_every {
            Some(_) => MOST_DIRTY_SLOTS_UNDER_STRESS,
            None => MOST_DIRTY_SLOTS,
        };
        let has_too_many =
            |state: &FrameState| state.iter().filter(|slot| slot.is_dirty).count() > most;
        if has_too_many(state) {
            state.flush_but_virtual_objects(ir);
        }
        if has_too_many(state) {
            state.flush(ir);
        }
    }

    /// Sends the checks that follow to `exit`.
    pub fn set_check_exit(&mut self, exit: Block) {
        self.check_exit = Some(exit);
    }

    pub fn forget_check_exit(&mut self) {
        self.check_exit = None;
    }

    /// Emits a call during which anything may look at the frames or change them, and returns its result.
    /// Afterwards the code deoptimises if the callee has thrown or the frames have been marked.
    pub fn safepoint<R: Copy + Into<Option<Value>>>(
        &mut self,
        ir: &mut Emitter,
        state: &mut FrameState,
        site: &'static Site,
        reason: DeoptReason,
        call: impl FnOnce(&mut Emitter, Top) -> R,
    ) -> R {
        let result = self.unchecked_safepoint(ir, state, site, call);
        let exit = self.exit_after_call(ir, state, site, reason, result.into());
        Self::check_watermark(ir, state, exit);
        result
    }

    /// The call of a [safepoint](Self::safepoint), after which the watermark has yet to be checked.
    pub fn unchecked_safepoint<R>(
        &mut self,
        ir: &mut Emitter,
        state: &mut FrameState,
        site: &'static Site,
        call: impl FnOnce(&mut Emitter, Top) -> R,
    ) -> R {
        state.flush(ir);
        let base = state.base();
        let header_offset = site.header_offset as usize;
        let word = ir.int(WORD, site.word() as u64);
        ir.store(Region::Frame, word, base, header_offset + Header::INSTRUCTION);
        let header = ir.add(base, header_offset);
        let depth = ir.add(self.depth, state.frames as usize);
        let result = call(ir, Top { header, depth });
        state.pass_safepoint();
        self.check_exit = None;
        result
    }

    /// Goes to `exit` if the callee has thrown or the frames have been marked.
    pub fn check_watermark(ir: &mut Emitter, state: &FrameState, exit: Block) {
        let watermark = thread::load(ir, WORD, offsets::DEOPT_WATERMARK);
        let is_reached = ir.ins().icmp(IntCC::UnsignedLessThanOrEqual, state.base(), watermark);
        ir.branch_if(is_reached, exit);
    }

    /// A cold block that deoptimises from the frames as a safepoint has left them.
    pub fn exit_after_call(
        self,
        ir: &mut Emitter,
        state: &FrameState,
        site: &'static Site,
        reason: DeoptReason,
        result: Option<Value>,
    ) -> Block {
        let current = ir.block();
        let exit = ir.cold_block();
        ir.switch_to(exit);
        self.jump_to_handler(ir, site, DeoptRequest { reason, frames: state.frames }, result);
        ir.switch_to(current);
        exit
    }

    fn jump_to_handler(
        self,
        ir: &mut Emitter,
        site: &'static Site,
        request: DeoptRequest,
        result: Option<Value>,
    ) {
        let result = result.unwrap_or_else(|| ir.int(WORD, 0));
        let site = ir.address(site);
        let request = ir.int(WORD, request.bits());
        ir.jump(self.handler, &[site, request, result]);
    }
}
