//! The function being built: its frame, its ways out to the interpreter, and its calls into the VM.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{
    AbiParam, AliasRegionData, Block, BlockArg, Function, InstBuilder, MemFlagsData, SigRef,
    Signature, Type, Value, types,
};
use cranelift_codegen::isa::CallConv;
use rustc_hash::FxHashMap;

use super::Contents;
use super::recall::Parts;
use super::scope::Scope;
use super::state::{Constant, ObjectId, Slot, State, ir_type};
use super::throws::Caught;
use super::vector::Candidate;
use crate::code::{Layout, NodeId, SlotType};
use crate::compiled::transitions::{DeoptReason, DeoptRequest};
use crate::compiled::{Unit, transitions};
use crate::config::config;
use crate::model::Body;
use crate::stack::{Flags, Header, Position, Site, depth};
use crate::threads::{Thread, offsets};

pub const WORD: Type = types::I64;
/// Each way out stores all that is dirty. Past this many, storing them once makes for less code.
const MOST_DIRTY_SLOTS: usize = 32;

/// Memory of different kinds never overlaps, which lets Cranelift drop repeated loads.
#[derive(Clone, Copy)]
pub struct Regions {
    pub frame: MemFlagsData,
    pub heap: MemFlagsData,
    pub unaligned_heap: MemFlagsData,
    pub vm: MemFlagsData,
    /// What never changes once it can be read: an object's class, an array's length, metadata.
    pub fixed: MemFlagsData,
}

pub struct Builder<'t> {
    pub thread: &'t Thread,
    pub function: Function,
    pub block: Block,
    pub state: State,
    pub node: NodeId,
    pub regions: Regions,
    /// The address of the first local.
    pub base: Value,
    /// The depth below the outermost frame.
    depth: Value,
    entry: Block,
    start: Block,
    /// Takes a site, an [`DeoptRequest`] and a result, and hands the frames to the interpreter.
    leave: Block,
    /// The way out for the current bytecode, which all its checks share.
    pub check_exit: Option<Block>,
    signatures: FxHashMap<(Vec<Type>, Type), SigRef>,
    pub unit: &'static Unit,
    pub root: &'static Body,
    pub bodies: Vec<&'static Body>,
    pub inlined_size: usize,
    /// The bytes that the frames take at their largest.
    pub extent: usize,
    pub makes_calls: bool,
    pub last_object: ObjectId,
    /// How many have been opened.
    pub loops: usize,
    pub vector_candidates: Vec<Candidate>,
    pub caught: Vec<Caught>,
}

fn signature(parameters: &[Type], result: Type) -> Signature {
    let mut signature = Signature::new(CallConv::SystemV);
    signature.params.extend(parameters.iter().map(|&parameter| AbiParam::new(parameter)));
    signature.returns.push(AbiParam::new(result));
    signature
}

pub fn arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

