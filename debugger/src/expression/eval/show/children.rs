//! What an editor shows under a value: its fields, and the elements of an array or a collection.

use std::ops::Range;

use fathom_protocol::commands::{object_reference, reference_type};
use fathom_protocol::{GenericFieldInfo, ObjectId, Value};

use super::buffer::Buffer;
use super::contents::{Contents, Item, MAX_SKIPPED};
use super::inspect::Instance;
use crate::access::access;
use crate::expression::eval::context::Evaluation;
use crate::expression::{Operand, Shown, Type};
use crate::session::is_jdk;
use crate::{Error, Result};

/// The most bytes of text for a value in a list of variables.
const ROW_ROOM: usize = 200;

pub(crate) enum Shape {
    /// A primitive, null, a string or a box.
    Plain,
    Object,
    Array(usize),
    List(usize),
    /// Any other collection, or a map.
    Collection(usize),
}

impl Shape {
    /// How many elements it has, if it has elements.
    pub fn size(&self) -> Option<usize> {
        match *self {
            Self::Plain | Self::Object => None,
            Self::Array(size) | Self::List(size) | Self::Collection(size) => Some(size),
        }
    }
}

pub(crate) struct FieldValue {
    pub name: String,
    /// The class that declares it.
    pub class: Type,
    pub is_final: bool,
    pub value: Operand,
}

impl Evaluation<'_> {
    pub async fn show_in_row(&mut self, operand: &Operand) -> Result<Shown> {
        let may_invoke = self.session.can_invoke();
        self.show_on(operand, Buffer { may_invoke, ..Buffer::new(ROW_ROOM) }).await
    }

    pub async fn shape(&mut self, operand: &Operand) -> Result<Shape> {
        let Some(object) = operand.object() else { return Ok(Shape::Plain) };
        let instance = self.instance(object).await?;
        let class = &instance.supertypes[0].declared;
        if *class == Type::string() || class.unboxed().is_some() {
            return Ok(Shape::Plain);
        }
        if let Type::Array(_) = class {
            return Ok(Shape::Array(self.length(object).await?.unsigned_abs() as usize));
        }
        let size = match self.readable_contents(&instance, 0).await? {
            None => return Ok(Shape::Object),
            Some(Contents { size: Some(size), .. }) => size,
            Some(_) => self.items(object, 0..MAX_SKIPPED).await?.len(),
        };
        Ok(if instance.is("java.util.List") { Shape::List(size) } else { Shape::Collection(size) })
    }

    /// Those within the range, which for an array is within its bounds.
    pub async fn items(&mut self, object: ObjectId, range: Range<usize>) -> Result<Vec<Item>> {
        let instance = self.instance(object).await?;
        if let Type::Array(_) = instance.supertypes[0].declared {
            return Ok(self
                .elements(object, range)
                .await?
                .into_iter()
                .map(Item::Element)
                .collect());
        }
        let contents = self.readable_contents(&instance, range.end).await?.unwrap_or_default();
        Ok(contents.items.into_iter().take(range.end).skip(range.start).collect())
    }

    async fn readable_contents(
        &mut self,
        instance: &Instance,
        limit: usize,
    ) -> Result<Option<Contents>> {
        if !instance.is_collection() {
            return Ok(None);
        }
        let read = match self.contents(instance.id, limit).await {
            Err(Error::NotFound(_)) if self.session.can_invoke() => {
                self.contents_by_invoking(instance, limit).await
            }
            read => read,
        };
        match read {
            Err(error) if error.means_vm_is_gone() => Err(error),
            read => Ok(read.ok()),
        }
    }

    /// An object's instance fields, the outermost superclass's first.
    pub async fn fields(&mut self, object: ObjectId, with_jdk: bool) -> Result<Vec<FieldValue>> {
        let instance = self.instance(object).await?;
        let mut all = Vec::new();
        for class in
            instance.supertypes.iter().rev().filter(|class| with_jdk || !is_jdk(class.name()))
        {
            let own: Vec<_> =
                class.fields.iter().filter(|field| !access(field.modifiers).is_static()).collect();
            if !own.is_empty() {
                let fields = own.iter().map(|field| field.id).collect();
                let values =
                    self.session.connection().send(object_reference::GetValues { object, fields });
                all.extend(paired(&class.declared, own, values.await?)?);
            }
        }
        Ok(all)
    }

    /// The static fields that the frame's class declares.
    pub async fn statics(&mut self) -> Result<Vec<FieldValue>> {
        let class = self.frame_class().await?;
        let is_shown = |field: &&GenericFieldInfo| {
            access(field.modifiers).is_static() && !field.name.starts_with('$')
        };
        let own: Vec<_> = class.fields.iter().filter(is_shown).collect();
        let fields = own.iter().map(|field| field.id).collect();
        let values =
            self.session.connection().send(reference_type::GetValues { class: class.id, fields });
        paired(&class.declared, own, values.await?)
    }
}

fn paired(
    class: &Type,
    fields: Vec<&GenericFieldInfo>,
    values: Vec<Value>,
) -> Result<Vec<FieldValue>> {
    let pair = |(field, value): (&GenericFieldInfo, Value)| {
        Ok(FieldValue {
            name: field.name.clone(),
            class: class.clone(),
            is_final: access(field.modifiers).is_final(),
            value: Operand::new(Type::of_signature(&field.signature)?, value),
        })
    };
    fields.into_iter().zip(values).map(pair).collect()
}
