//! What any class, interface or array type can be asked.

use bytes::Bytes;
use fathom_classfile::Access;
use fathom_protocol::commands::reference_type::*;
use fathom_protocol::{
    ClassStatus, ClassVersion, ConstantPoolData, ErrorCode, FieldInfo, GenericFieldInfo,
    GenericMethodInfo, MethodInfo, ObjectId, ReferenceTypeId, Signatures, TaggedObject, TaggedType,
    Value,
};
use fathom_vm::tool::{Class, ClassState, Field, Method, inspect};

use super::context::{Context, limit, signed};
use super::handlers::Handlers;
use crate::jdwp::ids;
use crate::jdwp::refusal::{Result, require};
use crate::jdwp::strata::source_map;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(signature);
    handlers.add(signature_with_generic);
    handlers.add(class_loader);
    handlers.add(class_object);
    handlers.add(module);
    handlers.add(modifiers);
    handlers.add(status);
    handlers.add(fields);
    handlers.add(fields_with_generic);
    handlers.add(methods);
    handlers.add(methods_with_generic);
    handlers.add(get_values);
    handlers.add(source_file);
    handlers.add(source_debug_extension);
    handlers.add(nested_types);
    handlers.add(interfaces);
    handlers.add(instances);
    handlers.add(class_file_version);
    handlers.add(constant_pool);
}

fn signature(cx: &mut Context, command: Signature) -> Result<String> {
    Ok(cx.class(command.class)?.signature())
}

fn signature_with_generic(cx: &mut Context, command: SignatureWithGeneric) -> Result<Signatures> {
    let class = cx.class(command.class)?;
    Ok(Signatures {
        signature: class.signature(),
        generic_signature: class.generic_signature().unwrap_or_default().into(),
    })
}

fn class_loader(cx: &mut Context, command: ClassLoader) -> Result<ObjectId> {
    Ok(cx.object_id(inspect::loader_object(cx.thread, cx.class(command.class)?.loader())))
}

fn class_object(cx: &mut Context, command: ClassObject) -> Result<ObjectId> {
    Ok(cx.object_id(inspect::mirror(cx.thread, cx.class(command.class)?)?))
}

fn module(cx: &mut Context, command: Module) -> Result<ObjectId> {
    Ok(cx.object_id(inspect::module_of(cx.thread, cx.class(command.class)?)?))
}

fn modifiers(cx: &mut Context, command: Modifiers) -> Result<u32> {
    let class = cx.class(command.class)?;
    Ok((class.modifiers() | (class.access() & Access::SUPER).bits()).into())
}

fn status(cx: &mut Context, command: Status) -> Result<ClassStatus> {
    cx.class(command.class).map(ids::status)
}

fn prepared(cx: &Context, id: ReferenceTypeId) -> Result<&'static Class> {
    let class = cx.class(id)?;
    require(class.state() != ClassState::Loaded, ErrorCode::CLASS_NOT_PREPARED)?;
    Ok(class)
}

fn member_modifiers(access: Access) -> u32 {
    const SYNTHETIC: u32 = 0xF000_0000;
    u32::from(access.bits()) | if access.is_synthetic() { SYNTHETIC } else { 0 }
}

fn fields(cx: &mut Context, command: Fields) -> Result<Vec<FieldInfo>> {
    let plain = |GenericFieldInfo { id, name, signature, modifiers, .. }| FieldInfo {
        id,
        name,
        signature,
        modifiers,
    };
    Ok(fields_with_generic(cx, FieldsWithGeneric { class: command.class })?
        .into_iter()
        .map(plain)
        .collect())
}

fn fields_with_generic(
    cx: &mut Context,
    command: FieldsWithGeneric,
) -> Result<Vec<GenericFieldInfo>> {
    let describe = |field: &Field| GenericFieldInfo {
        id: ids::field_id(field),
        name: field.name().into(),
        signature: field.descriptor().into(),
        generic_signature: field.generic_signature().unwrap_or_default().into(),
        modifiers: member_modifiers(field.access()),
    };
    Ok(prepared(cx, command.class)?.fields().iter().map(describe).collect())
}

fn methods(cx: &mut Context, command: Methods) -> Result<Vec<MethodInfo>> {
    let plain = |GenericMethodInfo { id, name, signature, modifiers, .. }| MethodInfo {
        id,
        name,
        signature,
        modifiers,
    };
    Ok(methods_with_generic(cx, MethodsWithGeneric { class: command.class })?
        .into_iter()
        .map(plain)
        .collect())
}

fn methods_with_generic(
    cx: &mut Context,
    command: MethodsWithGeneric,
) -> Result<Vec<GenericMethodInfo>> {
    let describe = |method: &'static Method| GenericMethodInfo {
        id: ids::method_id(method),
        name: method.name().into(),
        signature: method.descriptor().into(),
        generic_signature: method.generic_signature().unwrap_or_default().into(),
        modifiers: member_modifiers(method.access()),
    };
    Ok(prepared(cx, command.class)?.methods().iter().map(describe).collect())
}

fn get_values(cx: &mut Context, command: GetValues) -> Result<Vec<Value>> {
    cx.field_values(cx.class(command.class)?, None, &command.fields)
}

fn source_file(cx: &mut Context, command: SourceFile) -> Result<String> {
    Ok(cx.class(command.class)?.source_file().ok_or(ErrorCode::ABSENT_INFORMATION)?.into())
}

fn source_debug_extension(cx: &mut Context, command: SourceDebugExtension) -> Result<String> {
    Ok(source_map(cx.class(command.class)?).ok_or(ErrorCode::ABSENT_INFORMATION)?.0.into_owned())
}

/// The loaded member and local classes that lie directly in the class. Anonymous ones are left out.
fn nested_types(cx: &mut Context, command: NestedTypes) -> Result<Vec<TaggedType>> {
    let outer = cx.class(command.class)?;
    let is_nested = |class: &&Class| {
        let rest = class.name().strip_prefix(outer.name()).and_then(|rest| rest.strip_prefix('$'));
        rest.is_some_and(|rest| {
            !rest.contains('$') && !rest.bytes().all(|byte| byte.is_ascii_digit())
        })
    };
    Ok(outer
        .loader()
        .visible_classes()
        .into_iter()
        .filter(is_nested)
        .map(|class| cx.ids.tagged_type(class))
        .collect())
}

fn interfaces(cx: &mut Context, command: Interfaces) -> Result<Vec<ReferenceTypeId>> {
    let class = cx.class(command.class)?;
    let declared = if class.is_array() { &[] } else { class.interfaces() };
    Ok(declared.iter().map(|interface| cx.ids.type_id(interface)).collect())
}

fn instances(cx: &mut Context, command: Instances) -> Result<Vec<TaggedObject>> {
    let class = cx.class(command.class)?;
    let found = inspect::instances(cx.thread, class, limit(command.max)?);
    Ok(found.into_iter().map(|object| cx.tagged(object)).collect())
}

fn class_file_version(cx: &mut Context, command: ClassFileVersion) -> Result<ClassVersion> {
    let file = cx.class(command.class)?.file().ok_or(ErrorCode::ABSENT_INFORMATION)?;
    Ok(ClassVersion { major: file.major_version.into(), minor: file.minor_version.into() })
}

fn constant_pool(cx: &mut Context, command: ConstantPool) -> Result<ConstantPoolData> {
    let pool = &cx.class(command.class)?.file().ok_or(ErrorCode::ABSENT_INFORMATION)?.pool;
    Ok(ConstantPoolData {
        count: signed(pool.len()),
        bytes: Bytes::copy_from_slice(pool.raw_bytes()),
    })
}
