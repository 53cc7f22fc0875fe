//! The objects of `java.lang.reflect`: `Method`, `Constructor`, `Field`, `Parameter` and `RecordComponent`.
//!
//! Such an object names its member by class and `slot`, which is the member's index in its class.

use fathom_classfile::{Constant, Kind, RecordComponent, descriptor};

use super::{arrays, strings};
use crate::heap::{Handle, Obj};
use crate::model::known::{KnownClass, KnownField, known_classes};
use crate::model::{Class, Field, Method};
use crate::threads::{Exception, Result, Thread};
use crate::{heap, loading};

known_classes! {
    METHOD = "java/lang/reflect/Method" {
        METHOD_NAME = "name",
        METHOD_RESULT = "returnType",
        METHOD_DEFAULT = "annotationDefault",
    }
    CONSTRUCTOR = "java/lang/reflect/Constructor" {}
    FIELD = "java/lang/reflect/Field" {
        FIELD_CLASS = "clazz",
        FIELD_SLOT = "slot",
        FIELD_NAME = "name",
        FIELD_TYPE = "type",
        FIELD_MODIFIERS = "modifiers",
        FIELD_IS_TRUSTED = "trustedFinal",
        FIELD_SIGNATURE = "signature",
        FIELD_ANNOTATIONS = "annotations",
    }
    PARAMETER = "java/lang/reflect/Parameter" {
        PARAMETER_NAME = "name",
        PARAMETER_MODIFIERS = "modifiers",
        PARAMETER_OWNER = "executable",
        PARAMETER_INDEX = "index",
    }
    COMPONENT = "java/lang/reflect/RecordComponent" {
        COMPONENT_CLASS = "clazz",
        COMPONENT_NAME = "name",
        COMPONENT_TYPE = "type",
        COMPONENT_ACCESSOR = "accessor",
        COMPONENT_SIGNATURE = "signature",
        COMPONENT_ANNOTATIONS = "annotations",
        COMPONENT_TYPE_ANNOTATIONS = "typeAnnotations",
    }
}

/// The fields that `Method` and `Constructor` each declare.
struct Executable {
    class: &'static KnownClass,
    owner: KnownField,
    slot: KnownField,
    parameters: KnownField,
    exceptions: KnownField,
    modifiers: KnownField,
    signature: KnownField,
    annotations: KnownField,
    parameter_annotations: KnownField,
}

static OF_METHOD: Executable = Executable::new(&METHOD);
static OF_CONSTRUCTOR: Executable = Executable::new(&CONSTRUCTOR);

impl Executable {
    const fn new(class: &'static KnownClass) -> Self {
        Self {
            class,
            owner: KnownField::new(class, "clazz"),
            slot: KnownField::new(class, "slot"),
            parameters: KnownField::new(class, "parameterTypes"),
            exceptions: KnownField::new(class, "exceptionTypes"),
            modifiers: KnownField::new(class, "modifiers"),
            signature: KnownField::new(class, "signature"),
            annotations: KnownField::new(class, "annotations"),
            parameter_annotations: KnownField::new(class, "parameterAnnotations"),
        }
    }

    fn of(object: Obj) -> Option<&'static Self> {
        [&OF_METHOD, &OF_CONSTRUCTOR].into_iter().find(|fields| fields.class.is(object.class()))
    }
}

/// A new object whose fields are being filled in.
#[derive(Clone, Copy)]
struct Blank(Handle);

impl Blank {
    fn new(thread: &mut Thread, class: &KnownClass) -> Result<Self> {
        let class = class.initialised(thread)?;
        heap::new_instance(thread, class).map(Self)
    }

    fn int(self, thread: &Thread, field: &KnownField, value: i32) {
        self.0.get(thread).set(field, value);
    }

    fn object(self, thread: &Thread, field: &KnownField, value: impl Into<Option<Handle>>) {
        self.0.get(thread).set_ref(field, value.into().map(|value| value.get(thread)));
    }

    fn class(self, thread: &Thread, field: &KnownField, class: &Class) {
        self.0.get(thread).set_ref(field, Some(class.mirror(thread)));
    }

