//! The function that is being built. Instructions are appended to its current block.

use std::ptr;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{
    AliasRegionData, Block, BlockArg, DataFlowGraph, Function, Inst, InstBuilder, InstBuilderBase,
    InstructionData, MemFlagsData, SigRef, SourceLoc, StackSlot, StackSlotData, StackSlotKind,
    Type, Value, types,
};
use rustc_hash::FxHashMap;

use super::{CFunction, Signature};

/// The type of addresses.
pub const WORD: Type = types::I64;

/// An alias region. Different regions never overlap, which lets Cranelift drop repeated loads.
#[derive(Clone, Copy)]
pub enum Region {
    Heap,
    /// The slots and headers of frames.
    Frame,
    /// The VM's mutable data, such as the fields of a thread.
    Vm,
    /// What never changes once it can be read, such as an object's header or metadata.
    Immutable,
}

pub struct Emitter {
    pub function: Function,
    block: Block,
    /// The index of the inlined scope that new instructions belong to. Cranelift carries it as their source location.
    pub scope: Option<u32>,
    /// By [`Region`].
    regions: [MemFlagsData; 4],
    pub(super) signatures: FxHashMap<Signature, SigRef>,
}

impl Emitter {
    /// Starts a function of type `F` at its entry block, and returns its parameters.
    pub fn new<F: CFunction>() -> (Self, F::Arguments) {
        let mut function = Function::new();
        function.signature = F::SIGNATURE.to_cranelift();
        let regions = [(1, "heap"), (2, "frame"), (3, "vm"), (4, "immutable")];
        let regions = regions.map(|(user_id, name)| {
            let data = AliasRegionData { user_id, description: name.into() };
            let region = function.dfg.alias_regions.insert(data);
            MemFlagsData::new().with_notrap().with_alias_region(Some(region))
        });
        let block = function.dfg.make_block();
        function.layout.append_block(block);
        let parameters = F::arguments(|ty| function.dfg.append_block_param(block, ty));
        (
            Self { function, block, scope: None, regions, signatures: FxHashMap::default() },
            parameters,
        )
    }

