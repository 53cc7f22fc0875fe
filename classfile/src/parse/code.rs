//! Reads the `Code` attribute (JVMS 4.7.3). The instructions in it are left to the verifier.

use std::collections::HashSet;

use super::attributes::{Attribute, Owner};
use super::parser::Parser;
use super::versions::JAVA_5;
use crate::error::{Result, refuse, require};
use crate::reader::Reader;
use crate::{Code, Handler, Kind};

impl<'a> Parser<'_, 'a> {
    pub(super) fn code(&self, body: &mut Reader<'a>, argument_slots: u16) -> Result<Code<'a>> {
        let max_stack = body.u16()?;
        let max_locals = body.u16()?;
        let length = body.u32()?;
        require!(argument_slots <= max_locals, "Arguments can't fit into locals");
        let Ok(length @ 1..) = u16::try_from(length) else {
            refuse!("Invalid method Code length {length} in class file");
        };
        let bytecode = body.bytes(length.into())?;
        let handlers = body.list(|body| self.handler(body, length))?;
        let mut code = Code { max_stack, max_locals, bytecode, handlers, ..Code::default() };
        self.attributes(body, Owner::Code, |attribute, body| {
            let body = body.rest();
            let fits = match attribute {
                Attribute::LineNumberTable => code.line_table.append(body),
                Attribute::LocalVariableTable => code.variable_table.append(body),
                Attribute::LocalVariableTypeTable => code.variable_type_table.append(body),
                _ => {
                    code.stack_map = Some(body);
                    true
                }
            };
            if fits { Ok(()) } else { Err(attribute.wrong_length(body.len())) }
        })?;
        if self.strict {
            require!(code.lines().all(|line| line.start < length), "Invalid pc in LineNumberTable");
            self.check_local_variables(&code)?;
        }
        Ok(code)
    }

    fn handler(&self, body: &mut Reader<'a>, code_length: u16) -> Result<Handler> {
        let start = body.u16()?;
        let end = body.u16()?;
        let handler = body.u16()?;
        let catch_type = body.optional_index()?;
        require!(start < end && end <= code_length, "Illegal exception table range");
        require!(handler < code_length, "Illegal exception table handler");
        require!(
            catch_type.is_none_or(|index| self.is_class(index)),
            "Catch type in exception table has bad constant type"
        );
        Ok(Handler { start, end, handler, catch_type })
    }

    fn check_local_variables(&self, code: &Code<'_>) -> Result<()> {
        let mut declared = HashSet::new();
        for row @ [start, length, name, _, slot] in code.variable_table.rows() {
            let text = self.check_variable(code, row, Attribute::LocalVariableTable)?;
            let is_new = declared.insert([start, length, name, slot]);
            require!(
                is_new || self.version < JAVA_5,
                "Duplicated LocalVariableTable attribute entry '{text}'"
            );
        }
        for row @ [start, length, name, _, slot] in code.variable_type_table.rows() {
            let text = self.check_variable(code, row, Attribute::LocalVariableTypeTable)?;
            let matches = declared.is_empty() || declared.contains(&[start, length, name, slot]);
            require!(matches, "LVTT entry for '{text}' does not match any LVT entry");
        }
        Ok(())
    }

    /// Checks a row of either table of variables, and gives the variable's name.
    fn check_variable(&self, code: &Code<'_>, row: [u16; 5], table: Attribute) -> Result<&str> {
        let [start, length, name, signature, slot] = row;
        let end = usize::from(start) + usize::from(length);
        require!(usize::from(start) < code.bytecode.len(), "Invalid pc {start} in {table:?}");
        require!(end <= code.bytecode.len(), "Invalid length {length} in {table:?}");
        let Some(name) = self.pool.utf8(name) else {
            refuse!("Name index {name} in {table:?} has bad constant type in class file");
        };
        let Some(signature) = self.pool.utf8(signature) else {
            refuse!("Signature index {signature} in {table:?} has bad constant type in class file");
        };
        let mut slots = 1;
        if table == Attribute::LocalVariableTable {
            self.check_field(name, signature)?;
            slots = Kind::of(signature).slots();
        } else {
            self.check_field_name(name)?;
        }
        require!(
            slots <= code.max_locals.saturating_sub(slot),
            "Invalid index {slot} in {table:?}"
        );
        Ok(name)
    }
}
