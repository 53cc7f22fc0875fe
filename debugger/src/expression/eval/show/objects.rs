//! Writes an object: as a collection, as a known class of the JDK, through `toString`, or by its fields.

use super::buffer::{Buffer, Calls, element_limit};
use super::contents::{Contents, Item};
use super::inspect::{Instance, overrides_to_string};
use crate::access::access;
use crate::expression::Type;
use crate::expression::eval::context::Evaluation;
use crate::expression::eval::convert::RETURNS_STRING;
use crate::session::{is_jdk, simple_name};
use crate::{Error, Result};

const MAX_LEVEL: usize = 3;

const PATH: &str = "java.nio.file.Path";

/// The starts of the names of classes whose `toString` only formats their own fields.
const PLAIN_VALUES: [&str; 15] = [
    "java.math.",
    "java.time.",
    "java.net.Inet",
    "java.net.URI",
    "java.sql.Date",
    "java.sql.Time",
    "java.util.BitSet",
    "java.util.Currency",
    "java.util.Date",
    "java.util.Locale",
    "java.util.Optional",
    "java.util.UUID",
    "java.util.concurrent.atomic.LongAdder",
    "java.util.regex.Pattern",
    "sun.nio.fs.",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fields {
    Own,
    Library,
}

impl Evaluation<'_> {
    pub(super) async fn write_object(
        &mut self,
        instance: &Instance,
        out: &mut Buffer,
    ) -> Result<()> {
        let declared = &instance.supertypes[0].declared;
        if declared.unboxed().is_some() {
            let [value] = self.library_fields(instance.id, ["value"]).await?;
            return self.write(value, out).await;
        }
        if instance.is("java.lang.Enum") {
            let [name] = self.library_fields(instance.id, ["name"]).await?;
            return self.write_string(name, out).await;
        }
        if instance.is("java.lang.Throwable") {
            return self.write_exception(instance.id, out).await;
        }
        let name = declared.to_string();
        let name = simple_name(&name);
        if out.level >= MAX_LEVEL {
            out.is_shortened = true;
            out.text += &format!("{name}{{…}}");
            return Ok(());
        }
        if let Type::Array(_) = declared {
            let contents = self.array_contents(instance.id, element_limit(out)).await?;
            return self.write_contents(contents, ['[', ']'], out).await;
        }
        if instance.is_library() {
            if self.write_known(instance, out).await?
                || self.write_by_invoking(instance, out).await?
            {
                return Ok(());
            }
            // A thread's fields hold addresses, and lead to much of the VM.
            if instance.is("java.lang.Thread") {
                self.write_thread(instance.id, out).await?;
            } else {
                out.text += name;
                self.write_fields(instance, Fields::Library, out).await?;
            }
            return Ok(());
        }

        // What the program's class inherits from the JDK follows its own fields.
        out.text += name;
        let start = out.text.len();
        let has_fields = self.write_fields(instance, Fields::Own, out).await?;
        let end = out.text.len();
        out.text.push(' ');
        // Without fields of its own, a collection can only be asked for what it holds.
        let is_computed = !has_fields && instance.is_collection();
        if self.write_known(instance, out).await?
            || is_computed && self.write_by_invoking(instance, out).await?
        {
            if !has_fields {
                out.text.replace_range(start..end, "");
            }
        } else if has_fields {
            out.text.truncate(end);
        } else {
            out.text.truncate(start);
            self.write_fields(instance, Fields::Library, out).await?;
        }
        Ok(())
    }

    /// Writes what the fields of a JDK class hold, if their layout is known.
    async fn write_known(&mut self, instance: &Instance, out: &mut Buffer) -> Result<bool> {
        let start = out.text.len();
        let written = match self.contents(instance.id, element_limit(out)).await {
            Ok(contents) => self.write_contents(contents, brackets(instance), out).await,
            Err(Error::NotFound(_)) => self.write_value_class(instance, out).await,
            Err(error) => Err(error),
        };
        unless_unreadable(written, start, out)
    }

    /// Calls `toString`, or iterates over a collection. False if that is not possible.
    async fn write_by_invoking(&mut self, instance: &Instance, out: &mut Buffer) -> Result<bool> {
        let is_internal = instance.is_library()
            && !instance.supertypes[0].name().starts_with("java.")
            && !instance.is(PATH);
        let may_invoke = match out.calls {
            Calls::None => false,
            Calls::Harmless => is_plain_value(instance),
            Calls::Any => true,
        };
        if !may_invoke || is_internal {
            return Ok(false);
        }
        let start = out.text.len();
        let written = if instance.is_collection() {
            match self.contents_by_invoking(instance, element_limit(out)).await {
                Ok(contents) => self.write_contents(contents, brackets(instance), out).await,
                Err(error) => Err(error),
            }
        } else if overrides_to_string(instance) {
            match self.invoke_getter(instance.id, "toString", RETURNS_STRING).await {
                Ok(string) => self.write_string(string, out).await,
                Err(error) => Err(error),
            }
        } else {
            return Ok(false);
        };
        if matches!(written, Err(Error::NotInJava | Error::Hung(_))) {
            out.calls = Calls::None;
        }
        unless_unreadable(written, start, out)
    }

    /// Returns whether the object has any such field.
    async fn write_fields(
        &mut self,
        instance: &Instance,
        of: Fields,
        out: &mut Buffer,
    ) -> Result<bool> {
        let classes = instance.supertypes.iter().rev();
        let classes = classes.filter(|class| is_jdk(class.name()) == (of == Fields::Library));
        let mut fields: Vec<_> = classes.flat_map(|class| &class.fields).collect();
        fields.retain(|field| {
            !access(field.modifiers).is_static() && !field.name.starts_with("this$")
        });
        let [open, close] = if instance.is("java.lang.Record") { ['[', ']'] } else { ['{', '}'] };
        // The fields of a JDK class without a `toString` are internals that would not help.
        let is_opaque = of == Fields::Library && !overrides_to_string(instance);
        out.text.push(open);
        for (index, field) in fields.iter().enumerate() {
            out.text += if index > 0 { ", " } else { "" };
            if is_opaque || out.is_full() {
                out.omit(None);
                break;
            }
            // A local class keeps each variable that it captures in such a field.
            out.text += field.name.strip_prefix("val$").unwrap_or(&field.name);
            out.text.push('=');
            let value = self.field_value(instance.id, field).await?;
            self.write_part(value, out).await?;
        }
        out.text.push(close);
        Ok(!fields.is_empty())
    }

    async fn write_contents(
        &mut self,
        contents: Contents,
        [open, close]: [char; 2],
        out: &mut Buffer,
    ) -> Result<()> {
        out.text.push(open);
        let mut shown = 0;
        for item in contents.items.iter().take(element_limit(out)) {
            if out.is_full() {
                break;
            }
            out.text += if shown > 0 { ", " } else { "" };
            if let Item::Entry(key, _) = *item {
                self.write_part(key, out).await?;
                out.text.push('=');
            }
            let (Item::Entry(_, value) | Item::Element(value)) = *item;
            self.write_part(value, out).await?;
            shown += 1;
        }
        if shown < contents.size.unwrap_or(contents.items.len()) {
            out.text += if shown > 0 { ", " } else { "" };
            out.omit(contents.size.map(|size| size - shown));
        }
        out.text.push(close);
        Ok(())
    }
}

fn is_plain_value(instance: &Instance) -> bool {
    PLAIN_VALUES.iter().any(|start| instance.supertypes[0].name().starts_with(start))
}

fn brackets(instance: &Instance) -> [char; 2] {
    if instance.is("java.util.Map") { ['{', '}'] } else { ['[', ']'] }
}

/// An object may be half built or half changed, or from a JDK that lays it out otherwise. What was
/// written of it is then erased.
fn unless_unreadable(written: Result<()>, start: usize, out: &mut Buffer) -> Result<bool> {
    use Error::{Hung, NotFound, NotInJava, Refused, Threw};
    match written {
        Ok(()) => Ok(true),
        Err(error @ (NotFound(_) | Threw(_) | Refused { .. } | NotInJava | Hung(_)))
            if !error.means_vm_is_gone() =>
        {
            out.text.truncate(start);
            Ok(false)
        }
        Err(error) => Err(error),
    }
}
