//! The objects of `java.lang.reflect`, and calls through them.
//!
//! Such an object names its member by class and `slot`, which is the member's place in its class.

mod invoke;
mod members;

pub(crate) use invoke::{invoke_constructor, invoke_method};
pub(crate) use members::{
    CONSTRUCTOR, FIELD, METHOD, annotation_bytes, field_object, field_of, is_record,
    method_modifiers, method_object, method_of, parameter_objects, record_component_objects,
};
