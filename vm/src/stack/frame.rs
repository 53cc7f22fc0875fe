//! One frame: its header, and access to its slots.

#![expect(unsafe_code, reason = "frames are raw memory")]

use std::ptr::NonNull;

use bitflags::bitflags;
use fathom_classfile::Kind;
use num_enum::TryFromPrimitive;

use super::Site;
use crate::code::{Code, Form, Insn, Layout, NodeId, Op, SlotType, Source};
use crate::heap::{Handle, Obj, Value};
use crate::model::Body;
use crate::stack::Location;
use crate::threads::Thread;

/// Why the VM or C code has called Java.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, TryFromPrimitive)]
#[repr(u8)]
pub enum BreakReason {
    /// Any call of the VM's own that has no other reason here, such as to an exception's constructor.
    Vm,
    /// The program's `main`.
    Main,
    /// A call to a `ClassLoader`, to load a class or to record one.
    ClassLoading,
    /// A static initialiser.
    ClassInitialiser,
    /// Linking a call site, a method handle or a dynamic constant.
    Linking,
    /// The first method of a thread or of a continuation.
    ThreadStart,
    /// `Method.invoke` or `Constructor.newInstance`.
    Reflection,
    /// A call from C, through JNI or a foreign function's upcall.
    Jni,
    /// A debugger's invoke.
    Invoke,
}

/// Names a frame for as long as it lives. Of two frames of one thread, the inner has the greater key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct FrameKey(std::num::NonZeroUsize);

impl FrameKey {
    pub(super) fn moved_by(self, distance: isize) -> Self {
        let address = self.0.get().wrapping_add_signed(distance);
        Self(address.try_into().expect("a frame is not at zero"))
    }
}

bitflags! {
    /// Reasons why a frame's return must take the slow path.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Flags: u32 {
        const HOLDS_LOCKS = 1;
        /// A tool wants to hear of the return.
        const WATCHED = 2;
        /// Rust code waits for the end of the frame: for a compiled caller, or to resume the next thawed frame.
        const RETURNS_TO_RUST = 4;
        /// Compiled code is running the frame, and is not marked for deoptimisation.
        const COMPILED = 8;
        /// Likewise, as part of its caller's code.
        const INLINED = 16;
        /// The flags that describe the Rust or machine code which is running the frame.
        const OF_ACTIVATION = Self::RETURNS_TO_RUST.bits() | Self::COMPILED.bits() | Self::INLINED.bits();
    }
}

#[repr(C)]
pub struct Header {
    caller: *mut Header,
    /// The instruction that the frame is in the middle of. Its probe, if any, has fired.
    insn: *const Insn,
    /// The address of the [`Code`], or zero in a break frame.
    code: u32,
    /// The low byte has [`Flags`], or a break frame's reason. The rest is zero in a new frame, and
    /// holds the frame's depth once a walk has counted it.
    flags: u32,
}

impl Header {
    const FLAG_BITS: u32 = u8::BITS;
    pub const CALLER: usize = std::mem::offset_of!(Self, caller);
    pub const INSTRUCTION: usize = std::mem::offset_of!(Self, insn);
    pub const FLAGS: usize = std::mem::offset_of!(Self, flags);
}

const _: () = assert!(size_of::<Header>() == Layout::HEADER as usize);

/// A frame of the current thread, or of one that is stopped. It must not be kept past the frame's end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FrameRef(NonNull<Header>);

impl FrameRef {
    /// # Safety
    /// `header` is that of a live frame.
    #[inline(always)]
    pub(super) unsafe fn at(header: *mut Header) -> Self {
        // SAFETY: promised by the caller.
        Self(unsafe { NonNull::new_unchecked(header) })
    }

    /// # Safety
    /// `address` is unused stack memory with room for a header.
    #[inline(always)]
    pub(super) unsafe fn write_call(address: usize, caller: FrameRef, code: &'static Code) -> Self {
        let header = address as *mut Header;
        // SAFETY: promised by the caller. The instruction is stored when the frame first stops.
        unsafe {
            (*header).caller = caller.header();
            (*header).code = std::ptr::from_ref(code) as usize as u32;
            (*header).flags = 0;
            Self::at(header)
        }
    }

