//! Values as text, of a bounded length.
//!
//! Objects are read through their fields, which works on any suspended thread and runs no code.
//! Only an object of the JDK whose layout is not known here, or a collection with no fields, is asked
//! to describe itself, and only where the thread can call.

mod collections;
mod library;

use std::fmt::Write;
use std::sync::Arc;

use fathom_protocol::commands::object_reference;
use fathom_protocol::{ObjectId, Value};

use super::classes::Class;
use super::convert::RETURNS_STRING;
use super::{Boxed, Evaluation};
use crate::access::access;
use crate::expression::operand::Datum;
use crate::expression::{Operand, Shown, Type, arithmetic};
use crate::session::{is_jdk, simple_name};
use crate::{Error, Result};
use collections::{Contents, Item};

/// How many bytes of text a value may take: one that was asked for, and one among others.
const FULL_ROOM: usize = 10_000;
const BRIEF_ROOM: usize = 4_000;
/// The same for a string inside an object.
const NESTED_TEXT_ROOM: usize = 200;

const MAX_ELEMENTS: usize = 100;
const MAX_NESTED_ELEMENTS: usize = 10;
const MAX_LEVEL: usize = 3;

/// The text of a value so far.
struct Page {
    text: String,
    room: usize,
    /// The bytes that escaping its control characters will add.
    escapes: usize,
    /// How many objects the next value is inside of.
    level: usize,
    may_invoke: bool,
    is_shortened: bool,
}

impl Page {
    fn new(room: usize, may_invoke: bool) -> Self {
        Self { text: String::new(), room, escapes: 0, level: 0, may_invoke, is_shortened: false }
    }

    fn used(&self) -> usize {
        self.text.len() + self.escapes
    }

    fn is_full(&self) -> bool {
        self.used() >= self.room
    }

    fn text_room(&self) -> usize {
        if self.level == 0 { self.room } else { NESTED_TEXT_ROOM }
    }

    fn omit(&mut self, count: Option<usize>) {
        self.is_shortened = true;
        self.text += &count.map_or("…".to_owned(), |count| format!("… {count} more"));
    }

    /// As much of a string as there is room for, in quotes if any are given.
    fn excerpt(&mut self, excerpt: &Excerpt, quote: Option<char>) {
        let end = self.used() + self.text_room();
        let mut written = 0;
        self.text.extend(quote);
        for character in char::decode_utf16(excerpt.units.iter().copied()) {
            if self.used() > end {
                break;
            }
            let character = character.map_err(|lone| lone.unpaired_surrogate());
            written += character.map_or(1, char::len_utf16);
            match quote {
                Some(quote) => escape(character, quote, &mut self.text),
                None => {
                    self.text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
                    if character.is_ok_and(|it| it.is_control() && !it.is_whitespace()) {
                        self.escapes += "u0000".len();
                    }
                }
            }
        }
        self.text.extend(quote);
        if written < excerpt.length {
            self.omit(Some(excerpt.length - written));
        }
    }
}

/// The start of a string.
struct Excerpt {
    units: Vec<u16>,
    length: usize,
}

impl Excerpt {
    fn whole(units: Vec<u16>) -> Self {
        Self { length: units.len(), units }
    }
}

/// An object, with its class and supertypes.
struct Subject {
    id: ObjectId,
    lineage: Vec<Arc<Class>>,
}

impl Subject {
    fn is(&self, name: &str) -> bool {
        self.lineage.iter().any(|class| class.name() == name)
    }

    fn is_collection(&self) -> bool {
        self.is("java.util.Map") || self.is("java.util.Collection")
    }

    fn is_library(&self) -> bool {
        is_jdk(self.lineage[0].name())
    }

    /// Its nearest superclass that is the JDK's, which may be its own class.
    fn library_class(&self) -> &str {
        let mut names = self.lineage.iter().map(|class| class.name());
        names.find(|name| is_jdk(name)).unwrap_or_default()
    }
}

