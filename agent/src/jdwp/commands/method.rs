//! A method's code and its debugging tables.

use bytes::Bytes;
use fathom_classfile::LocalVariable;
use fathom_protocol::commands::method::*;
use fathom_protocol::{
    ErrorCode, GenericVariable, GenericVariables, LineEntry, Lines, MethodId, ReferenceTypeId,
    Variable, Variables,
};
use fathom_vm::tool::Body;

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::{Result, require};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(line_table);
    handlers.add(variable_table);
    handlers.add(variable_table_with_generic);
    handlers.add(bytecodes);
    handlers.add(is_obsolete);
}

fn body(cx: &Context, class: ReferenceTypeId, method: MethodId) -> Result<&'static Body> {
    Ok(cx.ids.method(cx.thread, cx.class(class)?, method)?.body())
}

fn line_table(cx: &mut Context, command: LineTable) -> Result<Lines> {
    let Some(code) = body(cx, command.class, command.method)?.code() else {
        return Ok(Lines { start: -1, end: -1, entries: Vec::new() });
    };
    let entries =
        code.lines().map(|entry| LineEntry { index: entry.start.into(), line: entry.line.into() });
    Ok(Lines { start: 0, end: code.bytecode.len() as i64 - 1, entries: entries.collect() })
}

fn variable_table(cx: &mut Context, command: VariableTable) -> Result<Variables> {
    let VariableTable { class, method } = command;
    let table = variable_table_with_generic(cx, VariableTableWithGeneric { class, method })?;
    let plain = |GenericVariable { start, name, signature, length, slot, .. }| Variable {
        start,
        name,
        signature,
        length,
        slot,
    };
    Ok(Variables {
        argument_slots: table.argument_slots,
        variables: table.variables.into_iter().map(plain).collect(),
    })
}

fn variable_table_with_generic(
    cx: &mut Context,
    command: VariableTableWithGeneric,
) -> Result<GenericVariables> {
    let body = body(cx, command.class, command.method)?;
    require(!body.method().is_native(), ErrorCode::NATIVE_METHOD)?;
    // A method without variables has no table even when compiled with -g, so the whole class decides.
    let file = body.file();
    let has_tables = file
        .methods
        .iter()
        .filter_map(|method| method.code.as_ref())
        .any(|code| code.has_local_variables());
    require(has_tables, ErrorCode::ABSENT_INFORMATION)?;
    let text = |index| file.pool.utf8(index).unwrap_or_default().to_owned();
    let describe = |variable: LocalVariable| GenericVariable {
        start: variable.start.into(),
        name: text(variable.name),
        signature: text(variable.descriptor),
        generic_signature: variable.signature.map(text).unwrap_or_default(),
        length: variable.length.into(),
        slot: variable.slot.into(),
    };
    let variables =
        body.code().into_iter().flat_map(|code| code.local_variables()).map(describe).collect();
    Ok(GenericVariables { argument_slots: body.method().argument_slots().into(), variables })
}

fn bytecodes(cx: &mut Context, command: Bytecodes) -> Result<Bytes> {
    let code = body(cx, command.class, command.method)?.code();
    Ok(code.map_or_else(Bytes::new, |code| Bytes::copy_from_slice(code.bytecode)))
}

/// An id always names a method's current body. The frames of an earlier body have the null id.
fn is_obsolete(cx: &mut Context, command: IsObsolete) -> Result<bool> {
    let class = cx.class(command.class)?;
    if command.method.is_null() {
        Ok(true)
    } else {
        cx.ids.method(cx.thread, class, command.method).map(|_| false)
    }
}