    /// The JDK compares names by identity, so they are interned.
    fn text(self, thread: &mut Thread, field: &KnownField, text: Option<&str>) -> Result<()> {
        let string = text.map(|text| strings::new_interned(thread, text)).transpose()?;
        self.object(thread, field, string);
        Ok(())
    }

    fn bytes(self, thread: &mut Thread, field: &KnownField, bytes: Option<&[u8]>) -> Result<()> {
        let array = annotation_bytes(thread, bytes)?;
        self.object(thread, field, array);
        Ok(())
    }
}

/// An annotation attribute as the JDK wants it: a `byte[]`, or null if there is none.
pub fn annotation_bytes(thread: &mut Thread, attribute: Option<&[u8]>) -> Result<Option<Handle>> {
    attribute.map(|bytes| arrays::of_bytes(thread, Kind::Byte, bytes)).transpose()
}

/// The flags without the bits that mean nothing on a method.
pub fn method_modifiers(method: &Method) -> i32 {
    (method.access().bits() & 0x1DFF).into()
}

/// The flags without the bits that mean nothing on a field.
fn field_modifiers(field: &Field) -> i32 {
    (field.access().bits() & 0x50DF).into()
}

pub fn is_record(class: &Class) -> bool {
    class.access().is_final()
        && class.superclass().is_some_and(|parent| parent.is_boot_class("java/lang/Record"))
        && class.file().is_some_and(|file| file.record_components.is_some())
}

fn type_in(thread: &mut Thread, owner: &Class, text: &str) -> Result<&'static Class> {
    loading::class_of_descriptor(thread, owner.loader(), text)
}

/// A new `Method`, or a new `Constructor`.
pub fn method_object(thread: &mut Thread, method: &'static Method) -> Result<Handle> {
    let owner = method.class();
    let body = method.body();
    let info = body.info();
    let fields = if method.is_constructor() { &OF_CONSTRUCTOR } else { &OF_METHOD };
    let blank = Blank::new(thread, fields.class)?;
    thread.scope(|thread| {
        blank.class(thread, &fields.owner, owner);
        blank.int(thread, &fields.slot, method.index() as i32);
        blank.int(thread, &fields.modifiers, method_modifiers(method));

        let parameters = descriptor::parameters(method.descriptor());
        let parameters =
            parameters.map(|text| type_in(thread, owner, text)).collect::<Result<Vec<_>>>()?;
        let parameters = arrays::of_classes(thread, &parameters)?;
        blank.object(thread, &fields.parameters, parameters);

        let exceptions = info.exceptions.iter().map(|&index| body.pool().class(thread, index));
        let exceptions = exceptions.collect::<Result<Vec<_>>>()?;
        let exceptions = arrays::of_classes(thread, &exceptions)?;
        blank.object(thread, &fields.exceptions, exceptions);

        blank.text(thread, &fields.signature, method.generic_signature())?;
        blank.bytes(thread, &fields.annotations, info.annotations)?;
        blank.bytes(thread, &fields.parameter_annotations, info.parameter_annotations)?;
        if !method.is_constructor() {
            let result = type_in(thread, owner, descriptor::result(method.descriptor()))?;
            blank.class(thread, &METHOD_RESULT, result);
            blank.text(thread, &METHOD_NAME, Some(method.name()))?;
            blank.bytes(thread, &METHOD_DEFAULT, info.annotation_default)?;
        }
        Ok(blank.0)
    })
}

/// A new `Field`.
pub fn field_object(thread: &mut Thread, field: &'static Field) -> Result<Handle> {
    let blank = Blank::new(thread, &FIELD)?;
    thread.scope(|thread| {
        let field_type = type_in(thread, field.class(), field.descriptor())?;
        blank.class(thread, &FIELD_TYPE, field_type);
        blank.class(thread, &FIELD_CLASS, field.class());
        blank.int(thread, &FIELD_SLOT, field.index() as i32);
        blank.int(thread, &FIELD_MODIFIERS, field_modifiers(field));
        blank.0.get(thread).set(&FIELD_IS_TRUSTED, u8::from(field.is_trusted_final()));
        blank.text(thread, &FIELD_NAME, Some(field.name()))?;
        blank.text(thread, &FIELD_SIGNATURE, field.generic_signature())?;
        blank.bytes(
            thread,
            &FIELD_ANNOTATIONS,
            field.info().and_then(|(info, _)| info.annotations),
        )?;
        Ok(blank.0)
    })
}