impl Evaluation<'_> {
    pub async fn show(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_on(operand, Page::new(FULL_ROOM, self.session.can_invoke())).await
    }

    /// Shows one value among several.
    pub async fn show_briefly(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_on(operand, Page::new(BRIEF_ROOM, self.session.can_invoke())).await
    }

    /// Shows a value briefly, and without running any code in the program.
    pub async fn glance(&mut self, operand: &Operand) -> Result<Shown> {
        self.show_on(operand, Page::new(BRIEF_ROOM, false)).await
    }

    async fn show_on(&mut self, operand: &Operand, mut page: Page) -> Result<Shown> {
        let type_name = self.actual_type(operand).await?.to_string();
        let text = match self.quotable(operand, page.room).await? {
            Some((excerpt, quote)) => {
                let mut plain = Page::new(page.room, false);
                plain.excerpt(&excerpt, None);
                page.excerpt(&excerpt, Some(quote));
                page.is_shortened = plain.is_shortened;
                plain.text
            }
            None => {
                self.write(operand.value().unwrap_or(Value::NULL), &mut page).await?;
                page.text.clone()
            }
        };
        Ok(Shown { type_name, text, display: page.text, is_shortened: page.is_shortened })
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

    fn write<'s>(&'s mut self, value: Value, page: &'s mut Page) -> Boxed<'s, ()> {
        Box::pin(async move {
            let operand = Operand::of(value);
            if let Some((excerpt, quote)) = self.quotable(&operand, page.text_room()).await? {
                page.excerpt(&excerpt, Some(quote));
                return Ok(());
            }
            match value {
                Value::Object(object) if object.is_null() => page.text += "null",
                Value::Object(object) => {
                    let subject = self.subject(object.id).await?;
                    self.write_object(&subject, page).await?;
                }
                primitive => page.text += &arithmetic::text(primitive),
            }
            Ok(())
        })
    }

    /// Writes a value that is inside another.
    async fn write_part(&mut self, value: Value, page: &mut Page) -> Result<()> {
        page.level += 1;
        let written = self.write(value, page).await;
        page.level -= 1;
        written
    }

    async fn subject(&mut self, id: ObjectId) -> Result<Subject> {
        let class = self.class_of(id).await?.id;
        Ok(Subject { id, lineage: self.lineage(class).await? })
    }

    pub async fn class_name_of(&mut self, object: ObjectId) -> Result<String> {
        Ok(self.class_of(object).await?.declared.to_string())
    }

    pub(super) async fn exception_text(&mut self, exception: ObjectId) -> Result<String> {
        let mut page = Page::new(BRIEF_ROOM, false);
        self.write_exception(exception, &mut page).await?;
        Ok(page.text)
    }

    async fn write_exception(&mut self, exception: ObjectId, page: &mut Page) -> Result<()> {
        page.text += &self.class_name_of(exception).await?;
        let [message] = self.library_fields(exception, ["detailMessage"]).await?;
        if message.object().is_some() {
            page.text += ": ";
            self.write_string(message, page).await?;
        }
        Ok(())
    }

    /// Without quotes.
    async fn write_string(&mut self, string: Value, page: &mut Page) -> Result<()> {
        match string.object() {
            Some(string) => {
                let excerpt = self.characters(string, None, page.text_room()).await?;
                page.excerpt(&excerpt, None);
            }
            None => page.text += "null",
        }
        Ok(())
    }

    async fn write_object(&mut self, subject: &Subject, page: &mut Page) -> Result<()> {
        let declared = &subject.lineage[0].declared;
        if declared.unboxed().is_some() {
            let [value] = self.library_fields(subject.id, ["value"]).await?;
            return self.write(value, page).await;
        }
        if subject.is("java.lang.Enum") {
            let [name] = self.library_fields(subject.id, ["name"]).await?;
            return self.write_string(name, page).await;
        }
        if subject.is("java.lang.Throwable") {
            return self.write_exception(subject.id, page).await;
        }
        let name = declared.to_string();
        let name = simple_name(&name);
        if page.level >= MAX_LEVEL {
            page.is_shortened = true;
            page.text += &format!("{name}{{…}}");
            return Ok(());
        }
        if let Type::Array(_) = declared {
            let contents = self.array_contents(subject.id, element_limit(page)).await?;
            return self.write_contents(contents, ['[', ']'], page).await;
        }
        if subject.is_library() {
            if self.write_known(subject, page).await? || self.write_asked(subject, page).await? {
                return Ok(());
            }
            // A thread's fields hold addresses, and lead to much of the VM.
            if subject.is("java.lang.Thread") {
                self.write_thread(subject.id, page).await?;
            } else {
                page.text += name;
                self.write_fields(subject, Fields::Library, page).await?;
            }
            return Ok(());
        }

        // What the program's class inherits from the JDK follows its own fields.
        page.text += name;
        let start = page.text.len();
        let has_fields = self.write_fields(subject, Fields::Own, page).await?;
        let end = page.text.len();
        page.text.push(' ');
        // Without fields of its own, a collection can only be asked for what it holds.
        let is_computed = !has_fields && subject.is_collection();
        if self.write_known(subject, page).await?
            || is_computed && self.write_asked(subject, page).await?
        {
            if !has_fields {
                page.text.replace_range(start..end, "");
            }
        } else if has_fields {
            page.text.truncate(end);
        } else {
            page.text.truncate(start);
            self.write_fields(subject, Fields::Library, page).await?;
        }
        Ok(())
    }

    /// Writes what the fields of a JDK class hold, if their layout is known.
    async fn write_known(&mut self, subject: &Subject, page: &mut Page) -> Result<bool> {
        let start = page.text.len();
        let written = match self.contents(subject.id, element_limit(page)).await {
            Ok(contents) => self.write_contents(contents, brackets(subject), page).await,
            Err(Error::NotFound(_)) => self.write_value_class(subject, page).await,
            Err(error) => Err(error),
        };
        unless_unreadable(written, start, page)
    }

    /// Has an object describe itself, if it can.
    async fn write_asked(&mut self, subject: &Subject, page: &mut Page) -> Result<bool> {
        let is_internal = subject.is_library()
            && !subject.lineage[0].name().starts_with("java.")
            && !subject.is(PATH);
        if !page.may_invoke || is_internal {
            return Ok(false);
        }
        let start = page.text.len();
        let written = if subject.is_collection() {
            match self.asked_contents(subject, element_limit(page)).await {
                Ok(contents) => self.write_contents(contents, brackets(subject), page).await,
                Err(error) => Err(error),
            }
        } else if describes_itself(subject) {
            match self.ask(subject.id, "toString", RETURNS_STRING).await {
                Ok(string) => self.write_string(string, page).await,
                Err(error) => Err(error),
            }
        } else {
            return Ok(false);
        };
        page.may_invoke &= !matches!(written, Err(Error::NotInJava | Error::Hung(_)));
        unless_unreadable(written, start, page)
    }

    /// True if there were any.
    async fn write_fields(
        &mut self,
        subject: &Subject,
        of: Fields,
        page: &mut Page,
    ) -> Result<bool> {
        let classes = subject.lineage.iter().rev();
        let classes = classes.filter(|class| is_jdk(class.name()) == (of == Fields::Library));
        let mut fields: Vec<_> = classes.flat_map(|class| &class.fields).collect();
        fields.retain(|field| {
            !access(field.modifiers).is_static() && !field.name.starts_with("this$")
        });
        let [open, close] = if subject.is("java.lang.Record") { ['[', ']'] } else { ['{', '}'] };
        // The workings of a JDK class that has no text of its own mean nothing to a reader.
        let is_opaque = of == Fields::Library && !describes_itself(subject);
        page.text.push(open);
        for (index, field) in fields.iter().enumerate() {
            page.text += if index > 0 { ", " } else { "" };
            if is_opaque || page.is_full() {
                page.omit(None);
                break;
            }
            // A local class keeps each variable that it captures in such a field.
            page.text += field.name.strip_prefix("val$").unwrap_or(&field.name);
            page.text.push('=');
            let value = self.field_value(subject.id, field).await?;
            self.write_part(value, page).await?;
        }
        page.text.push(close);
        Ok(!fields.is_empty())
    }

    async fn write_contents(
        &mut self,
        contents: Contents,
        [open, close]: [char; 2],
        page: &mut Page,
    ) -> Result<()> {
        page.text.push(open);
        let mut shown = 0;
        for item in contents.items.iter().take(element_limit(page)) {
            if page.is_full() {
                break;
            }
            page.text += if shown > 0 { ", " } else { "" };
            if let Item::Entry(key, _) = *item {
                self.write_part(key, page).await?;
                page.text.push('=');
            }
            let (Item::Entry(_, value) | Item::Element(value)) = *item;
            self.write_part(value, page).await?;
            shown += 1;
        }
        if shown < contents.size.unwrap_or(contents.items.len()) {
            page.text += if shown > 0 { ", " } else { "" };
            page.omit(contents.size.map(|size| size - shown));
        }
        page.text.push(close);
        Ok(())
    }

    /// Instance fields that a JDK class declares, whatever a subclass calls its own.
    async fn library_fields<const N: usize>(
        &mut self,
        object: ObjectId,
        names: [&str; N],
    ) -> Result<[Value; N]> {
        let subject = self.subject(object).await?;
        let classes = || subject.lineage.iter().filter(|class| is_jdk(class.name()));
        let find = |name: &str| {
            let mut fields = classes().flat_map(|class| &class.fields);
            let field =
                fields.find(|field| field.name == name && !access(field.modifiers).is_static());
            field.map(|field| field.id).ok_or_else(unknown_layout)
        };
        let fields = names.into_iter().map(find).collect::<Result<_>>()?;
        let values = self.session.connection().send(object_reference::GetValues { object, fields });
        values.await?.try_into().map_err(|_| Error::Malformed("a value is missing".into()))
    }
}

