//! Walks lists of attributes, and reads those of the class itself (JVMS 4.7).
//!
//! An attribute that is unknown, out of place or newer than the class's version is skipped.

use super::flags;
use super::parser::Parser;
use super::versions::{JAVA_5, JAVA_6, JAVA_7, JAVA_11, JAVA_16, JAVA_17};
use crate::error::{FormatError, Result, refuse, require};
use crate::reader::Reader;
use crate::{BootstrapMethod, ClassFile, Constant, EnclosingMethod, InnerClass, RecordComponent};

/// The attributes that the VM reads, under their names in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Attribute {
    AnnotationDefault,
    BootstrapMethods,
    Code,
    ConstantValue,
    Deprecated,
    EnclosingMethod,
    Exceptions,
    InnerClasses,
    LineNumberTable,
    LocalVariableTable,
    LocalVariableTypeTable,
    MethodParameters,
    NestHost,
    NestMembers,
    PermittedSubclasses,
    Record,
    RuntimeVisibleAnnotations,
    RuntimeVisibleParameterAnnotations,
    RuntimeVisibleTypeAnnotations,
    Signature,
    SourceDebugExtension,
    SourceFile,
    StackMapTable,
    Synthetic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Class,
    Field { is_static: bool },
    Method,
    Code,
    RecordComponent,
}

impl Attribute {
    /// The attribute that `name` means on `owner`, and the version that brought it.
    #[inline]
    fn named(name: &str, owner: Owner) -> Option<(Attribute, u16)> {
        Some(match (owner, name) {
            (Owner::Code, "LineNumberTable") => (Self::LineNumberTable, 0),
            (Owner::Code, "LocalVariableTable") => (Self::LocalVariableTable, 0),
            (Owner::Code, "LocalVariableTypeTable") => (Self::LocalVariableTypeTable, JAVA_5),
            (Owner::Code, "StackMapTable") => (Self::StackMapTable, JAVA_6),
            (Owner::Code, _) => return None,
            (Owner::Method, "Code") => (Self::Code, 0),
            (Owner::Method, "Exceptions") => (Self::Exceptions, 0),
            (Owner::Method, "MethodParameters") => (Self::MethodParameters, 0),
            (Owner::Method, "AnnotationDefault") => (Self::AnnotationDefault, JAVA_5),
            (Owner::Method, "RuntimeVisibleParameterAnnotations") => {
                (Self::RuntimeVisibleParameterAnnotations, JAVA_5)
            }
            (Owner::Field { is_static: true }, "ConstantValue") => (Self::ConstantValue, 0),
            (Owner::Class, "SourceFile") => (Self::SourceFile, 0),
            (Owner::Class, "SourceDebugExtension") => (Self::SourceDebugExtension, 0),
            (Owner::Class, "InnerClasses") => (Self::InnerClasses, 0),
            (Owner::Class, "EnclosingMethod") => (Self::EnclosingMethod, JAVA_5),
            (Owner::Class, "BootstrapMethods") => (Self::BootstrapMethods, JAVA_7),
            (Owner::Class, "NestHost") => (Self::NestHost, JAVA_11),
            (Owner::Class, "NestMembers") => (Self::NestMembers, JAVA_11),
            (Owner::Class, "Record") => (Self::Record, JAVA_16),
            (Owner::Class, "PermittedSubclasses") => (Self::PermittedSubclasses, JAVA_17),
            (_, "Signature") => (Self::Signature, JAVA_5),
            (_, "RuntimeVisibleAnnotations") => (Self::RuntimeVisibleAnnotations, JAVA_5),
            (_, "RuntimeVisibleTypeAnnotations") => (Self::RuntimeVisibleTypeAnnotations, JAVA_5),
            (Owner::RecordComponent, _) => return None,
            (_, "Deprecated") => (Self::Deprecated, 0),
            (_, "Synthetic") => (Self::Synthetic, 0),
            _ => return None,
        })
    }

    fn may_repeat(self) -> bool {
        matches!(
            self,
            Self::LineNumberTable
                | Self::LocalVariableTable
                | Self::LocalVariableTypeTable
                | Self::Deprecated
                | Self::Synthetic
        )
    }

