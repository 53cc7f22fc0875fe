//! The translated forms of a method, and the frame layout that they share.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::slot_types::SlotTypes;
use super::translate::{Declaration, translate};
use super::{Flow, Insn, NodeId, Op, SlotType, Switch, Unverifiable, pretranslated, slot_types};
use crate::model::{Body, ClassId, pool};
use crate::platform::low::LowBox;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// Loads, constants and stores are folded into the instructions that use them.
    Fast,
    /// One instruction for each bytecode, after an [`Op::Enter`]. Probes are placed in this form.
    Exact,
    /// The exact form with a probe on everything. Only frames that are being stepped run it.
    Stepping,
}

/// A frame is its locals, a header and its operands, at rising addresses. The arguments that a caller
/// has pushed are the first locals of its callee.
#[derive(Clone, Copy)]
pub struct Layout {
    /// In bytes.
    pub below_header: u32,
    /// In bytes, from the first local to past the last operand.
    pub size: u32,
}

impl Layout {
    pub const SLOT: i32 = 8;
    pub const HEADER: i32 = 24;
    /// Room for the appendix of a linked call.
    const SPARE_OPERANDS: u32 = 1;

    fn new(locals: u16, operands: u16) -> Self {
        let below_header = u32::from(locals) * Self::SLOT as u32;
        let above_header = (u32::from(operands) + Self::SPARE_OPERANDS) * Self::SLOT as u32;
        Self { below_header, size: below_header + Self::HEADER as u32 + above_header }
    }

    pub(super) fn of(flow: &Flow, method: Declaration) -> Self {
        Self::new(flow.code.max_locals.max(method.argument_slots), flow.code.max_stack)
    }

    pub fn locals(self) -> usize {
        self.below_header as usize / Self::SLOT as usize
    }

    pub fn local(self, index: u16) -> i32 {
        i32::from(index) * Self::SLOT - self.below_header as i32
    }

    pub fn operand(index: usize) -> i32 {
        Self::HEADER + index as i32 * Self::SLOT
    }

    /// The offset of a slot, counting the locals and then the operands.
    pub fn slot(self, index: usize) -> i32 {
        index.checked_sub(self.locals()).map_or_else(|| self.local(index as u16), Self::operand)
    }
}

/// Where the fast form has left a value that the bytecode has on its operand stack.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    Slot(i32),
    Constant(u64),
}

/// The bytecode that an instruction was translated from, and the instruction's range of [`Code::deferred`].
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub node: NodeId,
    pub deferred_end: u32,
}

pub(super) struct Translation {
    pub insns: Box<[Insn]>,
    pub sites: Box<[Site]>,
    pub deferred: Box<[(i32, Source)]>,
    /// For each node, the index of its first instruction.
    pub starts: Box<[u32]>,
    /// Owns the switch tables, which the instructions point to.
    pub _switches: Box<[Switch]>,
}

/// One form of one body. Its address fits in 32 bits.
pub struct Code {
    pub layout: Layout,
    pub body: &'static Body,
    pub form: Form,
    translation: Translation,
}

impl Code {
    #[inline(always)]
    pub fn first(&self) -> *const Insn {
        self.translation.insns.as_ptr()
    }

    pub fn insns(&self) -> &[Insn] {
        &self.translation.insns
    }

    pub fn contains(&self, insn: *const Insn) -> bool {
        self.insns().as_ptr_range().contains(&insn)
    }

    #[inline]
    fn index_of(&self, insn: &Insn) -> usize {
        (std::ptr::from_ref(insn) as usize - self.first() as usize) / size_of::<Insn>()
    }

    #[inline]
    pub fn node_of(&self, insn: &Insn) -> NodeId {
        self.translation.sites[self.index_of(insn)].node
    }

    /// The copies that make the operand stack exact when `insn` leaves the interpreter's loop.
    #[inline]
    pub fn deferred(&self, insn: &Insn) -> &[(i32, Source)] {
        let Translation { sites, deferred, .. } = &self.translation;
        let index = self.index_of(insn);
        let start = index.checked_sub(1).map_or(0, |previous| sites[previous].deferred_end);
        &deferred[start as usize..sites[index].deferred_end as usize]
    }

    /// The instruction that does the work of the bytecode at `node`, unless that has been folded away.
    pub fn insn_of(&self, node: NodeId) -> Option<&Insn> {
        let sites = &self.translation.sites;
        let last = sites.partition_point(|site| site.node <= node).checked_sub(1)?;
        (sites[last].node == node).then(|| &self.insns()[last])
    }

    /// Where to go on at `node`, which in the fast form must be a jump target or a handler.
    pub fn insn_at(&self, node: NodeId) -> &Insn {
        &self.insns()[self.translation.starts[node.index()] as usize]
    }
}