    /// # Safety
    /// As for [`FrameRef::write_call`].
    pub(super) unsafe fn write_break(
        address: usize,
        caller: Option<FrameRef>,
        reason: BreakReason,
        insn: &'static Insn,
    ) -> Self {
        let header = address as *mut Header;
        let caller = caller.map_or(std::ptr::null_mut(), Self::header);
        // SAFETY: promised by the caller.
        unsafe {
            header.write(Header { caller, insn, code: 0, flags: reason as u32 });
            Self::at(header)
        }
    }

    #[inline(always)]
    pub(super) fn header(self) -> *mut Header {
        self.0.as_ptr()
    }

    #[inline(always)]
    fn read(&self) -> &Header {
        // SAFETY: the frame is live, and only whoever has this value touches it.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn update(mut self, change: impl FnOnce(&mut Header)) {
        // SAFETY: as in `read`.
        change(unsafe { self.0.as_mut() });
    }

    /// The header's words, for a walk that does not trust them yet.
    pub(super) fn raw(self) -> (*mut Header, usize, *const Insn) {
        (self.read().caller, self.read().code as usize, self.read().insn)
    }

    #[inline(always)]
    pub fn key(self) -> FrameKey {
        FrameKey(self.0.addr())
    }

    #[inline(always)]
    pub fn caller(self) -> Option<FrameRef> {
        NonNull::new(self.read().caller).map(|header| Self(header).described())
    }

    /// The address of the caller's header, which may not be filled in yet.
    #[inline(always)]
    pub fn caller_address(self) -> usize {
        self.read().caller as usize
    }

    /// Updates the link to the caller's frame, which has moved by `distance`, and returns that frame.
    ///
    /// # Safety
    /// The caller's header is there.
    pub(super) unsafe fn move_link(self, distance: isize) -> Option<FrameRef> {
        let caller = NonNull::new(self.read().caller)?.as_ptr().wrapping_byte_offset(distance);
        self.update(|header| header.caller = caller);
        // SAFETY: promised by the caller.
        Some(unsafe { Self::at(caller) })
    }

    /// The address of the site that compiled code has left in the header, if it has.
    #[inline(always)]
    pub(super) fn site_address(self) -> Option<usize> {
        let word = self.read().insn as usize;
        (word & Site::TAG != 0).then(|| word - Site::TAG)
    }

    /// The frame, with a header that can be read even if compiled code is running it.
    #[inline(always)]
    pub(super) fn described(self) -> Self {
        if let Some(address) = self.site_address() {
            // SAFETY: a site lives as long as its machine code, which is running.
            self.write_headers(unsafe { &*(address as *const Site) });
        }
        self
    }

    /// Does what compiled code does before a call.
    ///
    /// # Safety
    /// `header` is where the site's frame has its header.
    pub unsafe fn leave_site(header: usize, site: &'static Site) {
        // SAFETY: promised by the caller.
        unsafe { Self::at(header as *mut Header) }.set_insn(site.word() as *const Insn);
    }

    /// Writes the headers of this frame, which is at `site`, and of those that it is inlined into.
    #[inline(never)]
    fn write_headers(mut self, mut site: &'static Site) {
        loop {
            let (code, insn) = site.resumption();
            let caller = site.caller.map(|outer| {
                let distance = (site.header_offset - outer.header_offset) as usize;
                // SAFETY: the compiler has left room for each header.
                (outer, unsafe { Self::at(self.header().wrapping_byte_sub(distance)) })
            });
            self.describe(code, insn, caller.map(|(_, frame)| frame));
            if site.may_hold_locks {
                self.set(Flags::HOLDS_LOCKS);
            }
            let Some(next) = caller else { return };
            (site, self) = next;
        }
    }

    /// Fills in the header of a compiled frame. One that is not inlined has its link and flags already.
    fn describe(self, code: &'static Code, insn: &'static Insn, inlined_into: Option<FrameRef>) {
        self.update(|header| {
            (header.code, header.insn) = (std::ptr::from_ref(code) as usize as u32, insn);
            if let Some(caller) = inlined_into {
                (header.caller, header.flags) = (caller.header(), Flags::INLINED.bits());
            }
        });
    }

