//! Reading and writing fields. The field itself says whether it is static, so one function serves both.

use fathom_classfile::Kind;

use super::arguments::wrong_type;
use super::ids::FieldId;
use super::types::Scalar;
use super::types::kind_of_letter;
use super::{Ref, entry_points};
use crate::heap::{Handle, Obj, Value};
use crate::instrument::raise;
use crate::model::Field;
use crate::threads::{Env, Exception, Result, Thread};

/// The field, and unless that is static the instance that has it.
fn locate(
    thread: &mut Thread,
    object: Ref,
    field: FieldId,
) -> Result<(&'static Field, Option<Handle>)> {
    let field = field.member(thread)?;
    if field.is_static() {
        return Ok((field, None));
    }
    let instance = object.object(thread)?;
    let class = instance.class(thread);
    if !class.is_subtype_of(field.class()) {
        return Err(wrong_type(thread, class, &format!("an object with the field {field:?}")));
    }
    Ok((field, Some(instance)))
}

fn holder<'t>(thread: &'t Thread, field: &Field, instance: Option<Handle>) -> Obj<'t> {
    instance.map_or_else(|| field.class().mirror(thread), |instance| instance.get(thread))
}

entry_points! {
    fn set_object(thread: &mut Thread, object: Ref, field: FieldId, value: Ref) -> Result<()> {
        store(thread, object, field, value.nullable(thread).into())
    }

    fn set_primitive(thread: &mut Thread, object: Ref, field: FieldId, letter: u8, bits: u64) -> Result<()> {
        store(thread, object, field, Value::primitive(kind_of_letter(letter), bits))
    }

    fn get(thread: &mut Thread, object: Ref, field: FieldId) -> Result<Value> {
        let (field, instance) = locate(thread, object, field)?;
        if field.is_watched() {
            raise::field_access(thread, field, instance);
        }
        Ok(Value::of_field(thread, holder(thread, field, instance), field))
    }
}

pub extern "C" fn set<T: Scalar>(env: Env, object: Ref, field: FieldId, value: T) {
    set_primitive(env, object, field, T::KIND.letter() as u8, value.bits());
}

fn store(thread: &mut Thread, object: Ref, field: FieldId, value: Value) -> Result<()> {
    let (field, instance) = locate(thread, object, field)?;
    let value = match (field.kind(), value.kind()) {
        (wanted, given) if wanted == given => value,
        (Kind::Reference, given) | (_, given @ Kind::Reference) => {
            let message = format!(
                "native code stored a value of type {} in the field {field:?}",
                given.java_name()
            );
            return Err(thread.throw(Exception::IllegalArgument, message));
        }
        // Libraries get away with the setter of another primitive type on HotSpot.
        (wanted, _) => Value::primitive(wanted, value.to_bits(thread)),
    };
    if field.is_watched() {
        raise::field_write(thread, field, instance, value);
    }
    crate::compiled::invalidate_for_write(thread, field);
    value.store_in_field(thread, holder(thread, field, instance), field);
    Ok(())
}
