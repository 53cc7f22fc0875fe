//! Shows and sets variables.

use std::time::Duration;

use dapts::{
    DataBreakpointAccessType, DataBreakpointInfoArguments, DataBreakpointInfoResponse, Scope,
    ScopePresentationHint, ScopesResponse, SetVariableArguments, SetVariableResponse, Variable,
    VariablePresentationHint, VariablePresentationHintAttributes, VariablesArguments,
    VariablesArgumentsFilter, VariablesResponse,
};
use serde::Deserialize;

use super::children::{Child, Storage};
use super::handles::{Content, FrameRef, Parent};
use super::state::Adapter;
use super::wanted::{data_id, expression};
use crate::expression::{Operand, Shape};
use crate::script::command::Command;
use crate::script::{Done, Failure};

/// For an editor that neither pages nor filters.
const UNPAGED_ELEMENTS: usize = 1_000;
/// For all the calls of one request. One may wait for a lock of a stopped thread.
const SHOWING_TIME: Duration = Duration::from_secs(3);

/// The arguments of Fathom's own request. They name a variable as those of `dataBreakpointInfo` do.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LastWriteArguments {
    name: String,
    variables_reference: Option<u32>,
    frame_id: Option<u64>,
}

fn row(name: String, value: String) -> Variable {
    Variable {
        name,
        value,
        variables_reference: 0,
        ty: None,
        evaluate_name: None,
        indexed_variables: None,
        named_variables: None,
        presentation_hint: None,
        memory_reference: None,
        declaration_location_reference: None,
        value_location_reference: None,
    }
}

impl Adapter {
    pub async fn scopes(&mut self, frame: u64) -> Done<ScopesResponse> {
        let frame = self.frames.get(frame)?;
        let has_statics =
            self.at(frame).await?.evaluation().statics().await.is_ok_and(|all| !all.is_empty());
        let mut scope = |name: &str, content, presentation_hint| Scope {
            name: name.into(),
            variables_reference: self.parents.add(Parent { frame, content }),
            presentation_hint,
            expensive: false,
            named_variables: None,
            indexed_variables: None,
            source: None,
            line: None,
            column: None,
            end_line: None,
            end_column: None,
        };
        let mut scopes =
            vec![scope("Locals", Content::Locals, Some(ScopePresentationHint::Locals))];
        scopes.extend(has_statics.then(|| scope("Statics", Content::Statics, None)));
        Ok(ScopesResponse { scopes })
    }

    pub async fn variables(&mut self, arguments: VariablesArguments) -> Done<VariablesResponse> {
        let parent = self.parents.get(arguments.variables_reference)?;
        self.runner()?.session.limit_calls(Some(SHOWING_TIME));
        let variables = self.page(parent, arguments).await;
        self.runner()?.session.limit_calls(None);
        Ok(VariablesResponse { variables: variables? })
    }

    async fn page(&mut self, parent: Parent, arguments: VariablesArguments) -> Done<Vec<Variable>> {
        let start = arguments.start.unwrap_or(0) as usize;
        let count = arguments.count.filter(|&count| count > 0).map(|count| count as usize);
        let mut children = Vec::new();
        let mut left_out = 0;
        if arguments.filter != Some(VariablesArgumentsFilter::Indexed) {
            children = self.named_children(&parent).await?;
        }
        let first = start.saturating_sub(children.len());
        children = children.into_iter().skip(start).take(count.unwrap_or(usize::MAX)).collect();
        if arguments.filter != Some(VariablesArgumentsFilter::Named) {
            let is_plain = count.is_none() && arguments.filter.is_none();
            let room = match count {
                Some(count) => count - children.len(),
                None if is_plain => UNPAGED_ELEMENTS,
                None => usize::MAX,
            };
            let end = first.saturating_add(room);
            match self.indexed_children(&parent, first..end).await {
                Ok((elements, size)) => {
                    let reached = first + elements.len();
                    if is_plain {
                        left_out = size.saturating_sub(reached);
                    } else if reached < end.min(size) {
                        return Err(Failure::new("not all of those elements could be read"));
                    }
                    children.extend(elements);
                }
                // The fields are still worth showing, unless the stop has been lost.
                Err(failure) if is_plain && self.runner()?.session.stop().is_ok() => {
                    children.push(Child::excuse("(no elements)", &failure));
                }
                Err(failure) => return Err(failure),
            }
        }
        let mut variables = self.show_all(parent.frame, children).await?;
        variables.extend((left_out > 0).then(|| row("…".into(), format!("{left_out} more"))));
        Ok(variables)
    }