const PATH: &str = "java.nio.file.Path";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fields {
    Own,
    Library,
}

fn element_limit(page: &Page) -> usize {
    if page.level == 0 { MAX_ELEMENTS } else { MAX_NESTED_ELEMENTS }
}

fn brackets(subject: &Subject) -> [char; 2] {
    if subject.is("java.util.Map") { ['{', '}'] } else { ['[', ']'] }
}

fn describes_itself(subject: &Subject) -> bool {
    let mut classes = subject.lineage.iter().filter(|class| class.declared != Type::object());
    classes.any(|class| is_jdk(class.name()) && class.methods.iter().any(|m| m.name == "toString"))
}

fn unknown_layout() -> Error {
    Error::NotFound("known layout".into())
}

/// An object may be half built or half changed, or from a JDK that lays it out otherwise. What was
/// written of it is then taken back.
fn unless_unreadable(written: Result<()>, start: usize, page: &mut Page) -> Result<bool> {
    use Error::{Hung, NotFound, NotInJava, Refused, Threw};
    match written {
        Ok(()) => Ok(true),
        Err(error @ (NotFound(_) | Threw(_) | Refused { .. } | NotInJava | Hung(_)))
            if !error.means_vm_is_gone() =>
        {
            page.text.truncate(start);
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

/// Writes a character, or a surrogate without its partner, as a literal has it.
fn escape(character: Result<char, u16>, quote: char, text: &mut String) {
    let written = match character {
        Ok('\n') => text.write_str("\\n"),
        Ok('\r') => text.write_str("\\r"),
        Ok('\t') => text.write_str("\\t"),
        Ok(special) if special == quote || special == '\\' => write!(text, "\\{special}"),
        Ok(control) if control.is_control() => write!(text, "\\u{:04x}", control as u32),
        Ok(plain) => text.write_char(plain),
        Err(lone) => write!(text, "\\u{lone:04x}"),
    };
    written.expect("a string takes any text");
}
