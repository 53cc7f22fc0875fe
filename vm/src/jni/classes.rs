//! Finding and defining classes, and looking up their members.

use super::ids::{FieldId, MethodId};
use super::{Items, Ref, Text, entry_points};
use crate::heap::Handle;
use crate::loading;
use crate::loading::Origin;
use crate::model::known::{KnownField, known_classes};
use crate::model::{Class, Field, Loader, Method, Staticness, known, lookup};
use crate::runtime::reflection;
use crate::threads::{Exception, Result, Thread};

known_classes! {
    NATIVE_LIBRARIES = "jdk/internal/loader/NativeLibraries" {
        LIBRARY_OWNER = "getFromClass" "()Ljava/lang/Class;",
    }
}

static SYSTEM_LOADER: KnownField = KnownField::new(&known::LOADER, "scl");

/// The loader of the calling native method. `JNI_OnLoad` gets that of the class which loads its library.
fn context_loader(thread: &mut Thread) -> Result<&'static Loader> {
    let mut caller =
        thread.frames().find_map(|frame| frame.body()).map(|body| body.method().class());
    if caller.is_some_and(|class| NATIVE_LIBRARIES.is(class)) {
        caller = LIBRARY_OWNER
            .call(thread, &[])?
            .object()
            .and_then(|owner| owner.get(thread).as_class());
    }
    match caller {
        Some(class) => Ok(class.loader()),
        None => {
            Ok(Loader::of(known::LOADER.loaded(thread)?.mirror(thread).get_ref(&SYSTEM_LOADER)))
        }
    }
}

fn initialised(thread: &mut Thread, class: Ref) -> Result<&'static Class> {
    let class = class.class(thread)?;
    loading::initialise(thread, class).map(|()| class)
}

fn method_id(
    thread: &mut Thread,
    class: Ref,
    name: Text,
    descriptor: Text,
    wanted: Staticness,
) -> Result<&'static Method> {
    let class = initialised(thread, class)?;
    let name = name.nullable().unwrap_or("<init>".into());
    let descriptor = descriptor.read(thread)?;
    if let Some(method) = lookup::find_method(class, &name, &descriptor)
        .filter(|found| Staticness::of(found.access()) == wanted)
    {
        return Ok(method);
    }
    // The descriptor is worth showing only if the name alone does not explain the failure.
    if !class.superclass_chain().flat_map(Class::methods).any(|method| method.name() == name) {
        return Err(thread.throw(Exception::NoSuchMethod, name));
    }
    let modifier = if wanted == Staticness::Static { "static " } else { "" };
    Err(thread.throw(
        Exception::NoSuchMethod,
        format_args!("{modifier}{}.{name}{descriptor}", class.signature()),
    ))
}

entry_points! {
    fn find_class(thread: &mut Thread, name: Text) -> Result<&'static Class> {
        let Some(name) = name.nullable() else {
            return Err(thread.throw(Exception::NoClassDefFound, "No class name given"));
        };
        // Libraries rely on HotSpot's taking a descriptor in place of a name.
        let name = name.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(&name);
        let loader = context_loader(thread)?;
        let class = loading::load(thread, loader, name)?;
        loading::initialise(thread, class).map(|()| class)
    }

    fn define_class(
        thread: &mut Thread,
        name: Text,
        loader: Ref,
        bytes: Items<u8>,
    ) -> Result<&'static Class> {
        let bytes = bytes.as_slice().to_vec().into();
        let name = name.nullable();
        let origin =
            Origin { name: name.as_deref(), ..Origin::new(Loader::of(loader.peek(thread))) };
        loading::define(thread, bytes, origin)
    }

    fn get_superclass(thread: &mut Thread, class: Ref) -> Result<Option<&'static Class>> {
        let class = class.class(thread)?;
        Ok(class.superclass().filter(|_| !class.is_interface()))
    }

    fn is_assignable_from(thread: &mut Thread, from: Ref, to: Ref) -> Result<bool> {
        Ok(from.class(thread)?.is_subtype_of(to.class(thread)?))
    }

    fn get_module(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let class = class.class(thread)?;
        Ok(thread.handle_of(class.mirror(thread).get_ref(&known::CLASS_MODULE)))
    }

    fn get_method_id(
        thread: &mut Thread,
        class: Ref,
        name: Text,
        descriptor: Text,
    ) -> Result<&'static Method> {
        method_id(thread, class, name, descriptor, Staticness::Instance)
    }

    fn get_static_method_id(
        thread: &mut Thread,
        class: Ref,
        name: Text,
        descriptor: Text,
    ) -> Result<&'static Method> {
        method_id(thread, class, name, descriptor, Staticness::Static)
    }

    fn get_field_id(
        thread: &mut Thread,
        class: Ref,
        name: Text,
        descriptor: Text,
    ) -> Result<&'static Field> {
        let class = initialised(thread, class)?;
        let name = name.read(thread)?;
        let descriptor = descriptor.read(thread)?;
        let mut declared =
            class.superclass_chain().filter_map(|class| class.declared_field(&name, &descriptor));
        declared.find(|field| !field.is_static()).ok_or_else(|| {
            thread.throw(
                Exception::NoSuchField,
                format_args!("{}.{name} {descriptor}", class.java_name()),
            )
        })
    }

    fn get_static_field_id(
        thread: &mut Thread,
        class: Ref,
        name: Text,
        descriptor: Text,
    ) -> Result<&'static Field> {
        let class = initialised(thread, class)?;
        let name = name.read(thread)?;
        let descriptor = descriptor.read(thread)?;
        let field =
            lookup::find_field(class, &name, &descriptor).filter(|field| field.is_static());
        field.ok_or_else(|| thread.throw(Exception::NoSuchField, name))
    }

    fn from_reflected_method(thread: &mut Thread, reflected: Ref) -> Result<Option<&'static Method>> {
        let method = reflection::method_of(reflected.object(thread)?.get(thread));
        method
            .map(|method| loading::initialise(thread, method.class()).map(|()| method))
            .transpose()
    }

    fn from_reflected_field(thread: &mut Thread, reflected: Ref) -> Result<Option<&'static Field>> {
        let field = reflection::field_of(reflected.object(thread)?.get(thread));
        field.map(|field| loading::initialise(thread, field.class()).map(|()| field)).transpose()
    }

    fn to_reflected_method(
        thread: &mut Thread,
        _: Ref,
        method: MethodId,
        _: u8,
    ) -> Result<Option<Handle>> {
        method.nullable(thread)?.map(|method| reflection::method_object(thread, method)).transpose()
    }

    fn to_reflected_field(
        thread: &mut Thread,
        _: Ref,
        field: FieldId,
        _: u8,
    ) -> Result<Option<Handle>> {
        field.nullable(thread)?.map(|field| reflection::field_object(thread, field)).transpose()
    }
}
