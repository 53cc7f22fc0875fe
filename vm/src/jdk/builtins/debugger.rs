//! What the debugger's interpreter of lambdas asks of a replay, whose forks cannot load the program's classes.

use super::{class, object};
use crate::heap::Value;
use crate::interpreter::{Arguments, Builtin};
use crate::loading;
use crate::model::{Field, Method, known};
use crate::runtime::{arrays, reflection, strings};
use crate::threads::{Result, Thread};

enum Member {
    Field(&'static Field),
    Method(&'static Method),
}

pub fn find(name: &str) -> Option<Builtin> {
    (name == "membersCalled").then_some(members_called)
}

/// Reflects only the members of one name, so the types of the others need not be loaded.
fn members_called(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let class = class(thread, arguments)?;
    let name = object(thread, arguments)?;
    let name = strings::to_rust(name.get(thread));
    loading::link(thread, class)?;
    let fields = class.fields().iter().filter(|field| field.name() == name);
    let methods = class.methods().iter().filter(|method| method.name() == name);
    let members: Vec<_> = fields.map(Member::Field).chain(methods.map(Member::Method)).collect();
    let reflected =
        arrays::collect(thread, &known::OBJECT, members, |thread, member| match member {
            Member::Field(field) => reflection::field_object(thread, field),
            Member::Method(method) => reflection::method_object(thread, method),
        });
    Ok(reflected?.into())
}
