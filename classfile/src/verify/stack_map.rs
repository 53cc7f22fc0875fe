//! Verification by type checking (JVMS 4.10.1): one pass, against the frames that the compiler wrote.

use super::error::{Check, Problem, malformed, refuse, require};
use super::frame::{Frame, append};
use super::hierarchy::Hierarchy;
use super::method::{Method, changes_locals, falls_through};
use super::types::Type;
use crate::reader::Reader;
use crate::{Instruction, InvokeKind, bytecode};

/// The declared frames, in order of their bytecode index.
struct StackMap(Vec<(usize, Frame)>);

impl StackMap {
    fn at(&self, target: u16) -> Check<&Frame> {
        match self.0.binary_search_by_key(&target.into(), |&(bci, _)| bci) {
            Ok(index) => Ok(&self.0[index].1),
            Err(_) => refuse(format_args!("Expecting a stackmap frame at branch target {target}")),
        }
    }
}

fn read<T>(item: crate::error::Result<T>) -> Check<T> {
    item.or_else(|_| bad_format("access beyond the end of attribute"))
}

fn bad_format<T>(what: &str) -> Check<T> {
    Err(Box::new(Problem::Unreadable(format!("StackMapTable format error: {what}"))))
}

impl<H: Hierarchy> Method<'_, '_, H> {
    pub fn check_stack_maps(&mut self) -> Check {
        let map = self.read_stack_map()?;
        let mut declared = map.0.iter().peekable();
        let mut is_reached = true;
        // The handlers whose frames have been checked against the current locals.
        let mut satisfied = vec![false; self.caught.len()];
        while self.bci < self.code.bytecode.len() {
            if let Some((_, frame)) = declared.next_if(|(bci, _)| *bci == self.bci) {
                if is_reached {
                    self.check_fit(frame, None, &"Instruction type does not match stack map")?;
                }
                self.frame.assign(frame);
                satisfied.fill(false);
            } else {
                require(is_reached, "Expecting a stack map frame")?;
            }
            let (instruction, next) = self.decode()?;
            self.check_handler_frames(&map, &mut satisfied)?;
            self.apply(instruction)?;
            if changes_locals(instruction) {
                satisfied.fill(false);
            }
            // A constructor may fail with its object initialised, or not.
            if let Instruction::Invoke(InvokeKind::Special, _) = instruction {
                self.check_handler_frames(&map, &mut satisfied)?;
            }
            for target in self.targets(instruction) {
                self.check_jump(&map, target)?;
            }
            is_reached = falls_through(instruction);
            self.bci = next;
        }
        require(!is_reached, "Control flow falls through code end")
    }

    fn check_jump(&mut self, map: &StackMap, target: u16) -> Check {
        let message = format_args!("Inconsistent stackmap frames at branch target {target}");
        self.check_fit(map.at(target)?, None, &message)?;
        let mut slots = self.frame.locals.iter().chain(&self.frame.stack);
        require(
            usize::from(target) >= self.bci
                || !slots.any(|slot| matches!(slot, Type::Uninitialised(_))),
            format_args!("Uninitialized object exists on backward branch {target}"),
        )
    }

    fn check_handler_frames(&mut self, map: &StackMap, satisfied: &mut [bool]) -> Check {
        for (index, handler) in self.code.handlers.iter().enumerate() {
            if !satisfied[index] && (handler.start..handler.end).contains(&(self.bci as u16)) {
                let target = handler.handler;
                let message =
                    format_args!("Stack map does not match the one at exception handler {target}");
                self.check_fit(map.at(target)?, Some(self.caught[index]), &message)?;
                satisfied[index] = true;
            }
        }
        Ok(())
    }

    /// Checks that the frame is assignable to `declared`. For a handler, the stack is just `thrown`.
    fn check_fit(
        &mut self,
        declared: &Frame,
        thrown: Option<Type>,
        message: &dyn std::fmt::Display,
    ) -> Check {
        let stack = if thrown.is_some() { thrown.as_slice() } else { &self.frame.stack };
        require(stack.len() == declared.stack.len(), message)?;
        for (index, &wanted) in declared.locals.iter().enumerate() {
            self.types.expect(self.frame.local(index), wanted, message)?;
        }
        for (&found, &wanted) in stack.iter().zip(&declared.stack) {
            self.types.expect(found, wanted, message)?;
        }
        require(declared.is_this_uninitialised || !self.frame.is_this_uninitialised, message)
    }

