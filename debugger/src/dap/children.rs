//! The children of a scope or a value, each with the expressions that name it.

use std::ops::Range;

use fathom_protocol::ObjectId;

use super::handles::{Content, Parent};
use super::state::Adapter;
use crate::Error;
use crate::expression::{FieldValue, Item, Operand, Shape, Type};
use crate::script::{Done, Failure};
use crate::session::simple_name;

/// The debugger's variable that holds a child's parent while the child is set or searched for.
pub const OWNER: &str = "$owner";

const MOST_ELEMENTS: usize = 100_000;

pub struct Child {
    pub name: String,
    pub content: Content,
    pub storage: Storage,
}

pub enum Storage {
    Local,
    /// A static one has no object.
    Field {
        class: Type,
        name: String,
        object: Option<Operand>,
        is_final: bool,
    },
    Element(Operand, usize),
    ListElement(Operand, usize),
    None,
}

impl Child {
    fn fixed(name: &str, value: Operand, path: Option<String>) -> Self {
        Self { name: name.into(), content: Content::Value(value, path), storage: Storage::None }
    }

    /// Stands for children that cannot be shown, and says why.
    pub fn excuse(name: &str, reason: &impl ToString) -> Self {
        Self::fixed(name, Operand::text(reason.to_string().encode_utf16().collect()), None)
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.storage, Storage::None | Storage::Field { is_final: true, .. })
    }
}

fn of_fields(fields: Vec<FieldValue>, object: Option<&Operand>, path: Option<&str>) -> Vec<Child> {
    let is_hidden =
        |index: usize| fields[index + 1..].iter().any(|later| later.name == fields[index].name);
    let child = |(index, field): (usize, &FieldValue)| {
        let FieldValue { name, class, is_final, value } = field;
        let (label, path) = match object {
            _ if is_hidden(index) => {
                (format!("{name} ({})", simple_name(&class.to_string())), None)
            }
            Some(_) => (name.clone(), path.map(|path| format!("{path}.{name}"))),
            None => (name.clone(), Some(format!("{class}.{name}"))),
        };
        let object = object.map(|object| Operand { declared: class.clone(), ..object.clone() });
        let storage = Storage::Field {
            class: class.clone(),
            name: name.clone(),
            object,
            is_final: *is_final,
        };
        Child { name: label, content: Content::Value(value.clone(), path), storage }
    };
    fields.iter().enumerate().map(child).collect()
}

impl Adapter {
    /// All but the elements.
    pub async fn named_children(&mut self, parent: &Parent) -> Done<Vec<Child>> {
        let runner = self.at(parent.frame).await?;
        Ok(match &parent.content {
            Content::Locals => self.locals(parent).await?,
            Content::Statics => of_fields(runner.evaluation().statics().await?, None, None),
            Content::Entry(key, value) => {
                vec![
                    Child::fixed("key", Operand::of(*key), None),
                    Child::fixed("value", Operand::of(*value), None),
                ]
            }
            Content::Value(value, path) => {
                let shape = runner.evaluation().shape(value).await?;
                let with_jdk = matches!(shape, Shape::Object);
                let fields = runner.evaluation().fields(object_of(value)?, with_jdk).await?;
                of_fields(fields, Some(value), path.as_deref())
            }
        })
    }

    async fn locals(&mut self, parent: &Parent) -> Done<Vec<Child>> {
        let frame = parent.frame;
        let outcome = self.outcome.filter(|outcome| outcome.0 == frame.thread && frame.index == 0);
        let runner = self.runner()?;
        let mut names: Vec<_> = outcome.map(|outcome| outcome.1).into_iter().collect();
        names.extend(runner.session.this(frame.index).await?.map(|_| "this"));
        let mut children = Vec::new();
        for name in names {
            let value = runner.evaluate(&super::wanted::expression(name)?).await?;
            children.push(Child::fixed(name, value, Some(name.into())));
        }
        match runner.session.locals(frame.index).await {
            Ok(locals) => {
                for local in locals {
                    let value = Operand::new(Type::of_signature(&local.signature)?, local.value);
                    let content = Content::Value(value, Some(local.name.clone()));
                    children.push(Child { name: local.name, content, storage: Storage::Local });
                }
            }
            Err(error @ (Error::NoVariableTable(_) | Error::ObsoleteFrame)) => {
                children.push(Child::excuse("(no locals)", &error));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(children)
    }

    /// The elements within the range, and how many there are in all.
    pub async fn indexed_children(
        &mut self,
        parent: &Parent,
        range: Range<usize>,
    ) -> Done<(Vec<Child>, usize)> {
        let Content::Value(owner, path) = &parent.content else { return Ok((Vec::new(), 0)) };
        let mut evaluation = self.at(parent.frame).await?.evaluation();
        let shape = evaluation.shape_by_asking(owner).await?;
        let size = shape.size().unwrap_or(0);
        let range = range.start.min(size)..range.end.min(size);
        if range.len() > MOST_ELEMENTS {
            return Err(Failure::new(format!(
                "ask for at most {MOST_ELEMENTS} elements at a time"
            )));
        }
        let items = if range.is_empty() {
            Vec::new()
        } else {
            evaluation.items(object_of(owner)?, range.clone()).await?
        };
        let child = |(index, item): (usize, Item)| {
            let (suffix, storage) = match shape {
                Shape::Array(_) => {
                    (Some(format!("[{index}]")), Storage::Element(owner.clone(), index))
                }
                Shape::List(_) => {
                    (Some(format!(".get({index})")), Storage::ListElement(owner.clone(), index))
                }
                _ => (None, Storage::None),
            };
            let content = match item {
                Item::Element(value) => Content::Value(
                    Operand::of(value),
                    path.clone().zip(suffix).map(|(path, suffix)| path + &suffix),
                ),
                Item::Entry(key, value) => Content::Entry(key, value),
            };
            Child { name: format!("[{index}]"), content, storage }
        };
        Ok((range.zip(items).map(child).collect(), size))
    }

    pub async fn child_named(&mut self, parent: &Parent, name: &str) -> Done<Child> {
        let index =
            name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse::<usize>().ok());
        let children = match index {
            Some(index) => self.indexed_children(parent, index..index.saturating_add(1)).await?.0,
            None => self.named_children(parent).await?,
        };
        let found = children.into_iter().find(|child| child.name == name);
        found.ok_or_else(|| Failure::new(format!("there is no variable `{name}`")))
    }

    /// An expression for the child, which holds until [`OWNER`] is given another value.
    pub async fn name_of(&mut self, child: &Child) -> Done<String> {
        let (owner, text) = match &child.storage {
            Storage::Local => return Ok(child.name.clone()),
            Storage::Field { class, name, object: None, .. } => {
                return Ok(format!("{class}.{name}"));
            }
            Storage::Field { name, object: Some(object), .. } => {
                (object, format!("{OWNER}.{name}"))
            }
            Storage::Element(array, index) => (array, format!("{OWNER}[{index}]")),
            Storage::ListElement(list, index) => (list, format!("{OWNER}.get({index})")),
            Storage::None => {
                return Err(Failure::new(format!(
                    "`{}` is no local, field or element",
                    child.name
                )));
            }
        };
        self.runner()?.evaluation().keep(OWNER, owner.clone()).await?;
        Ok(text)
    }
}

fn object_of(value: &Operand) -> Done<ObjectId> {
    value.object().ok_or_else(|| Failure::new("that value has no children"))
}
