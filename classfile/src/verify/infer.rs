//! Verification by type inference (JVMS 4.10.2), for class files that have no stack maps.
//!
//! A subroutine is analysed once for each of its callers, so the locals that it leaves alone keep
//! their types with no further bookkeeping.

use std::collections::{BTreeSet, HashMap};

use super::error::{Check, refuse, require};
use super::frame::Frame;
use super::hierarchy::Hierarchy;
use super::method::{Method, changes_locals, falls_through};
use super::types::{Category, Type};
use crate::subroutines::Contexts;
use crate::{Instruction, Kind};

/// A subroutine context and a bytecode index.
type Place = (u16, usize);

#[derive(Default)]
struct Search {
    contexts: Contexts,
    /// Whether a jump or an exception may lead to each index.
    is_target: Vec<bool>,
    frames: HashMap<Place, Frame>,
    pending: BTreeSet<Place>,
}

impl<H: Hierarchy> Method<'_, '_, H> {
    pub fn infer(&mut self) -> Check {
        let mut search = Search { is_target: self.check_operands()?, ..Search::default() };
        self.bci = 0;
        self.merge(&mut search, (0, 0), None)?;
        while let Some(place) = search.pending.pop_first() {
            self.frame.assign(&search.frames[&place]);
            self.bci = place.1;
            self.follow_block(&mut search, place.0)?;
        }
        Ok(())
    }

    /// The static constraints (JVMS 4.9.1), which hold for dead code too. Gives the jump targets.
    fn check_operands(&mut self) -> Check<Vec<bool>> {
        use Instruction as I;
        const BAD_NUMBER: &str = "Illegal local variable number";
        let mut is_target = vec![false; self.code.bytecode.len()];
        for handler in &self.code.handlers {
            require(self.code.max_stack > 0, "Stack size too large")?;
            is_target[usize::from(handler.handler)] = true;
        }
        while self.bci < is_target.len() {
            let (instruction, next) = self.decode()?;
            let mut subroutine = None;
            match instruction {
                I::Load(kind, local) | I::Store(kind, local) => {
                    require(self.has_local(kind, local), BAD_NUMBER)?
                }
                I::Increment(local, _) | I::Ret(local) => {
                    require(self.has_local(Kind::Int, local), BAD_NUMBER)?
                }
                I::Ldc(index) => self.constant(index, Category::One).map(drop)?,
                I::Ldc2(index) => self.constant(index, Category::Two).map(drop)?,
                I::GetStatic(index)
                | I::PutStatic(index)
                | I::GetField(index)
                | I::PutField(index) => self.field(index).map(drop)?,
                I::Invoke(kind, index) => self.callee(kind, index).map(drop)?,
                I::InvokeDynamic(_) => {
                    return refuse(
                        "invokedynamic bytecode is not supported in this class file version",
                    );
                }
                I::New(index)
                | I::NewRefArray(index)
                | I::NewMultiArray(index, _)
                | I::CheckCast(index)
                | I::InstanceOf(index) => self.types.of_constant(index).map(drop)?,
                I::Jsr(start) => subroutine = Some(start),
                _ => {}
            }
            for target in self.targets(instruction).chain(subroutine).map(usize::from) {
                require(self.is_start(target), "Illegal target of jump or branch")?;
                is_target[target] = true;
            }
            self.bci = next;
        }
        Ok(is_target)
    }

    fn follow_block(&mut self, search: &mut Search, context: u16) -> Check {
        // The handlers into which the current locals have been merged.
        let mut is_merged = vec![false; self.caught.len()];
        loop {
            let (instruction, next) = self.decode()?;
            for (index, handler) in self.code.handlers.iter().enumerate() {
                if !is_merged[index] && (handler.start..handler.end).contains(&(self.bci as u16)) {
                    self.merge(
                        search,
                        (context, handler.handler.into()),
                        Some(self.caught[index]),
                    )?;
                    is_merged[index] = true;
                }
            }
            self.apply(instruction)?;
            if changes_locals(instruction) {
                is_merged.fill(false);
            }
            for target in self.targets(instruction) {
                self.merge(search, (context, target.into()), None)?;
            }
            match instruction {
                Instruction::Jsr(start) => {
                    return self.call_subroutine(search, context, start, next as u16);
                }
                Instruction::Ret(local) => return self.leave_subroutine(search, context, local),
                _ if !falls_through(instruction) => return Ok(()),
                _ if search.is_target.get(next) != Some(&false) => {
                    return self.merge(search, (context, next), None);
                }
                _ => self.bci = next,
            }
        }
    }

    fn call_subroutine(&mut self, search: &mut Search, from: u16, start: u16, back: u16) -> Check {
        let Some(called) = search.contexts.enter(self.code.bytecode, from, start, back) else {
            return refuse("Too many subroutine calls");
        };
        self.push(Type::ReturnAddress(back))?;
        self.merge(search, (called, start.into()), None)
    }

    fn leave_subroutine(&mut self, search: &mut Search, from: u16, local: u16) -> Check {
        let Type::ReturnAddress(address) = self.frame.local(local.into()) else {
            return refuse(format_args!("Register {local} does not contain return address"));
        };
        match search.contexts.leave(from, local) {
            Some((caller, back)) if back == address => {
                self.merge(search, (caller, back.into()), None)
            }
            _ => refuse("Illegal return from subroutine"),
        }
    }

    /// Merges the frame into that of `place`. For a handler, the stack is just the `thrown` exception.
    fn merge(&mut self, search: &mut Search, place: Place, thrown: Option<Type>) -> Check {
        require(place.1 < self.code.bytecode.len(), "Falling off the end of the code")?;
        let frame = &self.frame;
        let stack = if thrown.is_some() { thrown.as_slice() } else { &frame.stack };
        let Some(known) = search.frames.get_mut(&place) else {
            let first = Frame { locals: frame.locals.clone(), stack: stack.to_vec(), ..*frame };
            self.keep(size_of::<Frame>() + first.locals.len() + first.stack.len())?;
            search.frames.insert(place, first);
            search.pending.insert(place);
            return Ok(());
        };
        let height = stack.len();
        let known_height = known.stack.len();
        require(
            height == known_height,
            format_args!("Inconsistent stack height {height} != {known_height}"),
        )?;
        let mut has_changed = frame.is_this_uninitialised && !known.is_this_uninitialised;
        known.is_this_uninitialised |= frame.is_this_uninitialised;
        for (slot, &arriving) in known.stack.iter_mut().zip(stack) {
            let joined = self.types.join(*slot, arriving)?;
            require(joined != Type::Top, "Mismatched stack types")?;
            has_changed |= std::mem::replace(slot, joined) != joined;
        }
        for (index, slot) in known.locals.iter_mut().enumerate() {
            let joined = self.types.join(*slot, frame.local(index))?;
            has_changed |= std::mem::replace(slot, joined) != joined;
        }
        if has_changed {
            search.pending.insert(place);
        }
        Ok(())
    }
}