    /// Appends an instruction to the current block.
    pub fn ins(&mut self) -> impl InstBuilder<'_> {
        Appender(self)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.dfg.value_type(value)
    }

    pub fn instruction_count(&self) -> usize {
        self.function.dfg.num_insts()
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// A block that is as cold as the current one.
    pub fn new_block(&mut self) -> Block {
        if self.is_cold(self.block) { self.cold_block() } else { self.warm_block() }
    }

    pub fn warm_block(&mut self) -> Block {
        let block = self.function.dfg.make_block();
        self.function.layout.append_block(block);
        block
    }

    /// A block that rarely runs, and is laid out after the others.
    pub fn cold_block(&mut self) -> Block {
        let block = self.warm_block();
        self.function.layout.set_cold(block);
        block
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.function.layout.is_cold(block)
    }

    pub fn is_in_cold_block(&self) -> bool {
        self.is_cold(self.block)
    }

    pub fn make_block_cold(&mut self) {
        self.function.layout.set_cold(self.block);
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        self.function.dfg.append_block_param(block, ty)
    }

    /// Goes on in `block`, and returns the one value that all jumps to it pass.
    pub fn join_at(&mut self, block: Block, ty: Type) -> Value {
        self.block = block;
        self.add_parameter(block, ty)
    }

    pub fn jump(&mut self, target: Block, values: &[Value]) {
        self.ins().jump(target, &block_arguments(values));
    }

    /// Goes to `target` if `condition` is not zero, and otherwise on in a new block.
    pub fn branch_if(&mut self, condition: Value, target: Block) {
        let next = self.new_block();
        self.ins().brif(condition, target, &[], next, &[]);
        self.block = next;
    }

    pub fn branch_if_zero(&mut self, value: Value, target: Block) {
        let is_zero = self.is_zero(value);
        self.branch_if(is_zero, target);
    }

    /// An integer constant. Bits that do not fit the type are dropped.
    pub fn int(&mut self, ty: Type, value: u64) -> Value {
        let mask = u64::MAX >> (u64::BITS - ty.bits());
        self.ins().iconst(ty, (value & mask) as i64)
    }

    /// The address of `target` as a constant. The caller makes sure that it outlives the code.
    pub fn address<T>(&mut self, target: &T) -> Value {
        self.int(WORD, ptr::from_ref(target) as u64)
    }

    /// Room for a `T` in the function's frame.
    pub fn stack_slot<T>(&mut self) -> StackSlot {
        let [size, alignment] = [size_of::<T>() as u32, align_of::<T>().ilog2()];
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size, alignment as u8);
        self.function.create_sized_stack_slot(data)
    }

    /// The current thread, which stays in the pinned register.
    pub fn thread(&mut self) -> Value {
        self.ins().get_pinned_reg(WORD)
    }

    pub fn add(&mut self, value: Value, amount: usize) -> Value {
        let amount = self.int(self.type_of(value), amount as u64);
        self.ins().iadd(value, amount)
    }

    pub fn shift_left(&mut self, value: Value, bits: u32) -> Value {
        // Cranelift does not remove a shift by zero.
        if bits == 0 {
            return value;
        }
        let bits = self.int(types::I32, bits.into());
        self.ins().ishl(value, bits)
    }

    /// An unsigned shift.
    pub fn shift_right(&mut self, value: Value, bits: u32) -> Value {
        let bits = self.int(types::I32, bits.into());
        self.ins().ushr(value, bits)
    }

    pub fn compare_with(&mut self, condition: IntCC, value: Value, constant: u64) -> Value {
        let constant = self.int(self.type_of(value), constant);
        self.ins().icmp(condition, value, constant)
    }

    pub fn is_zero(&mut self, value: Value) -> Value {
        self.compare_with(IntCC::Equal, value, 0)
    }

    /// The opposite of a condition. That of a comparison is a comparison, which the vectoriser can read.
    pub fn complement(&mut self, condition: Value) -> Value {
        match super::inspect::definition(&self.function, condition) {
            Some(InstructionData::IntCompare { cond, args: [left, right], .. }) => {
                self.ins().icmp(cond.complement(), left, right)
            }
            Some(InstructionData::FloatCompare { cond, args: [left, right], .. }) => {
                self.ins().fcmp(cond.complement(), left, right)
            }
            _ => self.is_zero(condition),
        }
    }

    /// A numeric conversion. Integers are signed, and floats saturate when they become integers.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.type_of(value);
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            (false, false) if to.bits() > from.bits() => self.ins().sextend(to, value),
            (false, false) => self.ins().ireduce(to, value),
            (false, true) => self.ins().fcvt_from_sint(to, value),
            (true, false) => self.ins().fcvt_to_sint_sat(to, value),
            (true, true) if to == types::F64 => self.ins().fpromote(to, value),
            (true, true) => self.ins().fdemote(to, value),
        }
    }

    /// The same bits, as another type of the same size.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        if self.type_of(value) == to {
            value
        } else {
            self.ins().bitcast(to, MemFlagsData::new(), value)
        }
    }

    pub fn integer_bits(&mut self, value: Value) -> Value {
        self.reinterpret(value, self.type_of(value).as_int())
    }

    /// The bits of a value, zero-extended to a word.
    pub fn pack_word(&mut self, value: Value) -> Value {
        let bits = self.integer_bits(value);
        if self.type_of(bits) == WORD { bits } else { self.ins().uextend(WORD, bits) }
    }

    /// The value whose bits are in the low part of `word`.
    pub fn unpack_word(&mut self, word: Value, ty: Type) -> Value {
        let bits = self.convert(word, ty.as_int());
        self.reinterpret(bits, ty)
    }

    /// The flags of an aligned access.
    pub fn flags(&self, region: Region) -> MemFlagsData {
        self.unaligned_flags(region).with_aligned()
    }

    pub fn unaligned_flags(&self, region: Region) -> MemFlagsData {
        self.regions[region as usize]
    }

    pub fn load(&mut self, ty: Type, region: Region, address: Value, offset: usize) -> Value {
        let flags = self.flags(region);
        self.ins().load(ty, flags, address, offset as i32)
    }

    /// Loads 32 bits and zero-extends them to a word.
    pub fn load_u32(&mut self, region: Region, address: Value, offset: usize) -> Value {
        let flags = self.flags(region);
        self.ins().uload32(flags, address, offset as i32)
    }

    pub fn store(&mut self, region: Region, value: Value, address: Value, offset: usize) {
        let flags = self.flags(region);
        self.ins().store(flags, value, address, offset as i32);
    }
}

pub(super) fn block_arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

struct Appender<'e>(&'e mut Emitter);

impl<'e> InstBuilderBase<'e> for Appender<'e> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.0.function.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.0.function.dfg
    }

    fn build(mut self, data: InstructionData, ty: Type) -> (Inst, &'e mut DataFlowGraph) {
        let inst = self.build_aux_inst(data, ty);
        (inst, &mut self.0.function.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, ty: Type) -> Inst {
        let Emitter { function, block, scope, .. } = self.0;
        let inst = function.dfg.make_inst(data);
        function.dfg.make_inst_results(inst, ty);
        function.layout.append_inst(inst, *block);
        function.set_srcloc(inst, SourceLoc::new(scope.unwrap_or(0)));
        inst
    }
}
