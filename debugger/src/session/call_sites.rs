//! The calls that a frame has yet to make on its line, and the frames that an exception is about to leave.

use fathom_classfile::{ConstantPool, Instruction, bytecode};
use fathom_protocol::Location;
use fathom_protocol::commands::{method, reference_type};

use super::{is_jdk, simple_name};
use crate::{Error, Result, Session};

#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub location: Location,
    /// The callee's class, by its simple name.
    pub class: String,
    pub method: String,
}

fn malformed(error: impl ToString) -> Error {
    Error::Malformed(error.to_string())
}

impl Session {
    /// Those of the innermost frame, in the order of their bytecodes.
    pub(crate) async fn calls_ahead(&mut self) -> Result<Vec<CallSite>> {
        let here = self.frame_place(0).await?;
        let Location { class, method, index, .. } = here.location;
        let Ok(mut bci) = usize::try_from(index) else { return Ok(Vec::new()) };
        let code = self.connection.send(method::Bytecodes { class, method });
        let pool = self.connection.send(reference_type::ConstantPool { class }).await?;
        let pool = [&(pool.count as u16).to_be_bytes(), &pool.bytes[..]].concat();
        let pool = ConstantPool::parse(&pool).map_err(malformed)?;
        let code = code.await?;
        let mut sites = Vec::new();
        while bci < code.len() {
            let location = Location { index: bci as i64, ..here.location };
            if self.place(location).await?.line != here.line {
                break;
            }
            let instruction;
            (instruction, bci) = bytecode::decode(&code, bci).map_err(malformed)?;
            if let Instruction::Invoke(_, index) = instruction
                && let Some(callee) = pool.member(index)
            {
                let class = simple_name(&callee.class.replace('/', ".")).to_owned();
                sites.push(CallSite { location, class, method: callee.name.to_owned() });
            }
        }
        Ok(sites)
    }

    /// Whether the exception that is being thrown leaves or reaches a frame outside the JDK.
    pub(crate) async fn throw_concerns_program(
        &mut self,
        handler: Option<Location>,
    ) -> Result<bool> {
        for frame in self.frames().await? {
            if !is_jdk(&frame.place.class) {
                return Ok(true);
            }
            let Location { class, method, .. } = frame.place.location;
            if handler.is_some_and(|handler| (handler.class, handler.method) == (class, method)) {
                break;
            }
        }
        Ok(handler.is_none())
    }
}
