//! The one frame walker. It checks each link before it follows it, so a damaged stack ends the walk
//! instead of crashing it.

#![expect(unsafe_code, reason = "frames are raw memory")]

use std::iter::successors;

use super::{FrameRef, Header, Site, Stack};
use crate::code::{Code, Insn, SlotType};
use crate::model::Body;
use crate::platform::low;

/// What is wrong with a stack.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Damage {
    #[error("a frame's link leads outside the frames below it")]
    BrokenLink,
    #[error("a frame names no code, or an instruction outside its code")]
    BadCode,
    #[error("Java code was entered with no break frame")]
    MissingBreak,
    #[error("a frame's locals are not the arguments of its caller's call")]
    MissingCaller,
}

/// How far a counting walk goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// The frames that no earlier walk has counted, and this many more. The frames below a live frame cannot change, so
    /// a check takes amortised constant time.
    NewFramesAnd(usize),
}

/// A frame as [`Walk::peek`] finds it.
#[derive(Clone, Copy)]
pub enum Call {
    /// Its header is filled in, though its instruction may be out of date.
    Described(FrameRef),
    Compiled(&'static Body),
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
    /// The code and instruction that were validated last, so that recursive frames skip the validation.
    checked: (usize, *const Insn),
    damage: Option<Damage>,
}

impl<'s> Walk<'s> {
    pub(super) fn new(stack: &'s Stack) -> Self {
        Self::from(stack, stack.top.get())
    }

    pub(super) fn from(stack: &'s Stack, innermost: *mut Header) -> Self {
        Self {
            stack,
            next: innermost,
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

    /// Counts the frames that are not break frames, and notes in each new one its depth.
    pub fn count_calls(&mut self, extent: Extent) -> usize {
        let start = self.clone();
        let mut count = 0;
        let mut new_frames = None;
        let mut callee: Option<FrameRef> = None;
        while let Some(frame) = self.next() {
            if frame.code().is_none() {
                callee = None;
                continue;
            }
            // Compiled code that had left an inlined frame out of a site would show up here.
            if callee.is_some_and(|callee| callee.base() != frame.slot(frame.insn().a) as usize) {
                self.damage = Some(Damage::MissingCaller);
                return count;
            }
            if let Some(depth) = frame.walked_depth() {
                let old_frames = count - *new_frames.get_or_insert(count);
                if extent == Extent::NewFramesAnd(old_frames) {
                    count += depth;
                    break;
                }
            }
            count += 1;
            callee = Some(frame);
        }
        if self.damage.is_none() {
            let calls = start.filter(|frame| frame.code().is_some());
            for (above, frame) in calls.take(new_frames.unwrap_or(count)).enumerate() {
                frame.set_walked_depth(count - above);
            }
        }
        count
    }

    /// Walks without writing a header, allocating or locking, as a signal handler must. `visit` says whether to go on.
    ///
    /// The thread may be in the middle of changing a frame, so the caller guards against faults and distrusts the bodies.
    pub fn peek(mut self, mut visit: impl FnMut(Call) -> bool) -> Result<(), Damage> {
        while let Some(mut frame) = self.next_header()? {
            let goes_on = match frame.site_address() {
                Some(address) => {
                    let innermost = self.site(frame, address)?;
                    let mut outermost = innermost;
                    let goes_on = successors(Some(innermost), |site| site.caller).all(|site| {
                        outermost = site;
                        visit(Call::Compiled(site.body))
                    });
                    let distance = innermost.header_offset.wrapping_sub(outermost.header_offset);
                    self.next = frame.header().wrapping_byte_sub(distance as usize);
                    frame = self.next_header()?.ok_or(Damage::BrokenLink)?;
                    goes_on
                }
                None => match frame.raw().1 {
                    code if code == 0 || low::is_allocation(code, size_of::<Code>()) => {
                        visit(Call::Described(frame))
                    }
                    _ => return Err(Damage::BadCode),
                },
            };
            if !goes_on {
                break;
            }
            (self.next, self.ceiling) = (frame.raw().0, frame.header() as usize);
        }
        Ok(())
    }

    /// The site at this address, if it can be one and the frames that it describes would lie in this stack.
    fn site(&self, frame: FrameRef, address: usize) -> Result<&'static Site, Damage> {
        // SAFETY: low memory can always be read.
        let site = low::is_allocation(address, size_of::<Site>())
            .then(|| unsafe { &*(address as *const Site) });
        let room = frame.header() as usize - self.stack.memory.start();
        site.filter(|site| site.header_offset as usize <= room).ok_or(Damage::BadCode)
    }

    /// Follows the next link, if it is sound.
    #[inline(always)]
    fn next_header(&self) -> Result<Option<FrameRef>, Damage> {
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
        Ok(Some(unsafe { FrameRef::at(self.next) }))
    }

    #[inline(always)]
    fn step(&mut self) -> Result<Option<FrameRef>, Damage> {
        let Some(frame) = self.next_header()? else { return Ok(None) };
        if let Some(site) = frame.site_address() {
            self.site(frame, site)?;
            frame.described();
        }
        let (caller, code, insn) = frame.raw();
        if code != 0 && (code, insn) != self.checked {
            self.check_code(frame)?;
        }
        (self.next, self.ceiling, self.needs_caller) = (caller, frame.header() as usize, code != 0);
        Ok(Some(frame))
    }

    #[inline(always)]
    fn check_code(&mut self, frame: FrameRef) -> Result<(), Damage> {
        let (_, address, insn) = frame.raw();
        let is_readable = low::is_allocation(address, size_of::<Code>());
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
pub fn each_reference_slot(frames: &mut Walk, visit: &mut dyn FnMut(*mut usize)) {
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
