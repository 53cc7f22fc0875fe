//! What an editor shows under a value: its fields, and the elements of an array or a collection.

use std::ops::Range;

use fathom_protocol::commands::{object_reference, reference_type};
use fathom_protocol::{GenericFieldInfo, ObjectId, Value};

use super::buffer::Calls;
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
    /// A collection that only its own methods can read. They may block, so they are called only on request.
    Opaque,
}

impl Shape {
    fn of_collection(instance: &Instance, size: usize) -> Self {
        if instance.is("java.util.List") { Self::List(size) } else { Self::Collection(size) }
    }

    /// How many elements it has, if it has elements.
    pub fn size(&self) -> Option<usize> {
        match *self {
            Self::Plain | Self::Object | Self::Opaque => None,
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
        self.show_on(operand, self.invoking_buffer(ROW_ROOM, Calls::Harmless)).await
    }

    /// It runs no code in the program.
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
        if !instance.is_collection() {
            return Ok(Shape::Object);
        }
        let size = match self.contents(object, 0).await {
            Ok(Contents { size: Some(size), .. }) => Ok(size),
            Ok(_) => {
                self.contents(object, MAX_SKIPPED).await.map(|all| all.items.len().min(MAX_SKIPPED))
            }
            Err(error) => Err(error),
        };
        match size {
            Ok(size) => Ok(Shape::of_collection(&instance, size)),
            Err(error) if error.means_vm_is_gone() => Err(error),
            Err(_) if self.session.can_invoke() => Ok(Shape::Opaque),
            Err(_) => Ok(Shape::Object),
        }
    }

    /// Like [`shape`](Self::shape), but an opaque collection is asked for its size.
    pub async fn shape_by_asking(&mut self, operand: &Operand) -> Result<Shape> {
        match (self.shape(operand).await?, operand.object()) {
            (Shape::Opaque, Some(object)) => {
                let instance = self.instance(object).await?;
                let size = self.contents_by_invoking(&instance, 0).await?.size;
                Ok(Shape::of_collection(&instance, size.unwrap_or(0)))
            }
            (shape, _) => Ok(shape),
        }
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
        let contents = match self.contents(object, range.end).await {
            Err(Error::NotFound(_)) => self.contents_by_invoking(&instance, range.end).await?,
            contents => contents?,
        };
        Ok(contents.items.into_iter().take(range.end).skip(range.start).collect())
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