    /// A break frame has none.
    #[inline(always)]
    pub fn code(self) -> Option<&'static Code> {
        // SAFETY: the word is zero or the address of code, which the frame keeps alive.
        unsafe { (self.read().code as usize as *const Code).as_ref() }
    }

    #[inline]
    pub fn body(self) -> Option<&'static Body> {
        self.code().map(|code| code.body)
    }

    pub fn break_reason(self) -> Option<BreakReason> {
        let reason = BreakReason::try_from(self.read().flags as u8);
        reason.ok().filter(|_| self.code().is_none())
    }

    #[inline(always)]
    pub fn insn(self) -> &'static Insn {
        // SAFETY: the frame keeps its code alive.
        unsafe { &*self.read().insn }
    }

    #[inline(always)]
    pub fn insn_pointer(self) -> *const Insn {
        self.read().insn
    }

    /// Moves the frame within its code.
    #[inline(always)]
    pub fn set_insn(self, insn: *const Insn) {
        self.update(|header| header.insn = insn);
    }

    #[inline]
    pub fn location(self) -> Option<Location> {
        self.body().map(|body| Location { body, bci: body.code().map(|_| self.insn().bci) })
    }

    pub fn node(self) -> NodeId {
        self.code().map_or(NodeId::FIRST, |code| code.node_of(self.insn()))
    }

    #[inline(always)]
    pub fn has_flags(self) -> bool {
        self.read().flags as u8 != 0
    }

    /// How many Java and native frames an earlier walk has counted, from this one outwards.
    #[inline(always)]
    pub(super) fn walked_depth(self) -> Option<usize> {
        Some((self.read().flags >> Header::FLAG_BITS) as usize).filter(|&depth| depth != 0)
    }

    /// A depth too great for the header is not kept.
    #[inline(always)]
    pub(super) fn set_walked_depth(self, depth: usize) {
        let bits = u32::try_from(depth << Header::FLAG_BITS).unwrap_or(0);
        self.update(|header| header.flags = bits | u32::from(header.flags as u8));
    }

    #[inline(always)]
    pub fn has(self, flags: Flags) -> bool {
        self.read().flags & flags.bits() != 0
    }

    #[inline(always)]
    pub fn set(self, flags: Flags) {
        self.update(|header| header.flags |= flags.bits());
    }

    #[inline(always)]
    pub fn clear(self, flags: Flags) {
        self.update(|header| header.flags &= !flags.bits());
    }

    /// Goes on in a form that has an instruction for each bytecode.
    pub fn switch_to(self, form: Form) {
        let Some(old) = self.code().filter(|old| old.form != form) else { return };
        assert_ne!(form, Form::Fast);
        self.move_to(old.body.form(form));
    }

    /// Switches the frame to `new`, which must have the same layout and flow graph, and an instruction
    /// for each bytecode.
    pub fn move_to(self, new: &'static Code) {
        let insn =
            if self.insn().real() == Op::Enter { new.first() } else { new.insn_at(self.node()) };
        self.set_position(new, insn);
    }

    /// Moves the frame to the target of a jump that it takes, in any form of its body.
    pub fn jump_to(self, code: &'static Code, target: NodeId) {
        assert!(self.body() == Some(code.body));
        self.set_position(code, code.insn_at(target));
    }

    fn set_position(self, new: &'static Code, insn: *const Insn) {
        self.update(|header| {
            header.code = std::ptr::from_ref(new) as usize as u32;
            header.insn = insn;
        });
    }

    #[inline(always)]
    pub fn slot(self, offset: i32) -> *mut u64 {
        self.header().wrapping_byte_offset(offset as isize).cast()
    }

    /// The address of the first local.
    pub fn base(self) -> usize {
        self.header() as usize - self.code().map_or(0, |code| code.layout.below_header as usize)
    }

    /// In bytes.
    pub fn size(self) -> usize {
        self.code().map_or(Layout::HEADER as usize, |code| code.layout.size as usize)
    }

    pub(super) fn end(self) -> usize {
        self.base() + self.size()
    }

    /// Performs the pushes that the fast form has deferred. Call it before the frame is inspected.
    #[inline]
    pub fn make_exact(self) {
        for &(offset, source) in self.code().map_or(&[][..], |code| code.deferred(self.insn())) {
            // SAFETY: the translation names only slots of this frame.
            unsafe {
                self.slot(offset).write(match source {
                    Source::Slot(from) => self.slot(from).read(),
                    Source::Constant(bits) => bits,
                });
            }
        }
    }

    /// What the locals and then the operands hold.
    pub fn slot_types(self) -> &'static [SlotType] {
        self.body().map_or(&[], |body| body.slot_types(self.node()))
    }

    /// The slot of a local, if it holds a value of this kind.
    fn typed_local(self, index: u16, kind: Kind) -> Option<*mut u64> {
        let layout = self.code()?.layout;
        let found = *self.slot_types()[..layout.locals()].get(usize::from(index))?;
        (kind != Kind::Void && found == SlotType::of(kind)).then(|| self.slot(layout.local(index)))
    }

    pub fn local(self, thread: &Thread, index: u16, kind: Kind) -> Option<Value> {
        // SAFETY: the slot holds a value of this kind, and the collector keeps references current.
        self.typed_local(index, kind)
            .map(|slot| unsafe { Value::from_bits(thread, kind, slot.read()) })
    }

    /// False if the local holds no value of this kind. The caller has made sure that an object's type fits.
    pub fn set_local(self, thread: &Thread, index: u16, value: Value) -> bool {
        let Some(slot) = self.typed_local(index, value.kind()) else { return false };
        // In the fast form a deferred push may still read this local, and would get the new value.
        if self.code().is_some_and(|code| code.form == Form::Fast) {
            self.switch_to(Form::Exact);
        }
        // SAFETY: the slot is a local of this kind.
        unsafe { slot.write(value.to_bits(thread)) };
        true
    }

    pub fn receiver(self, thread: &Thread) -> Option<Handle> {
        self.body().filter(|body| !body.method().is_static())?;
        self.local(thread, 0, Kind::Reference)?.object()
    }

    /// The receiver of a frame that has run no bytecode yet. The handle outlasts a pop of the frame.
    pub fn receiver_on_entry(self, thread: &Thread) -> Option<Handle> {
        self.body().filter(|body| !body.method().is_static())?;
        // SAFETY: the first local is a reference, and a root.
        thread.handle_of(unsafe { Obj::at((self.base() as *const usize).read()) })
    }

    /// The index among the locals and operands of the operand that is so far from the top, counting from one.
    fn operand_index(self, from_top: u16) -> usize {
        let code = self.code().expect("only Java frames have operands");
        let depth = code.body.flow().map_or(0, |flow| flow.node(self.node()).depth);
        assert!((1..=depth).contains(&from_top));
        code.layout.locals() + usize::from(depth - from_top)
    }

    /// The bits of a local or an operand, counting the locals first.
    pub fn slot_bits(self, index: usize) -> u64 {
        let layout = self.code().expect("a break frame has no slots").layout;
        let slot = self.slot(layout.slot(index));
        assert!(slot.addr() < self.end());
        // SAFETY: the slot lies in the frame.
        unsafe { slot.read() }
    }

    /// The object in a local or an operand, which must hold a reference.
    pub fn slot_object(self, _in_vm: &Thread, index: usize) -> Option<Obj<'_>> {
        assert_eq!(self.slot_types()[index], SlotType::Reference);
        // SAFETY: the collector keeps such a slot current, and cannot run while the token is borrowed.
        unsafe { Obj::at(self.slot_bits(index) as usize) }
    }

    /// An operand of the current bytecode, counting slots from the top of the stack, from one.
    pub fn operand_bits(self, from_top: u16) -> u64 {
        self.slot_bits(self.operand_index(from_top))
    }

    pub fn operand_object(self, thread: &Thread, from_top: u16) -> Option<Obj<'_>> {
        self.slot_object(thread, self.operand_index(from_top))
    }

    pub fn operand_value(self, thread: &Thread, from_top: u16, kind: Kind) -> Value {
        match kind {
            Kind::Reference => thread.handle_of(self.operand_object(thread, from_top)).into(),
            _ => Value::primitive(kind, self.operand_bits(from_top)),
        }
    }

    /// Moves the frame to an exception handler, with the exception as its only operand.
    pub fn enter_handler(self, handler: NodeId, exception: Obj) {
        let code = self.code().expect("only Java frames catch");
        assert!(code.body.flow().is_some_and(|flow| flow.node(handler).depth == 1));
        self.set_insn(code.insn_at(handler));
        // SAFETY: the frame has room for that operand.
        unsafe { self.slot(Layout::operand(0)).write(exception.address() as u64) };
    }
}
