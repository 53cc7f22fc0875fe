//! Formats values as text of a bounded length.
//!
//! Objects are read through their fields, which works on any suspended thread and runs no code. Methods
//! are called only on a JDK object whose layout is unknown here, or on a collection without fields,
//! and only if the thread can invoke.

mod buffer;
mod children;
mod collections;
mod completion;
mod contents;
mod inspect;
mod library;
mod maps;
mod numbers;
mod objects;
mod sequences;

use fathom_protocol::{ObjectId, Value};

use super::context::{Boxed, Evaluation};
use crate::Result;
use crate::expression::operand::Datum;
use crate::expression::{Operand, Shown, Type, arithmetic};
use buffer::{BRIEF_ROOM, Buffer, Calls, Excerpt, FULL_ROOM, WHOLE_ROOM};
pub(crate) use children::{FieldValue, Shape};
pub(crate) use completion::MemberKind;
pub(crate) use contents::Item;

impl Evaluation<'_> {
    pub async fn show(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_on(operand, self.invoking_buffer(FULL_ROOM, Calls::Any)).await
    }

    /// Shows a value that is to be copied.
    pub async fn show_whole(&mut self, operand: &Operand) -> Result<Shown> {
        let out = Buffer { is_whole: true, ..self.invoking_buffer(WHOLE_ROOM, Calls::Any) };
        self.show_on(operand, out).await
    }

    /// Shows one value among several.
    pub async fn show_briefly(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_on(operand, self.invoking_buffer(BRIEF_ROOM, Calls::Any)).await
    }

    /// Shows a value briefly, and without running any code in the program.
    pub async fn show_without_calls(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_on(operand, Buffer::new(BRIEF_ROOM)).await
    }

    fn invoking_buffer(&self, room: usize, calls: Calls) -> Buffer {
        let calls = if self.session.can_invoke() { calls } else { Calls::None };
        Buffer { calls, ..Buffer::new(room) }
    }

    async fn show_on(&mut self, operand: &Operand, mut out: Buffer) -> Result<Shown> {
        let type_name = self.actual_type(operand).await?.to_string();
        let text = match self.quotable(operand, out.room).await? {
            Some((excerpt, quote)) => {
                let mut plain = Buffer::new(out.room);
                plain.excerpt(&excerpt, None);
                out.excerpt(&excerpt, Some(quote));
                out.is_shortened = plain.is_shortened;
                plain.text
            }
            None => {
                self.write(operand.value().unwrap_or(Value::NULL), &mut out).await?;
                out.text.clone()
            }
        };
        Ok(Shown { type_name, text, display: out.text, is_shortened: out.is_shortened })
    }

    /// A string or a character, with the quote that its literal has.
    async fn quotable(
        &mut self,
        operand: &Operand,
        room: usize,
    ) -> Result<Option<(Excerpt, char)>> {
        let value = match &operand.datum {
            Datum::Text(units) => return Ok(Some((Excerpt::whole(units.clone()), '"'))),
            Datum::Value(value) => *value,
        };
        let value = match (value.object(), self.actual_type(operand).await?) {
            (Some(string), class) if class == Type::string() => {
                return Ok(Some((self.characters(string, None, room).await?, '"')));
            }
            (Some(_), class) if class.unboxed().is_some() => self.primitive(operand).await?,
            _ => value,
        };
        let Value::Char(unit) = value else { return Ok(None) };
        Ok(Some((Excerpt::whole(vec![unit]), '\'')))
    }

    fn write<'s>(&'s mut self, value: Value, out: &'s mut Buffer) -> Boxed<'s, ()> {
        Box::pin(async move {
            let operand = Operand::of(value);
            if let Some((excerpt, quote)) = self.quotable(&operand, out.text_room()).await? {
                out.excerpt(&excerpt, Some(quote));
                return Ok(());
            }
            match value {
                Value::Object(object) if object.is_null() => out.text += "null",
                Value::Object(object) => {
                    let instance = self.instance(object.id).await?;
                    self.write_object(&instance, out).await?;
                }
                primitive => out.text += &arithmetic::text(primitive),
            }
            Ok(())
        })
    }

    /// Writes a value that is inside another.
    async fn write_part(&mut self, value: Value, out: &mut Buffer) -> Result<()> {
        out.level += 1;
        let written = self.write(value, out).await;
        out.level -= 1;
        written
    }

    pub(super) async fn exception_text(&mut self, exception: ObjectId) -> Result<String> {
        let mut out = Buffer::new(BRIEF_ROOM);
        self.write_exception(exception, &mut out).await?;
        Ok(out.text)
    }

    async fn write_exception(&mut self, exception: ObjectId, out: &mut Buffer) -> Result<()> {
        out.text += &self.session.class_name_of(exception).await?;
        let [message] = self.library_fields(exception, ["detailMessage"]).await?;
        if message.object().is_some() {
            out.text += ": ";
            self.write_string(message, out).await?;
        }
        Ok(())
    }

    /// Without quotes.
    async fn write_string(&mut self, string: Value, out: &mut Buffer) -> Result<()> {
        match string.object() {
            Some(string) => {
                let excerpt = self.characters(string, None, out.text_room()).await?;
                out.excerpt(&excerpt, None);
            }
            None => out.text += "null",
        }
        Ok(())
    }
}
