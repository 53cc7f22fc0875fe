//! Reads fields and methods (JVMS 4.5, 4.6).

use super::attributes::{Attribute, Owner};
use super::names::CONSTRUCTOR;
use super::parser::Parser;
use crate::error::{Result, refuse, require};
use crate::reader::Reader;
use crate::{Access, Constant, FieldInfo, Kind, MethodInfo, MethodParameter, descriptor};

const MAX_ARGUMENT_SLOTS: u16 = 255;

impl<'a> Parser<'_, 'a> {
    pub(super) fn fields(&self, reader: &mut Reader<'a>) -> Result<Vec<FieldInfo<'a>>> {
        let fields = reader.list(|reader| self.field(reader))?;
        self.check_distinct("field", fields.iter().map(|field| (field.name, field.descriptor)))?;
        Ok(fields)
    }

    pub(super) fn methods(&self, reader: &mut Reader<'a>) -> Result<Vec<MethodInfo<'a>>> {
        // A method is large, so each is filled in where it stays.
        let count = usize::from(reader.u16()?);
        let mut methods = Vec::with_capacity(count.min(reader.0.len()));
        for _ in 0..count {
            self.method(reader, methods.push_mut(MethodInfo::default()))?;
        }
        self.check_distinct(
            "method",
            methods.iter().map(|method| (method.name, method.descriptor)),
        )?;
        Ok(methods)
    }

    fn check_distinct(&self, what: &str, members: impl Iterator<Item = (u16, u16)>) -> Result<()> {
        let bytes = |index| self.pool.utf8_bytes(index).unwrap_or_default();
        let keys = members.map(|(name, signature)| (bytes(name), bytes(signature)));
        if let Some((name, signature)) = self.first_duplicate(keys) {
            let [name, signature] = [name, signature].map(String::from_utf8_lossy);
            refuse!(
                "Duplicate {what} name \"{name}\" with signature \"{signature}\" in class file"
            );
        }
        Ok(())
    }

    fn field(&self, reader: &mut Reader<'a>) -> Result<FieldInfo<'a>> {
        let access = self.field_flags(reader.u16()?)?;
        let name = reader.u16()?;
        let descriptor = reader.u16()?;
        let name_text = self.text(name, "field name")?;
        let field_type = self.text(descriptor, "field signature")?;
        self.check_field(name_text, field_type)?;
        let mut field = FieldInfo { access, name, descriptor, ..FieldInfo::default() };
        self.attributes(
            reader,
            Owner::Field { is_static: access.is_static() },
            |attribute, body| {
                match attribute {
                    Attribute::ConstantValue => {
                        field.constant_value = Some(self.constant_value(body, field_type)?)
                    }
                    Attribute::Signature => field.signature = Some(self.signature(body)?),
                    Attribute::RuntimeVisibleAnnotations => field.annotations = Some(body.rest()),
                    Attribute::RuntimeVisibleTypeAnnotations => {
                        field.type_annotations = Some(body.rest())
                    }
                    _ => {}
                }
                Ok(())
            },
        )?;
        Ok(field)
    }

    fn constant_value(&self, body: &mut Reader<'a>, field_type: &str) -> Result<u16> {
        let index = body.u16()?;
        let fits = match (Kind::of(field_type), self.pool.get(index)) {
            _ if index == 0 || usize::from(index) >= self.pool.len() => {
                refuse!("Bad initial value index {index} in ConstantValue attribute in class file")
            }
            (Kind::Reference, constant) => {
                let is_string = matches!(constant, Some(Constant::String { .. }));
                require!(
                    is_string && field_type == "Ljava/lang/String;",
                    "Bad string initial value"
                );
                true
            }
            (Kind::Long, constant) => matches!(constant, Some(Constant::Long(_))),
            (Kind::Float, constant) => matches!(constant, Some(Constant::Float(_))),
            (Kind::Double, constant) => matches!(constant, Some(Constant::Double(_))),
            (_, constant) => matches!(constant, Some(Constant::Integer(_))),
        };
        require!(fits, "Inconsistent constant value type");
        Ok(index)
    }

    fn method(&self, reader: &mut Reader<'a>, method: &mut MethodInfo<'a>) -> Result<()> {
        let bits = reader.u16()?;
        let name = reader.u16()?;
        let descriptor = reader.u16()?;
        let text = |index, part| match self.pool.utf8(index) {
            Some(text) => Ok(text),
            None => refuse!("Illegal constant pool index {index} for method {part} in class file"),
        };
        let name_text = text(name, "name")?;
        let method_type = text(descriptor, "signature")?;
        self.check_method(name_text, method_type)?;
        let access = self.method_flags(bits, name_text)?;
        require!(
            !self.access.is_interface() || name_text != CONSTRUCTOR,
            "Interface cannot have a method named <init>"
        );
        let mut argument_slots = 0;
        if self.strict {
            argument_slots = descriptor::argument_slots(method_type)
                .saturating_add((!access.is_static()).into());
            require!(
                argument_slots <= MAX_ARGUMENT_SLOTS,
                "Too many arguments in method signature"
            );
        }

        let needs_code = !access.is_native() && !access.is_abstract();
        method.access = access;
        method.name = name;
        method.descriptor = descriptor;
        self.attributes(reader, Owner::Method, |attribute, body| {
            match attribute {
                Attribute::Code => {
                    require!(needs_code, "Code attribute in native or abstract methods");
                    method.code = Some(self.code(body, argument_slots)?);
                }
                Attribute::Exceptions => {
                    method.exceptions =
                        self.classes(body, "Exception name has bad type at constant pool", "")?
                }
                Attribute::MethodParameters => method.parameters = Some(parameters(body)?),
                Attribute::Signature => method.signature = Some(self.signature(body)?),
                Attribute::RuntimeVisibleAnnotations => method.annotations = Some(body.rest()),
                Attribute::RuntimeVisibleParameterAnnotations => {
                    method.parameter_annotations = Some(body.rest())
                }
                Attribute::RuntimeVisibleTypeAnnotations => {
                    method.type_annotations = Some(body.rest())
                }
                Attribute::AnnotationDefault => method.annotation_default = Some(body.rest()),
                _ => {}
            }
            Ok(())
        })?;
        require!(
            !needs_code || method.code.is_some(),
            "Absent Code attribute in method that is not native or abstract"
        );
        Ok(())
    }
}

fn parameters(body: &mut Reader<'_>) -> Result<Vec<MethodParameter>> {
    (0..body.u8()?)
        .map(|_| {
            let name = body.optional_index()?;
            Ok(MethodParameter { name, access: Access::from_bits_retain(body.u16()?) })
        })
        .collect()
}
