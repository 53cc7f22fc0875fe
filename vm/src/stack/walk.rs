//! The one frame walker. It checks each link before it follows it, so a damaged stack ends the walk
//! instead of crashing it.

use super::{FrameRef, Header, Site, Stack};
use crate::code::{Code, Insn, SlotType};
use crate::platform::memory;

/// What is wrong with a stack.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Damage {
    #[error("a frame's link leads outside the frames below it")]
    BrokenLink,
    #[error("a frame names no code, or an instruction outside its code")]
    BadCode,
    #[error("Java code was entered with no break frame")]
    MissingBreak,
}

/// The frames of one thread, innermost first, break frames included.
#[derive(Clone)]
pub struct Walk<'s> {
    stack: &'s Stack,
    next: *mut Header,
    /// The next header lies below this.
    ceiling: usize,
    /// Whether the last frame was a call, which needs a Java frame or a break frame below it.
    needs_caller: bool,
    /// The code and instruction of the last Java frame, which a recursion has again and again.
    checked: (usize, *const Insn),
    damage: Option<Damage>,
}

impl<'s> Walk<'s> {
    pub(super) fn new(stack: &'s Stack) -> Self {
        Self {
            stack,
            next: stack.top.get(),
            ceiling: stack.memory.end(),
            needs_caller: false,
            checked: (0, std::ptr::null()),
            damage: None,
        }
    }

    /// Why the walk has ended early, if it has.
    pub fn damage(&self) -> Option<Damage> {
        self.damage
    }

    /// Walks to the end, and counts the frames that are not break frames.
    pub fn count_calls(&mut self) -> usize {
        let mut count = 0;
        while let Some(frame) = self.next() {
            count += usize::from(frame.code().is_some());
            count += self.pass_recursion();
        }
        count
    }

    /// Passes the frames that repeat the last one at equal distances, and tells how many they were.
    ///
    /// Each link is read and compared as in [`Walk::step`], but no read has to wait for the one before.
    #[inline(always)]
    fn pass_recursion(&mut self) -> usize {
        let (mut address, mut count) = (self.next as usize, 0);
        let distance = self.ceiling.wrapping_sub(address);
        if address > self.ceiling - size_of::<Header>()
            || !self.next.is_aligned()
            || !self.needs_caller
        {
            return 0;
        }
        let lowest = self.stack.memory.start() + distance;
        while address >= lowest {
            // SAFETY: the header is aligned and lies in this stack.
            let (caller, code, insn) = unsafe { FrameRef::at(address as *mut Header) }.raw();
            if code == 0
                || (code, insn) != self.checked
                || (caller as usize).wrapping_add(distance) != address
            {
                break;
            }
            (self.next, self.ceiling) = (caller, address);
            address -= distance;
            count += 1;
        }
        count
    }

    /// Writes the headers of compiled frames, if `site` can be one and they would lie in this stack.
    fn describe(&self, frame: FrameRef, site: usize) -> Result<(), Damage> {
        // SAFETY: what `leak_low` has handed out can be read.
        let reach = memory::is_low_allocation(site, size_of::<Site>())
            .then(|| unsafe { &*(site as *const Site) }.header_offset as usize);
        reach
            .filter(|reach| self.stack.memory.start() + reach <= frame.header() as usize)
            .ok_or(Damage::BadCode)?;
        frame.described();
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self) -> Result<Option<FrameRef>, Damage> {
        if self.next.is_null() {
            return if self.needs_caller { Err(Damage::MissingBreak) } else { Ok(None) };
        }
        let address = self.next as usize;
        if address < self.stack.memory.start()
            || address > self.ceiling - size_of::<Header>()
            || !self.next.is_aligned()
        {
            return Err(Damage::BrokenLink);
        }
        // SAFETY: the header lies in this stack, and its words are checked before they are used.
        let frame = unsafe { FrameRef::at(self.next) };
        if let Some(site) = frame.site_address() {
            self.describe(frame, site)?;
        }
        let (caller, code, insn) = frame.raw();
        if code != 0 && (code, insn) != self.checked {
            self.check_code(frame)?;
        }
        (self.next, self.ceiling, self.needs_caller) = (caller, address, code != 0);
        Ok(Some(frame))
    }

    #[inline(always)]
    fn check_code(&mut self, frame: FrameRef) -> Result<(), Damage> {
        let (_, address, insn) = frame.raw();
        let is_readable = memory::is_low_allocation(address, size_of::<Code>());
        match is_readable.then(|| frame.code()).flatten().filter(|code| code.contains(insn)) {
            None => return Err(Damage::BadCode),
            Some(code) if code.body.code().is_some() => self.checked = (address, insn),
            Some(_) if self.needs_caller => return Err(Damage::MissingBreak),
            Some(_) => {}
        }
        Ok(())
    }
}

impl Iterator for Walk<'_> {
    type Item = FrameRef;

    #[inline(always)]
    fn next(&mut self) -> Option<FrameRef> {
        self.step().unwrap_or_else(|damage| {
            self.damage = Some(damage);
            None
        })
    }
}

/// Visits each slot that holds a reference, once: arguments count as the callee's.
pub fn each_reference_slot(frames: Walk, visit: &mut dyn FnMut(*mut usize)) {
    let mut callee_base = usize::MAX;
    for frame in frames {
        if let Some(code) = frame.code() {
            let references = frame
                .slot_types()
                .iter()
                .enumerate()
                .filter(|(_, found)| **found == SlotType::Reference);
            let slots = references.map(|(index, _)| frame.slot(code.layout.slot(index)));
            slots
                .take_while(|&slot| (slot as usize) < callee_base)
                .for_each(|slot| visit(slot.cast()));
        }
        callee_base = frame.base();
    }
}