    fn read_stack_map(&mut self) -> Check<StackMap> {
        let mut frames: Vec<(usize, Frame)> = Vec::new();
        let Some(mut reader) = self.code.stack_map.filter(|table| !table.is_empty()).map(Reader)
        else {
            return Ok(StackMap(frames));
        };
        let count = read(reader.u16())?;
        if count == 0 && self.types.hierarchy.skips_empty_stack_maps() {
            return Ok(StackMap(frames));
        }
        for _ in 0..count {
            let (first_free, previous) =
                frames.last().map_or((0, &self.frame), |(bci, frame)| (bci + 1, frame));
            let locals = previous.locals.clone();
            let (distance, frame) = self.read_frame(&mut reader, locals)?;
            let bci = first_free + usize::from(distance);
            require(self.is_start(bci), "StackMapTable error: bad offset")?;
            self.keep(frame.locals.len() + frame.stack.len())?;
            frames.push((bci, frame));
        }
        if reader.0.is_empty() { Ok(StackMap(frames)) } else { bad_format("wrong attribute size") }
    }

    /// A frame and its distance from the one before, which had these `locals` (JVMS 4.7.4).
    fn read_frame(&mut self, reader: &mut Reader, mut locals: Vec<Type>) -> Check<(u16, Frame)> {
        const SAME_EXTENDED: u8 = 251;
        let form = read(reader.u8())?;
        let mut stack = Vec::new();
        let max_locals = self.code.max_locals;
        let max_stack = self.code.max_stack;
        let distance = match form {
            0..128 => u16::from(form % 64),
            128..247 => return bad_format("reserved frame type"),
            _ => read(reader.u16())?,
        };
        match form {
            64..128 | 247 => self.read_types(reader, 1, &mut stack, max_stack)?,
            248..=250 => {
                for _ in form..SAME_EXTENDED {
                    match locals.pop() {
                        None => return bad_format("bad chop"),
                        Some(Type::Half) => locals.truncate(locals.len() - 1),
                        Some(_) => {}
                    }
                }
            }
            252..255 => {
                self.read_types(reader, (form - SAME_EXTENDED).into(), &mut locals, max_locals)?
            }
            255 => {
                locals.clear();
                for (slots, limit) in [(&mut locals, max_locals), (&mut stack, max_stack)] {
                    let count = read(reader.u16())?;
                    self.read_types(reader, count, slots, limit)?;
                }
            }
            _ => {}
        }
        let is_this_uninitialised =
            locals.contains(&Type::UninitialisedThis) || stack.contains(&Type::UninitialisedThis);
        Ok((distance, Frame { locals, stack, is_this_uninitialised }))
    }

    fn read_types(
        &mut self,
        reader: &mut Reader,
        count: u16,
        slots: &mut Vec<Type>,
        limit: u16,
    ) -> Check {
        for _ in 0..count {
            let value = match read(reader.u8())? {
                0 => Type::Top,
                1 => Type::Int,
                2 => Type::Float,
                3 => Type::Double,
                4 => Type::Long,
                5 => Type::Null,
                6 => Type::UninitialisedThis,
                7 => self
                    .types
                    .of_constant(read(reader.u16())?)
                    .or_else(|_| bad_format("bad class index"))?,
                8 => {
                    let bci = read(reader.u16())?;
                    match bytecode::decode(self.code.bytecode, bci.into()) {
                        Ok((Instruction::New(_), _)) if self.is_start(bci.into()) => {
                            Type::Uninitialised(bci)
                        }
                        _ => {
                            return malformed(
                                "StackMapTable format error: bad offset for Uninitialized",
                            );
                        }
                    }
                }
                _ => return bad_format("bad verification type"),
            };
            append(slots, value);
        }
        if slots.len() > limit.into() {
            return malformed("StackMapTable format error: bad type array size");
        }
        Ok(())
    }
}
