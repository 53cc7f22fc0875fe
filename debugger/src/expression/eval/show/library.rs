//! The JDK's strings, numbers and holders, written from their fields as `toString` writes them.

use fathom_protocol::commands::class_object_reference;
use fathom_protocol::{ObjectId, Value};

use super::collections::{count, reference};
use super::{Evaluation, Excerpt, Page, Subject, unknown_layout};
use crate::Result;
use crate::expression::{Operand, Type};

/// A longer number is left to describe itself.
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
        subject: &Subject,
        page: &mut Page,
    ) -> Result<()> {
        let id = subject.id;
        match subject.library_class() {
            "java.lang.StringBuilder" | "java.lang.StringBuffer" => {
                let [length] = self.library_fields(id, ["count"]).await?;
                let excerpt = self.characters(id, Some(count(length)?), page.text_room()).await?;
                page.excerpt(&excerpt, None);
            }
            "java.lang.Class" => {
                let reflected = class_object_reference::ReflectedType { class_object: id };
                let class = self.session.connection().send(reflected).await?.id;
                let class = self.class(class).await?;
                page.text += &match &class.declared {
                    Type::Class(name) if class.is_interface => format!("interface {name}"),
                    Type::Class(name) => format!("class {name}"),
                    Type::Array(_) => {
                        format!("class {}", class.declared.signature().replace('/', "."))
                    }
                    primitive => primitive.to_string(),
                };
            }
            "java.lang.Thread" if !subject.is_library() => self.write_thread(id, page).await?,
            "java.io.File" => {
                let [path] = self.library_fields(id, ["path"]).await?;
                self.write_string(path, page).await?;
            }
            "java.util.Optional" => match self.library_fields(id, ["value"]).await? {
                [value] if value.object().is_none() => page.text += "Optional.empty",
                [value] => {
                    page.text += "Optional[";
                    self.write_held(value, page).await?;
                    page.text.push(']');
                }
            },
            "java.util.concurrent.atomic.AtomicBoolean" => {
                let [value] = self.library_fields(id, ["value"]).await?;
                page.text += if value == Value::Int(0) { "false" } else { "true" };
            }
            "java.util.concurrent.atomic.AtomicInteger"
            | "java.util.concurrent.atomic.AtomicLong"
            | "java.util.concurrent.atomic.AtomicReference" => {
                let [value] = self.library_fields(id, ["value"]).await?;
                self.write_held(value, page).await?;
            }
            "java.math.BigInteger" => page.text += &self.big_integer(id).await?,
            "java.math.BigDecimal" => page.text += &self.big_decimal(id).await?,
            _ if subject.is("java.util.Map$Entry") => {
                let [key, value] = self.library_fields(id, ["key", "value"]).await?;
                self.write_held(key, page).await?;
                page.text.push('=');
                self.write_held(value, page).await?;
            }
            _ => return Err(unknown_layout()),
        }
        Ok(())
    }

    pub(super) async fn write_thread(&mut self, thread: ObjectId, page: &mut Page) -> Result<()> {
        let [name] = self.library_fields(thread, ["name"]).await?;
        page.text += "Thread[";
        self.write_string(name, page).await?;
        page.text.push(']');
        Ok(())
    }

    /// A holder puts no quotes around a string.
    async fn write_held(&mut self, value: Value, page: &mut Page) -> Result<()> {
        match self.quotable(&Operand::of(value), page.text_room()).await? {
            Some((excerpt, _)) => page.excerpt(&excerpt, None),
            None => self.write_part(value, page).await?,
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

/// The most significant word comes first.
fn decimal(mut words: Vec<u32>) -> String {
    let mut digits = Vec::new();
    while digits.is_empty() || words.iter().any(|&word| word != 0) {
        let mut remainder = 0;
        for word in &mut words {
            let dividend = remainder << 32 | u64::from(*word);
            *word = (dividend / 10) as u32;
            remainder = dividend % 10;
        }
        digits.push(char::from(b'0' + remainder as u8));
    }
    digits.into_iter().rev().collect()
}

/// By the rules of `BigDecimal.toString`.
fn scaled(unscaled: &str, scale: i64) -> String {
    let digits = unscaled.trim_start_matches('-');
    let sign = &unscaled[..unscaled.len() - digits.len()];
    let exponent = digits.len() as i64 - 1 - scale;
    let pointed = |digits: &str, at| match digits.split_at(at) {
        (whole, "") => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole}.{fraction}"),
    };
    if scale < 0 || exponent < -6 {
        return format!("{}E{exponent:+}", pointed(digits, 1));
    }
    let padded = format!("{digits:0>width$}", width = scale as usize + 1);
    pointed(&padded, padded.len() - scale as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The examples in the documentation of `BigDecimal.toString`.
    #[test]
    fn a_scale_is_written_as_the_library_specifies() {
        for (unscaled, scale, expected) in [
            ("123", 0, "123"),
            ("-123", 0, "-123"),
            ("123", -1, "1.23E+3"),
            ("123", 1, "12.3"),
            ("123", 5, "0.00123"),
            ("123", 10, "1.23E-8"),
            ("-123", 12, "-1.23E-10"),
        ] {
            assert_eq!(scaled(unscaled, scale), expected);
        }
        assert_eq!(decimal(vec![1, 0, 0]), (1_u128 << 64).to_string());
        assert_eq!(decimal(Vec::new()), "0");
    }
}
