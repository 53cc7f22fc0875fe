//! Values as text. No id or address is shown, so a run gives the same text each time.
//!
//! The program's own objects are shown by their fields. Only the JDK's are asked to describe
//! themselves.

use std::fmt::Write;

use fathom_protocol::commands::array_reference;
use fathom_protocol::{ObjectId, Value};

use super::classes::STATIC;
use super::{Boxed, Evaluation};
use crate::expression::{Operand, Shown, Type, arithmetic};
use crate::{Error, Result};

const MAX_ELEMENTS: i32 = 100;
const MAX_NESTED_ELEMENTS: i32 = 10;
const MAX_LEVEL: usize = 3;

#[derive(Clone, Copy)]
struct Style {
    /// How many objects this value is inside of.
    level: usize,
    may_invoke: bool,
}

impl Style {
    fn inner(self) -> Self {
        Self { level: self.level + 1, ..self }
    }
}

impl Evaluation<'_> {
    pub async fn show(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_in(operand, Style { level: 0, may_invoke: self.session.can_invoke() }).await
    }

    /// Shows a value without running any code in the program.
    pub async fn glance(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_in(operand, Style { level: 0, may_invoke: false }).await
    }

    async fn show_in(&mut self, operand: &Operand, style: Style) -> Result<Shown> {
        let actual = self.actual_type(operand).await?;
        let mut value = operand.value().unwrap_or(Value::NULL);
        if actual.unboxed().is_some() && !operand.is_null() {
            value = self.primitive(operand).await?;
        }
        let (text, display) = match (self.string_units(operand).await?, value) {
            (Some(units), _) => (String::from_utf16_lossy(&units), literal(&units, '"')),
            (None, Value::Char(unit)) => (arithmetic::text(value), literal(&[unit], '\'')),
            (None, _) => {
                let text = match value {
                    Value::Object(object) if object.is_null() => "null".to_owned(),
                    Value::Object(object) => self.object(object.id, style).await?,
                    primitive => arithmetic::text(primitive),
                };
                (text.clone(), text)
            }
        };
        Ok(Shown { type_name: actual.to_string(), text, display })
    }

    fn part(&mut self, value: Value, style: Style) -> Boxed<'_, String> {
        Box::pin(async move { Ok(self.show_in(&Operand::of(value), style.inner()).await?.display) })
    }

    pub async fn class_name_of(&mut self, object: ObjectId) -> Result<String> {
        Ok(self.class_of(object).await?.declared.to_string())
    }

    pub(super) async fn exception_text(&mut self, exception: ObjectId) -> Result<String> {
        let class = self.class_name_of(exception).await?;
        Ok(match self.field_of(exception, "detailMessage").await? {
            message if message.object().is_none() => class,
            message => format!("{class}: {}", self.session.string(message).await?),
        })
    }

    async fn object(&mut self, object: ObjectId, style: Style) -> Result<String> {
        let class = self.class_of(object).await?;
        let lineage = self.lineage(class.id).await?;
        let is = |name: &str| lineage.iter().any(|class| class.declared == Type::class(name));
        let name = class.declared.to_string();
        let simple_name =
            name.rsplit(['.', '$']).find(|part| part.starts_with(char::is_alphabetic));
        let simple_name = simple_name.unwrap_or(&name);
        if is("java.lang.Enum") {
            let enumeration = lineage.iter().find(|c| c.declared == Type::class("java.lang.Enum"));
            let field = enumeration.and_then(|c| c.fields.iter().find(|f| f.name == "name"));
            if let Some(field) = field {
                return self.session.string(self.field_value(object, field).await?).await;
            }
        }
        if is("java.lang.Throwable") {
            return self.exception_text(object).await;
        }
        if style.level >= MAX_LEVEL {
            return Ok(format!("{simple_name}{{…}}"));
        }
        if let Type::Array(_) = class.declared {
            return Ok(format!("[{}]", self.elements(object, style, false).await?));
        }
        if name.starts_with("java.") {
            let declares_text = lineage.iter().any(|class| {
                class.declared != Type::object()
                    && class.methods.iter().any(|m| m.name == "toString")
            });
            let described = if !style.may_invoke {
                Ok(format!("{simple_name}{{…}}"))
            } else if is("java.util.Map") {
                self.entries(object, style).await.map(|entries| format!("{{{entries}}}"))
            } else if is("java.util.Collection") {
                self.members(object, style, false).await.map(|members| format!("[{members}]"))
            } else if declares_text {
                self.text_of(object).await
            } else {
                Ok(format!("{simple_name}{{}}"))
            };
            // An object that is half built or half changed may throw.
            return match described {
                Err(Error::Threw(_) | Error::Refused { .. }) => Ok(format!("{simple_name}{{…}}")),
                described => described,
            };
        }

        let mut parts = Vec::new();
        let own = lineage.iter().rev().filter(|c| !c.declared.to_string().starts_with("java."));
        let fields: Vec<_> = own.flat_map(|class| &class.fields).collect();
        for field in fields {
            if field.modifiers & STATIC == 0 && !field.name.starts_with("this$") {
                let value = self.field_value(object, field).await?;
                parts.push(format!("{}={}", field.name, self.part(value, style).await?));
            }
        }
        let (open, close) = if is("java.lang.Record") { ('[', ']') } else { ('{', '}') };
        Ok(format!("{simple_name}{open}{}{close}", parts.join(", ")))
    }

    async fn entries(&mut self, map: ObjectId, style: Style) -> Result<String> {
        let entries = self.ask(map, "entrySet", "()Ljava/util/Set;").await?;
        self.members(entries.object().unwrap_or_default(), style, true).await
    }

    async fn members(&mut self, of: ObjectId, style: Style, are_entries: bool) -> Result<String> {
        let array = self.ask(of, "toArray", "()[Ljava/lang/Object;").await?;
        self.elements(array.object().unwrap_or_default(), style, are_entries).await
    }

    async fn elements(
        &mut self,
        array: ObjectId,
        style: Style,
        are_entries: bool,
    ) -> Result<String> {
        let total = self.length(array).await?;
        let length = total.min(if style.level == 0 { MAX_ELEMENTS } else { MAX_NESTED_ELEMENTS });
        if length == 0 {
            return Ok(String::new());
        }
        let read = array_reference::GetValues { array, first: 0, length };
        let mut parts = Vec::new();
        for value in self.session.connection().send(read).await?.values {
            parts.push(match value.object().filter(|_| are_entries) {
                Some(entry) => {
                    let key = self.ask(entry, "getKey", "()Ljava/lang/Object;").await?;
                    let value = self.ask(entry, "getValue", "()Ljava/lang/Object;").await?;
                    format!("{}={}", self.part(key, style).await?, self.part(value, style).await?)
                }
                None => self.part(value, style).await?,
            });
        }
        if total > length {
            parts.push(format!("… {} more", total - length));
        }
        Ok(parts.join(", "))
    }
}

fn literal(units: &[u16], quote: char) -> String {
    let mut text = String::from(quote);
    for character in char::decode_utf16(units.iter().copied()) {
        let written = match character {
            Ok('\n') => text.write_str("\\n"),
            Ok('\r') => text.write_str("\\r"),
            Ok('\t') => text.write_str("\\t"),
            Ok(special) if special == quote || special == '\\' => write!(text, "\\{special}"),
            Ok(control) if control.is_control() => write!(text, "\\u{:04x}", control as u32),
            Ok(plain) => text.write_char(plain),
            Err(lone) => write!(text, "\\u{:04x}", lone.unpaired_surrogate()),
        };
        written.expect("a string takes any text");
    }
    text.push(quote);
    text
}