impl<'t> Builder<'t> {
    /// Every unit takes its first local's address, its caller's header, the depth and its method.
    pub fn new(thread: &'t Thread, unit: &'static Unit, root: &'static Body) -> Self {
        let mut function = Function::new();
        function.signature = signature(&[WORD; 4], WORD);
        let mut user_id = 0;
        let mut region = |name: &'static str| {
            user_id += 1;
            let data = AliasRegionData { user_id, description: name.into() };
            let region = function.dfg.alias_regions.insert(data);
            MemFlagsData::new().with_notrap().with_alias_region(Some(region))
        };
        let unaligned_heap = region("heap");
        let regions = Regions {
            frame: region("frame").with_aligned(),
            heap: unaligned_heap.with_aligned(),
            unaligned_heap,
            vm: region("vm").with_aligned(),
            fixed: region("fixed").with_aligned(),
        };
        let [entry, start, leave] = [(); 3].map(|()| function.dfg.make_block());
        [entry, start, leave].into_iter().for_each(|block| function.layout.append_block(block));
        let [base, _, depth, _] = [(); 4].map(|()| function.dfg.append_block_param(entry, WORD));
        let mut builder = Self {
            thread,
            function,
            block: leave,
            state: State::default(),
            node: NodeId::FIRST,
            regions,
            base,
            depth,
            entry,
            start,
            leave,
            check_exit: None,
            signatures: FxHashMap::default(),
            unit,
            root,
            bodies: Vec::new(),
            inlined_size: 0,
            extent: 0,
            makes_calls: false,
            last_object: ObjectId::default(),
            loops: 0,
            vector_candidates: Vec::new(),
            caught: Vec::new(),
        };
        builder.function.layout.set_cold(leave);
        let [site, why, result] =
            [(); 3].map(|()| builder.function.dfg.append_block_param(leave, WORD));
        let (own, unit) = (builder.own_thread(), builder.address(unit));
        let result = builder.call_rust(
            transitions::deoptimise as *const (),
            &[own, base, depth, site, why, result, unit],
        );
        builder.at().ins().return_(&[result]);
        builder.block = start;
        builder
    }

    /// Adds the prologue, which has to know how much stack the unit takes.
    pub fn finish(mut self, is_loop: bool) -> (Function, Contents) {
        self.block = self.entry;
        let parameters = self.function.dfg.block_params(self.entry).to_vec();
        let (refused, own, end) =
            (self.cold_block(), self.own_thread(), self.frame_address(self.extent));
        let limit = self.load(WORD, self.regions.vm, own, offsets::CALL_LIMIT);
        let overflows = self.at().ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        self.branch_off(overflows, refused);
        if self.makes_calls {
            let (pointer, limit) = (
                self.at().ins().get_stack_pointer(WORD),
                self.load(WORD, self.regions.vm, own, offsets::NATIVE_LIMIT),
            );
            let overflows = self.at().ins().icmp(IntCC::UnsignedLessThan, pointer, limit);
            self.branch_off(overflows, refused);
        }
        let header = self.root.form(crate::code::Form::Fast).layout.below_header as usize;
        let mut flags = self.int(types::I32, Flags::COMPILED.bits().into());
        if is_loop {
            let old = self.load(types::I32, self.regions.frame, self.base, header + Header::FLAGS);
            flags = self.at().ins().bor(old, flags);
        } else {
            self.store(self.regions.frame, parameters[1], self.base, header + Header::CALLER);
        }
        self.store(self.regions.frame, flags, self.base, header + Header::FLAGS);
        self.jump(self.start, &[]);

        self.block = refused;
        let result = if is_loop {
            self.int(WORD, 0)
        } else {
            self.call_rust(transitions::interpret_callee as *const (), &parameters)
        };
        self.at().ins().return_(&[result]);
        let vector_loops = self.vectorise();
        (self.function, Contents { bodies: self.bodies, vector_loops })
    }

    /// A cursor at the end of the current block.
    pub fn at(&mut self) -> FuncCursor<'_> {
        FuncCursor::new(&mut self.function).at_bottom(self.block)
    }

    /// A block that is as cold as the current one.
    pub fn new_block(&mut self) -> Block {
        let block = self.function.dfg.make_block();
        self.function.layout.append_block(block);
        if self.is_cold(self.block) {
            self.function.layout.set_cold(block);
        }
        block
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.new_block();
        self.function.layout.set_cold(block);
        block
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.function.layout.is_cold(block)
    }

    pub fn jump(&mut self, target: Block, values: &[Value]) {
        self.at().ins().jump(target, &arguments(values));
    }

    /// Goes to `target` if `condition` is not zero, and else on in a new block.
    pub fn branch_off(&mut self, condition: Value, target: Block) {
        let next = self.new_block();
        self.at().ins().brif(condition, target, &[], next, &[]);
        self.block = next;
    }

    /// Fills in another block, and comes back with the state as it was.
    pub fn aside<R>(&mut self, block: Block, work: impl FnOnce(&mut Self) -> R) -> R {
        let saved = (
            std::mem::replace(&mut self.block, block),
            self.state.clone(),
            self.check_exit,
            self.node,
        );
        let result = work(self);
        (self.block, self.state, self.check_exit, self.node) = saved;
        result
    }

    pub fn int(&mut self, ty: Type, value: u64) -> Value {
        let mask = u64::MAX >> (u64::BITS - ty.bits());
        self.at().ins().iconst(ty, (value & mask) as i64)
    }

    pub fn address<T>(&mut self, target: &'static T) -> Value {
        self.int(WORD, std::ptr::from_ref(target) as u64)
    }

    pub fn own_thread(&mut self) -> Value {
        self.at().ins().get_pinned_reg(WORD)
    }

    pub fn add(&mut self, value: Value, amount: usize) -> Value {
        let amount = self.int(self.function.dfg.value_type(value), amount as u64);
        self.at().ins().iadd(value, amount)
    }

    pub fn compare_with(&mut self, condition: IntCC, value: Value, constant: u64) -> Value {
        let constant = self.int(self.function.dfg.value_type(value), constant);
        self.at().ins().icmp(condition, value, constant)
    }

    pub fn is_zero(&mut self, value: Value) -> Value {
        self.compare_with(IntCC::Equal, value, 0)
    }

    pub fn frame_address(&mut self, offset: usize) -> Value {
        self.add(self.base, offset)
    }

    pub fn load(&mut self, ty: Type, region: MemFlagsData, address: Value, offset: usize) -> Value {
        self.at().ins().load(ty, region, address, offset as i32)
    }

    pub fn store(&mut self, region: MemFlagsData, value: Value, address: Value, offset: usize) {
        self.at().ins().store(region, value, address, offset as i32);
    }

    pub fn call_address(&mut self, callee: Value, values: &[Value], result: Type) -> Value {
        let parameters: Vec<_> =
            values.iter().map(|&value| self.function.dfg.value_type(value)).collect();
        let import = |(parameters, result): &(Vec<Type>, Type)| {
            self.function.import_signature(signature(parameters, *result))
        };
        let signature = *self.signatures.entry((parameters, result)).or_insert_with_key(import);
        let call = self.at().ins().call_indirect(signature, callee, values);
        self.function.dfg.first_result(call)
    }

    /// Calls a function that gives a word.
    pub fn call_rust(&mut self, function: *const (), values: &[Value]) -> Value {
        let callee = self.int(WORD, function as u64);
        self.call_address(callee, values, WORD)
    }

    /// The value of a slot, which is remembered if it had to be read from the frame.
    pub fn value(&mut self, index: usize) -> Value {
        let slot = self.state[index];
        let ty = ir_type(slot.kind);
        match (slot.facts.constant, slot.value) {
            (Some(Constant::Bits(bits)), _) => match slot.kind {
                SlotType::Float => self.at().ins().f32const(Ieee32::with_bits(bits as u32)),
                SlotType::Double => self.at().ins().f64const(Ieee64::with_bits(bits)),
                _ => self.int(ty, bits),
            },
            (Some(Constant::Object(root, _)), _) => self.root_value(root),
            (None, Some(value)) => value,
            (None, None) if let Some(id) = slot.pending => self.make(id),
            (None, None) => {
                let value =
                    self.load(ty, self.regions.frame, self.base, index * Layout::SLOT as usize);
                *self.state[index].value.insert(value)
            }
        }
    }

    /// The value of a slot that is not in the frame.
    pub fn value_of(&mut self, slot: Slot) -> Value {
        self.state.push(slot);
        let value = self.value(self.state.len() - 1);
        self.state.pop();
        value
    }

    /// A copy of a slot, for another place in the frame.
    pub fn copy(&mut self, index: usize) -> Slot {
        let slot = self.state[index];
        if slot.is_usable() && slot.facts.constant.is_none() && slot.pending.is_none() {
            self.value(index);
        }
        Slot { is_dirty: self.state[index].is_usable(), ..self.state[index] }
    }

    /// Replaces the slots from `base` on by one value.
    pub fn replace(&mut self, base: usize, result: Slot) {
        self.state.truncate(base);
        self.state.push(result);
        if matches!(result.kind, SlotType::Long | SlotType::Double) {
            self.state.push(Slot::UNUSABLE);
        }
    }

    pub fn flush_slot(&mut self, index: usize) {
        if std::mem::take(&mut self.state[index].is_dirty) && self.state[index].is_usable() {
            let value = self.value(index);
            self.store(self.regions.frame, value, self.base, index * Layout::SLOT as usize);
        }
    }

    fn flush(&mut self) {
        self.make_all();
        (0..self.state.len()).for_each(|index| self.flush_slot(index));
    }

    fn go_to_leave(&mut self, site: &'static Site, why: DeoptReason, result: Option<Value>) {
        let result = result.unwrap_or_else(|| self.int(WORD, 0));
        let exit = DeoptRequest { why, frames: self.state.frames };
        let values = [self.address(site), self.int(WORD, exit.bits()), result];
        self.jump(self.leave, &values);
    }

    /// The depth check for what leaves no trace at run time: every path to one place must have pushed
    /// and popped its way to the same number of frames.
    pub fn verify_frames(&self, expected: u32) {
        if self.state.frames != expected {
            let counts = [self.state.frames, expected];
            depth::report_compiler_mismatch(&self.thread.as_stopped(), self.root, counts);
        }
    }

    /// Ends the current block by handing the frames to the interpreter.
    pub fn exit(&mut self, scope: &Scope, position: Position, why: DeoptReason) {
        self.flush();
        self.go_to_leave(scope.site(position), why, None);
    }

    /// The way out for the current bytecode. Making it may store to the frame, so a bytecode that checks
    /// on only one of its paths must ask for it before they part.
    pub fn prepare_exit(&mut self, scope: &Scope) -> Block {
        let exit = self.check_exit.unwrap_or_else(|| {
            // Under stress, ordinary frames count as crowded.
            let most = if config().deoptimise_every.is_some() { 4 } else { MOST_DIRTY_SLOTS };
            if self.state.iter().filter(|slot| slot.is_dirty).count() > most {
                self.flush();
            }
            let exit = self.cold_block();
            self.aside(exit, |builder| {
                builder.exit(scope, Position::Within(builder.node), DeoptReason::Check)
            });
            exit
        });
        *self.check_exit.insert(exit)
    }

    /// Has the interpreter run the current bytecode if `fails` is not zero.
    pub fn exit_if(&mut self, scope: &Scope, fails: Value) {
        let exit = self.prepare_exit(scope);
        self.branch_off(fails, exit);
    }

    pub fn exit_if_zero(&mut self, scope: &Scope, value: Value) {
        let fails = self.is_zero(value);
        self.exit_if(scope, fails);
    }

    /// Makes a call in which anything may look at the frames. `call` is given the header and the depth.
    pub fn safepoint(
        &mut self,
        site: &'static Site,
        why: DeoptReason,
        call: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        self.flush();
        let word = self.int(WORD, site.word() as u64);
        self.store(
            self.regions.frame,
            word,
            self.base,
            site.header_offset as usize + Header::INSTRUCTION,
        );
        let header = self.frame_address(site.header_offset as usize);
        let depth = self.add(self.depth, self.state.frames as usize);
        let result = call(self, header, depth);
        self.state.iter_mut().for_each(|slot| slot.value = None);
        self.state.recall.disturb(Parts::ALL);
        (self.check_exit, self.state.room) = (None, 0);

        let (own, exit) = (self.own_thread(), self.cold_block());
        let deopt_watermark = self.load(WORD, self.regions.vm, own, offsets::DEOPT_WATERMARK);
        let base = self.base;
        let must_leave =
            self.at().ins().icmp(IntCC::UnsignedLessThanOrEqual, base, deopt_watermark);
        let current = std::mem::replace(&mut self.block, exit);
        self.go_to_leave(site, why, Some(result));
        self.block = current;
        self.branch_off(must_leave, exit);
        result
    }
}