    #[cold]
    pub(super) fn wrong_length(self, length: usize) -> FormatError {
        let text = match self {
            Self::Code => "Code segment has wrong length".to_owned(),
            Self::ConstantValue => format!("Invalid ConstantValue field attribute length {length}"),
            Self::Exceptions | Self::LineNumberTable => {
                format!("{self:?} attribute has wrong length")
            }
            Self::LocalVariableTable | Self::LocalVariableTypeTable => {
                format!("{self:?} has wrong length")
            }
            _ => format!("Wrong {self:?} attribute length {length}"),
        };
        FormatError::around_class(text + " in class file ", String::new())
    }
}

impl<'a> Parser<'_, 'a> {
    /// Passes the body of each recognised attribute to `read`, which must consume all of it.
    #[inline]
    pub(super) fn attributes(
        &self,
        reader: &mut Reader<'a>,
        owner: Owner,
        mut read: impl FnMut(Attribute, &mut Reader<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut seen = 0u32;
        for _ in 0..reader.u16()? {
            let name = self.text(reader.u16()?, "attribute name")?;
            let length = reader.u32()? as usize;
            let mut body = Reader(reader.bytes(length)?);
            let attribute = match Attribute::named(name, owner) {
                Some((attribute, since)) if self.version >= since => attribute,
                _ => continue,
            };
            let bit = 1 << attribute as u32;
            require!(seen & bit == 0 || attribute.may_repeat(), "Multiple '{name}' attributes");
            seen |= bit;
            read(attribute, &mut body)?;
            if !body.0.is_empty() {
                return Err(attribute.wrong_length(length));
            }
        }
        Ok(())
    }

    pub(super) fn class_attributes(
        &self,
        reader: &mut Reader<'a>,
        class: &mut ClassFile<'a>,
    ) -> Result<()> {
        self.attributes(reader, Owner::Class, |attribute, body| {
            self.class_attribute(attribute, body, class)
        })?;
        require!(
            class.nest_host.is_none() || class.nest_members.is_empty(),
            "Conflicting NestHost and NestMembers attributes"
        );
        if self.strict {
            self.check_bootstrap_indexes(class.bootstrap_methods.len())?;
        }
        Ok(())
    }

    fn class_attribute(
        &self,
        attribute: Attribute,
        body: &mut Reader<'a>,
        class: &mut ClassFile<'a>,
    ) -> Result<()> {
        const BAD_TYPE: &str = " has bad constant type";
        match attribute {
            Attribute::SourceFile => {
                let index = body.u16()?;
                require!(
                    self.is_utf8(index),
                    "Invalid SourceFile attribute at constant pool index {index}"
                );
                class.source_file = Some(index);
            }
            Attribute::SourceDebugExtension => class.source_debug_extension = Some(body.rest()),
            Attribute::Signature => class.signature = Some(self.signature(body)?),
            Attribute::InnerClasses => {
                class.inner_classes = body.list(|body| self.inner_class(body))?;
                let duplicate = self.first_duplicate(class.inner_classes.iter());
                require!(
                    duplicate.is_none() || self.version < JAVA_5,
                    "Duplicate entry in InnerClasses attribute"
                );
            }
            Attribute::EnclosingMethod => {
                class.enclosing_method = Some(self.enclosing_method(body)?)
            }
            Attribute::NestHost => {
                let index = body.u16()?;
                require!(self.is_class(index), "Nest-host class_info_index {index}{BAD_TYPE}");
                class.nest_host = Some(index);
            }
            Attribute::NestMembers => {
                class.nest_members = self.classes(body, "Nest member class_info_index", BAD_TYPE)?
            }
            Attribute::PermittedSubclasses => {
                if self.access.is_final() {
                    refuse!("PermittedSubclasses attribute in final class");
                }
                class.permitted_subclasses =
                    Some(self.classes(body, "Permitted subclass class_info_index", BAD_TYPE)?);
            }
            Attribute::Record => {
                class.record_components = Some(body.list(|body| self.record_component(body))?)
            }
            Attribute::BootstrapMethods => {
                class.bootstrap_methods = body.list(|body| self.bootstrap_method(body))?
            }
            Attribute::RuntimeVisibleAnnotations => class.annotations = Some(body.rest()),
            Attribute::RuntimeVisibleTypeAnnotations => class.type_annotations = Some(body.rest()),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn signature(&self, body: &mut Reader<'a>) -> Result<u16> {
        let index = body.u16()?;
        require!(self.is_utf8(index), "Invalid constant pool index {index} in Signature attribute");
        Ok(index)
    }

    /// A list of classes. A bad index is reported between `head` and `tail`.
    pub(super) fn classes(
        &self,
        body: &mut Reader<'a>,
        head: &str,
        tail: &str,
    ) -> Result<Vec<u16>> {
        body.list(|body| {
            let index = body.u16()?;
            require!(self.is_class(index), "{head} {index}{tail}");
            Ok(index)
        })
    }

    fn inner_class(&self, body: &mut Reader<'a>) -> Result<InnerClass> {
        let inner = body.u16()?;
        let outer = body.optional_index()?;
        let name = body.optional_index()?;
        require!(self.is_class(inner), "inner_class_info_index {inner} has bad constant type");
        if let Some(outer) = outer {
            require!(self.is_class(outer), "outer_class_info_index {outer} has bad constant type");
            require!(inner != outer, "Class is both outer and inner class");
        }
        if let Some(name) = name {
            require!(self.is_utf8(name), "inner_name_index {name} has bad constant type");
        }
        let access = flags::of_inner_class(body.u16()?, self.version);
        self.check_class_flags(access)?;
        Ok(InnerClass { inner, outer, name, access })
    }

    fn enclosing_method(&self, body: &mut Reader<'a>) -> Result<EnclosingMethod> {
        let class = body.u16()?;
        let method = body.optional_index()?;
        require!(
            self.is_class(class),
            "Invalid or out-of-bounds class index in EnclosingMethod attribute"
        );
        require!(
            method.is_none_or(|index| self.pool.name_and_type(index).is_some()),
            "Invalid or out-of-bounds method index in EnclosingMethod attribute"
        );
        Ok(EnclosingMethod { class, method })
    }

    fn record_component(&self, body: &mut Reader<'a>) -> Result<RecordComponent<'a>> {
        let name = body.u16()?;
        let descriptor = body.u16()?;
        self.check_field(
            self.text(name, "name in Record attribute")?,
            self.text(descriptor, "descriptor in Record attribute")?,
        )?;
        let mut component = RecordComponent { name, descriptor, ..RecordComponent::default() };
        self.attributes(body, Owner::RecordComponent, |attribute, body| {
            match attribute {
                Attribute::Signature => component.signature = Some(self.signature(body)?),
                Attribute::RuntimeVisibleAnnotations => component.annotations = Some(body.rest()),
                Attribute::RuntimeVisibleTypeAnnotations => {
                    component.type_annotations = Some(body.rest())
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(component)
    }

    fn bootstrap_method(&self, body: &mut Reader<'a>) -> Result<BootstrapMethod> {
        let handle = body.u16()?;
        let is_handle = matches!(self.pool.get(handle), Some(Constant::MethodHandle { .. }));
        require!(is_handle, "bootstrap_method_index {handle} has bad constant type");
        let arguments = body.list(|body| {
            let index = body.u16()?;
            require!(
                self.pool.get(index).is_some_and(is_loadable),
                "argument_index {index} has bad constant type"
            );
            Ok(index)
        })?;
        Ok(BootstrapMethod { handle, arguments })
    }

    fn check_bootstrap_indexes(&self, count: usize) -> Result<()> {
        for constant in self.pool.iter() {
            if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } =
                *constant
            {
                require!(count > 0, "Missing BootstrapMethods attribute");
                require!(usize::from(bootstrap) < count, "Short length on BootstrapMethods");
            }
        }
        Ok(())
    }
}

fn is_loadable(constant: &Constant<'_>) -> bool {
    use Constant::*;
    matches!(
        constant,
        Integer(_)
            | Float(_)
            | Long(_)
            | Double(_)
            | Class { .. }
            | String { .. }
            | MethodHandle { .. }
            | MethodType { .. }
            | Dynamic { .. }
    )
}