/// What a `Method` or a `Constructor` stands for. Any other object gives `None`.
pub fn method_of(object: Obj) -> Option<&'static Method> {
    let fields = Executable::of(object)?;
    let owner = object.get_ref(&fields.owner)?.as_class()?;
    owner.method_at(object.get::<i32>(&fields.slot) as usize)
}

/// The `Class[]` of a `Method` or a `Constructor`.
pub(crate) fn parameter_types(object: Obj<'_>) -> Option<Obj<'_>> {
    object.get_ref(&Executable::of(object)?.parameters)
}

/// What a `Field` stands for. Any other object gives `None`.
pub fn field_of(object: Obj) -> Option<&'static Field> {
    let owner = FIELD.is(object.class()).then(|| object.get_ref(&FIELD_CLASS))??.as_class()?;
    owner.field_at(object.get::<i32>(&FIELD_SLOT) as usize)
}

/// The `Parameter[]` of a `Method` or a `Constructor`, if its class file names them.
pub fn parameter_objects(thread: &mut Thread, executable: Handle) -> Result<Option<Handle>> {
    let Some(body) = method_of(executable.get(thread)).map(Method::body) else { return Ok(None) };
    let Some(parameters) = &body.info().parameters else { return Ok(None) };
    let array = arrays::collect(
        thread,
        &PARAMETER,
        parameters.iter().enumerate(),
        |thread, (position, parameter)| {
            let name = match parameter.name.map(|index| body.file().pool.get(index)) {
                None => None,
                Some(Some(Constant::Utf8(name))) => Some(name.as_str()),
                Some(Some(_)) => {
                    return Err(thread
                        .throw(Exception::IllegalArgument, "Wrong type at constant pool index"));
                }
                Some(None) => {
                    return Err(thread
                        .throw(Exception::IllegalArgument, "Constant pool index out of bounds"));
                }
            };
            let blank = Blank::new(thread, &PARAMETER)?;
            blank.text(thread, &PARAMETER_NAME, name)?;
            blank.int(thread, &PARAMETER_MODIFIERS, parameter.access.bits().into());
            blank.object(thread, &PARAMETER_OWNER, executable);
            blank.int(thread, &PARAMETER_INDEX, position as i32);
            Ok(blank.0)
        },
    );
    array.map(Some)
}

/// The `RecordComponent[]` of a class, if it has the `Record` attribute.
pub fn record_component_objects(
    thread: &mut Thread,
    class: &'static Class,
) -> Result<Option<Handle>> {
    let Some(file) = class.file() else { return Ok(None) };
    let make = |thread: &mut Thread, component: &RecordComponent| {
        let text = |index| file.pool.utf8(index).unwrap_or_default();
        let name = text(component.name);
        let type_text = text(component.descriptor);
        let blank = Blank::new(thread, &COMPONENT)?;
        let component_type = type_in(thread, class, type_text)?;
        blank.class(thread, &COMPONENT_TYPE, component_type);
        blank.class(thread, &COMPONENT_CLASS, class);
        if let Some(accessor) = class.declared_method(name, &format!("(){type_text}")) {
            let accessor = method_object(thread, accessor)?;
            blank.object(thread, &COMPONENT_ACCESSOR, accessor);
        }
        blank.text(thread, &COMPONENT_NAME, Some(name))?;
        blank.text(thread, &COMPONENT_SIGNATURE, component.signature.map(text))?;
        blank.bytes(thread, &COMPONENT_ANNOTATIONS, component.annotations)?;
        blank.bytes(thread, &COMPONENT_TYPE_ANNOTATIONS, component.type_annotations)?;
        Ok(blank.0)
    };
    let components = file.record_components.as_ref();
    components.map(|components| arrays::collect(thread, &COMPONENT, components, make)).transpose()
}
