//! The JDK's strings, numbers and holders, written from their fields as `toString` writes them.

use fathom_protocol::commands::class_object_reference;
use fathom_protocol::{ObjectId, Value};

use super::buffer::{Buffer, Excerpt};
use super::inspect::{Instance, count, reference, unknown_layout};
use super::numbers::{decimal, scaled};
use crate::Result;
use crate::expression::eval::context::Evaluation;
use crate::expression::{Operand, Type};

/// A longer number is formatted by its own `toString`.
const MAX_MAGNITUDE_WORDS: usize = 64;

impl Evaluation<'_> {
    /// The start of a string, or of a builder that is `length` long. A huge one is never read whole.
    pub(super) async fn characters(
        &mut self,
        text: ObjectId,
        length: Option<usize>,
        limit: usize,
    ) -> Result<Excerpt> {
        let [array] = self.library_fields(text, ["value"]).await?;
        // A constructor has not filled it yet.
        let Some(array) = array.object() else { return Ok(Excerpt::whole(Vec::new())) };
        let width = if self.field_of(text, "coder").await? == Value::Byte(1) { 2 } else { 1 };
        let stored = self.length(array).await?.unsigned_abs() as usize / width;
        let length = length.unwrap_or(stored).min(stored);
        // Two more, so that a surrogate pair at the limit is whole.
        let elements = self.elements(array, 0..length.min(limit + 2) * width).await?;
        let element = |value: &Value| match *value {
            Value::Byte(byte) => u16::from(byte.cast_unsigned()),
            Value::Char(unit) => unit,
            _ => 0,
        };
        let unit = |bytes: &[Value]| bytes.iter().rfold(0, |high, low| high << 8 | element(low));
        Ok(Excerpt { units: elements.chunks(width).map(unit).collect(), length })
    }

    pub(super) async fn write_value_class(
        &mut self,
        instance: &Instance,
        out: &mut Buffer,
    ) -> Result<()> {
        let id = instance.id;
        match instance.library_class() {
            "java.lang.StringBuilder" | "java.lang.StringBuffer" => {
                let [length] = self.library_fields(id, ["count"]).await?;
                let excerpt = self.characters(id, Some(count(length)?), out.text_room()).await?;
                out.excerpt(&excerpt, None);
            }
            "java.lang.Class" => {
                let reflected = class_object_reference::ReflectedType { class_object: id };
                let class = self.session.connection().send(reflected).await?.id;
                let class = self.class(class).await?;
                out.text += &match &class.declared {
                    Type::Class(name) if class.is_interface => format!("interface {name}"),
                    Type::Class(name) => format!("class {name}"),
                    Type::Array(_) => {
                        format!("class {}", class.declared.signature().replace('/', "."))
                    }
                    primitive => primitive.to_string(),
                };
            }
            "java.lang.Thread" if !instance.is_library() => self.write_thread(id, out).await?,
            "java.io.File" => {
                let [path] = self.library_fields(id, ["path"]).await?;
                self.write_string(path, out).await?;
            }
            "java.util.Optional" => match self.library_fields(id, ["value"]).await? {
                [value] if value.object().is_none() => out.text += "Optional.empty",
                [value] => {
                    out.text += "Optional[";
                    self.write_held(value, out).await?;
                    out.text.push(']');
                }
            },
            "java.util.concurrent.atomic.AtomicBoolean" => {
                let [value] = self.library_fields(id, ["value"]).await?;
                out.text += if value == Value::Int(0) { "false" } else { "true" };
            }
            "java.util.concurrent.atomic.AtomicInteger"
            | "java.util.concurrent.atomic.AtomicLong"
            | "java.util.concurrent.atomic.AtomicReference" => {
                let [value] = self.library_fields(id, ["value"]).await?;
                self.write_held(value, out).await?;
            }
            "java.math.BigInteger" => out.text += &self.big_integer(id).await?,
            "java.math.BigDecimal" => out.text += &self.big_decimal(id).await?,
            _ if instance.is("java.util.Map$Entry") => {
                let [key, value] = self.library_fields(id, ["key", "value"]).await?;
                self.write_held(key, out).await?;
                out.text.push('=');
                self.write_held(value, out).await?;
            }
            _ => return Err(unknown_layout()),
        }
        Ok(())
    }

    pub(super) async fn write_thread(&mut self, thread: ObjectId, out: &mut Buffer) -> Result<()> {
        let [name] = self.library_fields(thread, ["name"]).await?;
        out.text += "Thread[";
        self.write_string(name, out).await?;
        out.text.push(']');
        Ok(())
    }

    /// Writes what an `Optional`, an `AtomicReference` or a map entry holds. A string gets no quotes there.
    async fn write_held(&mut self, value: Value, out: &mut Buffer) -> Result<()> {
        match self.quotable(&Operand::of(value), out.text_room()).await? {
            Some((excerpt, _)) => out.excerpt(&excerpt, None),
            None => self.write_part(value, out).await?,
        }
        Ok(())
    }

    async fn big_integer(&mut self, number: ObjectId) -> Result<String> {
        let [sign, magnitude] = self.library_fields(number, ["signum", "mag"]).await?;
        let magnitude = reference(magnitude)?;
        let length = self.length(magnitude).await?.unsigned_abs() as usize;
        if length > MAX_MAGNITUDE_WORDS {
            return Err(unknown_layout());
        }
        let word = |value| if let Value::Int(word) = value { word.cast_unsigned() } else { 0 };
        let words = self.elements(magnitude, 0..length).await?.into_iter().map(word).collect();
        Ok(format!("{}{}", if sign == Value::Int(-1) { "-" } else { "" }, decimal(words)))
    }

    async fn big_decimal(&mut self, number: ObjectId) -> Result<String> {
        let (unscaled, scale) =
            match self.library_fields(number, ["intCompact", "intVal", "scale"]).await? {
                [Value::Long(i64::MIN), big, Value::Int(scale)] => {
                    (self.big_integer(reference(big)?).await?, scale)
                }
                [Value::Long(small), _, Value::Int(scale)] => (small.to_string(), scale),
                _ => return Err(unknown_layout()),
            };
        Ok(scaled(&unscaled, scale.into()))
    }
}