    async fn show_all(&mut self, frame: FrameRef, children: Vec<Child>) -> Done<Vec<Variable>> {
        let mut variables = Vec::new();
        for child in children {
            let attributes =
                child.is_read_only().then(|| vec![VariablePresentationHintAttributes::ReadOnly]);
            let presentation_hint = attributes.map(|all| VariablePresentationHint {
                attributes: Some(all),
                kind: None,
                lazy: None,
                visibility: None,
            });
            let shown = self.show(frame, child.content).await?;
            variables.push(Variable { name: child.name, presentation_hint, ..shown });
        }
        Ok(variables)
    }

    /// The variable has no name yet.
    pub async fn show(&mut self, frame: FrameRef, content: Content) -> Done<Variable> {
        let mut evaluation = self.runner()?.evaluation();
        let (mut variable, shape) = match &content {
            Content::Value(value, path) => {
                let shown = evaluation.show_in_row(value).await?;
                let variable = row(String::new(), shown.display);
                let mut variable =
                    Variable { ty: Some(shown.type_name), evaluate_name: path.clone(), ..variable };
                let shape = evaluation.shape(value).await?;
                // An editor that pages asks for a collection's fields only if it is told of them.
                if let (Shape::List(_) | Shape::Collection(_), Some(object)) =
                    (&shape, value.object())
                {
                    let fields = evaluation.fields(object, false).await?;
                    variable.named_variables = Some(fields.len() as u32);
                }
                (variable, shape)
            }
            Content::Entry(key, value) => {
                let key = evaluation.show_in_row(&Operand::of(*key)).await?.display;
                let value = evaluation.show_in_row(&Operand::of(*value)).await?.display;
                (row(String::new(), format!("{key} → {value}")), Shape::Object)
            }
            Content::Locals | Content::Statics => unreachable!("a scope is no child"),
        };
        if !matches!(shape, Shape::Plain) {
            variable.variables_reference = self.parents.add(Parent { frame, content });
            variable.indexed_variables = shape.size().map(|size| size as u32);
        }
        Ok(variable)
    }

    pub async fn set_variable(
        &mut self,
        arguments: SetVariableArguments,
    ) -> Done<SetVariableResponse> {
        let parent = self.parents.get(arguments.variables_reference)?;
        let source = expression(&arguments.value)?;
        let child = self.child_named(&parent, &arguments.name).await?;
        let target = expression(&self.name_of(&child).await?)?;
        let value = self.runner()?.evaluation().set(&target.tree, &source.tree).await?;
        let shown = self.show(parent.frame, Content::Value(value, None)).await?;
        Ok(SetVariableResponse {
            value: shown.value,
            ty: shown.ty,
            variables_reference: Some(shown.variables_reference),
            indexed_variables: shown.indexed_variables,
            named_variables: shown.named_variables,
            ..Default::default()
        })
    }

    pub async fn data_breakpoint_info(
        &mut self,
        arguments: DataBreakpointInfoArguments,
    ) -> Done<DataBreakpointInfoResponse> {
        let field = match arguments.variables_reference {
            Some(reference) => {
                let parent = self.parents.get(reference)?;
                match self.child_named(&parent, &arguments.name).await?.storage {
                    Storage::Field { class, name, object, .. } => {
                        Some((class, name, object.and_then(|object| object.object())))
                    }
                    _ => None,
                }
            }
            None => {
                let frame = self.frame(arguments.frame_id)?;
                let named = expression(&arguments.name)?;
                self.at(frame).await?.evaluation().field_named_by(&named.tree).await?
            }
        };
        let Some((class, name, object)) = field else {
            return Ok(DataBreakpointInfoResponse {
                description: "only a field can be watched".into(),
                ..Default::default()
            });
        };
        Ok(DataBreakpointInfoResponse {
            data_id: Some(data_id(&class.to_string(), &name, object)),
            description: format!("{class}.{name}"),
            access_types: Some(vec![DataBreakpointAccessType::Write]),
            can_persist: Some(object.is_none()),
        })
    }

    pub async fn last_write(&mut self, arguments: LastWriteArguments) -> Done {
        let text = match arguments.variables_reference {
            Some(reference) => {
                let child =
                    self.child_named(&self.parents.get(reference)?, &arguments.name).await?;
                self.name_of(&child).await?
            }
            None => {
                let frame = self.frame(arguments.frame_id)?;
                self.at(frame).await?;
                arguments.name.clone()
            }
        };
        let mut variable = expression(&text)?;
        self.runner()?.evaluation().locate(&variable.tree).await?;
        variable.text = arguments.name;
        self.go_back(Command::LastWrite(variable))
    }
}
