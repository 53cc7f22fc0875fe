//! The state of one method's verification, and the structural checks that precede the dataflow.

use super::error::{Check, Problem, VerifyError, malformed, refuse, require};
use super::frame::{Frame, append};
use super::hierarchy::Hierarchy;
use super::types::{Type, Types};
use crate::{Code, Instruction, InvokeKind, MethodInfo, bytecode, descriptor};

/// How many slots the frames that are kept for one method may have in all.
const MAX_KEPT_SLOTS: usize = 1 << 25;
const FIRST_WITH_ANY_PADDING: u16 = 51;

/// Which of the two algorithms of JVMS 4.10 is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    StackMaps,
    Inference,
}

pub(super) struct Method<'m, 'f, H: Hierarchy> {
    pub types: &'m mut Types<'f, H>,
    pub code: &'f Code<'f>,
    pub name: &'f str,
    pub descriptor: &'f str,
    pub mode: Mode,
    is_static: bool,
    pub bci: usize,
    pub frame: Frame,
    /// What each exception handler catches.
    pub caught: Vec<Type>,
    /// Whether an instruction starts at each index.
    starts: Vec<bool>,
    kept_slots: usize,
}

impl<'m, 'f, H: Hierarchy> Method<'m, 'f, H> {
    pub fn new(
        types: &'m mut Types<'f, H>,
        info: &MethodInfo,
        code: &'f Code<'f>,
        mode: Mode,
    ) -> Self {
        let pool = &types.file.pool;
        Self {
            types,
            code,
            name: pool.utf8(info.name).unwrap_or_default(),
            descriptor: pool.utf8(info.descriptor).unwrap_or_default(),
            mode,
            is_static: info.access.is_static(),
            bci: 0,
            frame: Frame::default(),
            caught: Vec::new(),
            starts: vec![false; code.bytecode.len()],
            kept_slots: 0,
        }
    }

    /// Finds the instructions, checks the tables against them, and makes the first frame.
    pub fn prepare(&mut self) -> Check {
        while self.bci < self.starts.len() {
            self.starts[self.bci] = true;
            let (instruction, next) = self.decode()?;
            if instruction == Instruction::Switch
                && self.types.file.major_version < FIRST_WITH_ANY_PADDING
            {
                let padding = &self.code.bytecode[self.bci + 1..(self.bci + 1).next_multiple_of(4)];
                require(padding.iter().all(|&byte| byte == 0), "Non zero padding bytes in switch")?;
            }
            self.bci = next;
        }
        self.bci = 0;
        self.check_handlers()?;
        if self.mode == Mode::StackMaps {
            self.check_variables()?;
        }
        if !self.is_static {
            let is_new = self.name == "<init>" && self.types.current != Type::OBJECT;
            self.frame.is_this_uninitialised = is_new;
            self.frame.locals.push(if is_new {
                Type::UninitialisedThis
            } else {
                self.types.current
            });
        }
        for parameter in descriptor::parameters(self.descriptor) {
            append(&mut self.frame.locals, self.types.of_descriptor(parameter));
        }
        let do_fit = self.frame.locals.len() <= self.code.max_locals.into();
        require(do_fit, "Arguments can't fit into locals")
    }

    fn check_handlers(&mut self) -> Check {
        for handler in &self.code.handlers {
            let start = handler.start;
            let end = handler.end;
            let target = handler.handler;
            let bad_table = |what: &str, bci: u16| match self.mode {
                Mode::StackMaps => malformed(format_args!("Illegal exception table {what} {bci}")),
                Mode::Inference => malformed("Illegal exception table range"),
            };
            if !self.is_start(start.into()) {
                return bad_table("start_pc", start);
            } else if !self.is_boundary(end.into()) {
                return bad_table("end_pc", end);
            } else if !self.is_start(target.into()) {
                return bad_table("handler_pc", target);
            }
            let throwable = self.types.named("java/lang/Throwable");
            let caught =
                handler.catch_type.map_or(Ok(throwable), |index| self.types.of_constant(index))?;
            let message = format_args!(
                "Catch type is not a subclass of Throwable in exception handler {target}"
            );
            self.types.expect(caught, throwable, message)?;
            self.caught.push(caught);
        }
        Ok(())
    }

    fn check_variables(&self) -> Check {
        for [start, length, ..] in self.code.variable_table.rows() {
            if !self.is_start(start.into()) {
                return malformed(format_args!("Illegal local variable table start_pc {start}"));
            } else if !self.is_boundary(usize::from(start) + usize::from(length)) {
                return malformed(format_args!("Illegal local variable table length {length}"));
            }
        }
        Ok(())
    }

    pub fn is_start(&self, bci: usize) -> bool {
        self.starts.get(bci) == Some(&true)
    }

    fn is_boundary(&self, bci: usize) -> bool {
        bci == self.starts.len() || self.is_start(bci)
    }

    /// The current instruction, and the index of the next.
    #[inline]
    pub fn decode(&self) -> Check<(Instruction, usize)> {
        bytecode::decode(self.code.bytecode, self.bci).or_else(|error| refuse(error.reason))
    }

    /// Where the current instruction may jump, subroutines aside.
    pub fn targets(&self, instruction: Instruction) -> impl Iterator<Item = u16> + use<H> {
        use Instruction as I;
        let (first, cases) = match instruction {
            I::IfZero(_, to)
            | I::IfInts(_, to)
            | I::IfRefs(_, to)
            | I::IfNull(_, to)
            | I::Goto(to) => (Some(to), Vec::new()),
            I::Switch => bytecode::switch_at(self.code.bytecode, self.bci)
                .map_or((None, Vec::new()), |table| (Some(table.default), table.cases)),
            _ => (None, Vec::new()),
        };
        first.into_iter().chain(cases.into_iter().map(|(_, to)| to))
    }

    /// Accounts for the slots of a stored frame, so that a crafted method cannot exhaust memory.
    pub fn keep(&mut self, slots: usize) -> Check {
        self.kept_slots += slots;
        require(self.kept_slots <= MAX_KEPT_SLOTS, "Method is too complex to verify")
    }

    pub fn report(&self, problem: Problem) -> VerifyError {
        let class = self.types.file.name();
        let name = self.name;
        let descriptor = self.descriptor;
        let bci = self.bci;
        let (message, reason) = match problem {
            Problem::Unloadable => return VerifyError::Unloadable,
            Problem::Malformed(message) | Problem::Unreadable(message) => {
                return VerifyError::Malformed(format!(
                    "{message} in method '{class}.{name}{descriptor}'"
                ));
            }
            Problem::Refused { message, reason } => (message, reason),
        };
        let prefix = match self.mode {
            Mode::StackMaps => String::new(),
            Mode::Inference => format!("(class: {class}, method: {name} signature: {descriptor}) "),
        };
        let reason = reason.map(|reason| format!("  Reason:\n    {reason}\n")).unwrap_or_default();
        VerifyError::Refused(format!(
            "{prefix}{message}\nException Details:\n  Location:\n    {class}.{name}{descriptor} @{bci}\n{reason}"
        ))
    }
}

pub(super) fn falls_through(instruction: Instruction) -> bool {
    use Instruction as I;
    !matches!(instruction, I::Goto(_) | I::Jsr(_) | I::Ret(_) | I::Switch | I::Return(_) | I::Throw)
}

/// Whether the exception handlers may see other locals after this instruction than before it.
pub(super) fn changes_locals(instruction: Instruction) -> bool {
    use Instruction as I;
    matches!(instruction, I::Store(..) | I::New(_) | I::Invoke(InvokeKind::Special, _))
}