/// All that has been derived from one body. Each part is made when it is first needed.
#[derive(Default)]
pub struct Forms {
    flow: OnceLock<Result<Flow, Unverifiable>>,
    by_form: [OnceLock<LowBox<Code>>; 3],
    /// It becomes a form only when it is needed, since having a form means that the body has run.
    pretranslated: Mutex<Option<Box<(Layout, Translation)>>>,
    /// The id that the next class would have got when the body was analysed. Reading ahead orders methods by it.
    next_class: OnceLock<ClassId>,
    pub profile: super::Profile,
    slot_types: OnceLock<SlotTypes>,
    argument_types: OnceLock<Box<[SlotType]>>,
    /// Each `invokedynamic` links once, whichever form runs it.
    call_sites: Mutex<FxHashMap<u16, &'static pool::Entry>>,
}

impl Body {
    /// Checks that the body can be translated. A native method's always can.
    pub(crate) fn analyse(&self) -> Result<(), &Unverifiable> {
        let Some(code) = self.code() else { return Ok(()) };
        let analyse = || {
            self.forms.next_class.get_or_init(ClassId::next);
            let Some(ready) = pretranslated::take(code.bytecode) else {
                return Flow::analyse(code, &self.file().pool);
            };
            *self.forms.pretranslated.lock() = Some(ready.fast);
            Ok(ready.flow)
        };
        self.forms.flow.get_or_init(analyse).as_ref().map(drop)
    }

    /// The id of the first class that was defined after this body had been analysed.
    pub(crate) fn analysed_before(&self) -> Option<ClassId> {
        self.forms.next_class.get().copied()
    }

    /// Missing for a native method, and before [`Body::analyse`] has passed.
    #[inline]
    pub(crate) fn flow(&self) -> Option<&Flow> {
        self.forms.flow.get()?.as_ref().ok()
    }

    pub(crate) fn existing_form(&'static self, form: Form) -> Option<&'static Code> {
        self.forms.by_form[form as usize].get().map(|code| &**code)
    }

    /// The instructions for `node` in every form that the interpreter has used.
    pub(crate) fn insns_of(&'static self, node: NodeId) -> impl Iterator<Item = &'static Insn> {
        let forms = self.forms.by_form.iter().filter_map(OnceLock::get);
        forms.filter_map(move |code| code.insn_of(node))
    }

    /// [`Body::analyse`] must have passed.
    pub(crate) fn form(&'static self, form: Form) -> &'static Code {
        self.forms.by_form[form as usize].get_or_init(|| {
            let ready = (form == Form::Fast).then(|| self.forms.pretranslated.lock().take());
            let (layout, translation) =
                ready.flatten().map_or_else(|| self.translate(form), |it| *it);
            LowBox::new(Code { layout, body: self, form, translation })
        })
    }

    fn translate(&self, form: Form) -> (Layout, Translation) {
        let method = Declaration::new(self.file(), self.info());
        let Some(flow) = self.flow() else {
            let has_prologue = form != Form::Fast || method.is_synchronized;
            return (Layout::new(method.argument_slots, 0), native_translation(has_prologue));
        };
        let layout = Layout::of(flow, method);
        (layout, translate(flow, method, layout, form))
    }

    /// What the locals and then the operands of a frame hold before `node`.
    pub(crate) fn slot_types(&self, node: NodeId) -> &[SlotType] {
        match self.flow() {
            Some(flow) => self
                .forms
                .slot_types
                .get_or_init(|| SlotTypes::analyse(flow, self.method()))
                .at(flow, node),
            None => self.argument_types(),
        }
    }

    /// What the slots of the arguments hold, the receiver included.
    #[inline]
    pub(crate) fn argument_types(&self) -> &[SlotType] {
        self.forms.argument_types.get_or_init(|| slot_types::of_arguments(self.method()).into())
    }

    pub(crate) fn call_site(&self, bci: u16) -> &'static pool::Entry {
        let new = || self.pool().arena.keep(pool::Entry::default());
        self.forms.call_sites.lock().entry(bci).or_insert_with(new)
    }
}

fn native_translation(has_prologue: bool) -> Translation {
    let ops: &[Op] = if has_prologue { &[Op::Enter, Op::Native] } else { &[Op::Native] };
    Translation {
        insns: ops.iter().map(|&op| Insn::new(op, 0, [0; 3], 0)).collect(),
        sites: ops.iter().map(|_| Site { node: NodeId::FIRST, deferred_end: 0 }).collect(),
        deferred: Box::default(),
        starts: Box::new([ops.len() as u32 - 1]),
        _switches: Box::default(),
    }
}
