//! A class's fields, methods and constructors, as reflection lists and calls them.

use crate::heap::Handle;
use crate::jdk::reflective_calls;
use crate::jni::{Ref, exported};
use crate::loading;
use crate::model::known::KnownClass;
use crate::model::{Class, Method};
use crate::runtime::{arrays, reflection};
use crate::threads::{Result, Thread};

fn linked(thread: &mut Thread, class: Ref) -> Result<&'static Class> {
    let class = class.class(thread)?;
    loading::link(thread, class).map(|()| class)
}

fn declared_methods(
    thread: &mut Thread,
    class: Ref,
    only_public: u8,
    reflected: &KnownClass,
    is_wanted: fn(&Method) -> bool,
) -> Result<Handle> {
    let methods = linked(thread, class)?.methods().iter().filter(|method| is_wanted(method));
    let methods: Vec<_> =
        methods.filter(|method| only_public == 0 || method.access().is_public()).collect();
    arrays::collect(thread, reflected, methods, reflection::method_object)
}

exported! {
    fn JVM_GetClassDeclaredFields(
        thread: &mut Thread,
        class: Ref,
        only_public: u8,
    ) -> Result<Handle> {
        let fields = linked(thread, class)?.fields().iter();
        let fields: Vec<_> =
            fields.filter(|field| only_public == 0 || field.access().is_public()).collect();
        arrays::collect(thread, &reflection::FIELD, fields, reflection::field_object)
    }

    fn JVM_GetClassDeclaredMethods(
        thread: &mut Thread,
        class: Ref,
        only_public: u8,
    ) -> Result<Handle> {
        let is_ordinary = |method: &Method| !method.name().starts_with('<');
        declared_methods(thread, class, only_public, &reflection::METHOD, is_ordinary)
    }

    fn JVM_GetClassDeclaredConstructors(
        thread: &mut Thread,
        class: Ref,
        only_public: u8,
    ) -> Result<Handle> {
        declared_methods(
            thread,
            class,
            only_public,
            &reflection::CONSTRUCTOR,
            Method::is_constructor,
        )
    }

    fn JVM_GetRecordComponents(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let class = class.class(thread)?;
        reflection::record_component_objects(thread, class)
    }

    fn JVM_GetMethodParameters(thread: &mut Thread, executable: Ref) -> Result<Option<Handle>> {
        let executable = executable.object(thread)?;
        reflection::parameter_objects(thread, executable)
    }

    fn JVM_GetMethodTypeAnnotations(
        thread: &mut Thread,
        executable: Ref,
    ) -> Result<Option<Handle>> {
        let method = executable.peek(thread).and_then(reflection::method_of);
        reflection::annotation_bytes(
            thread,
            method.and_then(|method| method.body().info().type_annotations),
        )
    }

    fn JVM_GetFieldTypeAnnotations(thread: &mut Thread, field: Ref) -> Result<Option<Handle>> {
        let field = field.peek(thread).and_then(reflection::field_of);
        reflection::annotation_bytes(
            thread,
            field.and_then(|field| field.info()?.0.type_annotations),
        )
    }

    fn JVM_InvokeMethod(
        thread: &mut Thread,
        method: Ref,
        receiver: Ref,
        arguments: Ref,
    ) -> Result<Option<Handle>> {
        let method = method.object(thread)?;
        let receiver = receiver.nullable(thread);
        let arguments = arguments.nullable(thread);
        reflective_calls::invoke_method(thread, method, receiver, arguments)
    }

    fn JVM_NewInstanceFromConstructor(
        thread: &mut Thread,
        constructor: Ref,
        arguments: Ref,
    ) -> Result<Handle> {
        let constructor = constructor.object(thread)?;
        let arguments = arguments.nullable(thread);
        reflective_calls::invoke_constructor(thread, constructor, arguments)
    }
}
