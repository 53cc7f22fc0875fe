//! Expressions that a person types or points at, and the commands that an editor has no button for.

use dapts::{
    CompletionItem, CompletionItemType, CompletionsArguments, CompletionsResponse,
    EvaluateArguments, EvaluateArgumentsContext, EvaluateResponse, SetExpressionArguments,
    SetExpressionResponse,
};

use super::handles::Content;
use super::state::{Adapter, Sequel};
use super::wanted::expression;
use crate::expression::MemberKind;
use crate::expression::syntax::{self, Expr, Kind};
use crate::script::command::Command;
use crate::script::{Done, Failure, Palette, Script};

/// No more of the text before the cursor is searched for an expression.
const LONGEST_OWNER: usize = 500;

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The operand that a text ends with, such as `a.b(c)` in `1 + a.b(c)`.
fn last_operand(text: &str) -> Option<Expr> {
    let mut depth = 0;
    let mut is_in_string = false;
    let belongs = |&(_, character): &(usize, char)| {
        match character {
            '"' => is_in_string = !is_in_string,
            ')' | ']' if !is_in_string => depth += 1,
            '(' | '[' if !is_in_string => depth -= 1,
            _ => return is_in_string || depth > 0 || is_word(character) || character == '.',
        }
        depth >= 0
    };
    let (start, _) = text.char_indices().rev().take(LONGEST_OWNER).take_while(belongs).last()?;
    syntax::parse(&text[start..]).ok()
}

fn may_have_effects(kind: &Kind) -> bool {
    use Kind::*;
    matches!(kind, Assign(..) | Increment(..) | Call(..) | New(..) | Switch(..) | Matches(..))
}

impl Adapter {
    pub async fn evaluate(&mut self, arguments: EvaluateArguments) -> Done<EvaluateResponse> {
        use EvaluateArgumentsContext::{Clipboard, Hover, Repl};
        let text = arguments.expression.trim().trim_end_matches(';');
        let parsed = expression(text);
        let is_command = parsed.is_err() && arguments.context == Some(Repl);
        if is_command
            && let Ok(Script(mut statements)) = Script::parse(text)
            && let Some(statement) = statements.pop()
        {
            if !statements.is_empty() {
                return Err(Failure::new("the console takes one command at a time"));
            }
            let result = self.run_command(statement.command, arguments.frame_id).await?;
            return Ok(EvaluateResponse { result, ..Default::default() });
        }
        let frame = self.frame(arguments.frame_id)?;
        let parsed = parsed?;
        if arguments.context == Some(Hover) && parsed.tree.has(may_have_effects) {
            return Err(Failure::new("a hover neither assigns nor calls; use the console"));
        }
        let runner = self.at(frame).await?;
        let value = runner.evaluate(&parsed).await?;
        let whole = match arguments.context {
            Some(Repl) => Some(runner.evaluation().show(&value).await?.display),
            Some(Clipboard) => Some(runner.evaluation().show_whole(&value).await?.text),
            _ => None,
        };
        let path =
            if parsed.tree.is_assignable() { parsed.text } else { format!("({})", parsed.text) };
        let shown = self.show(frame, Content::Value(value, Some(path))).await?;
        Ok(EvaluateResponse {
            result: whole.unwrap_or(shown.value),
            ty: shown.ty,
            variables_reference: shown.variables_reference,
            named_variables: shown.named_variables,
            indexed_variables: shown.indexed_variables,
            ..Default::default()
        })
    }

    async fn run_command(&mut self, command: Command, frame: Option<u64>) -> Done<String> {
        if let Some(frame) = frame {
            self.at(self.frames.get(frame)?).await?;
        }
        match command {
            Command::LastWrite(_) | Command::Born(_) | Command::Goto(_) => {
                self.go_back(command).map(|()| String::new())
            }
            Command::Return(_) => {
                self.sequel = Some(Sequel::Move(command.into()));
                Ok(String::new())
            }
            Command::History(_)
            | Command::Heap(_)
            | Command::Instances(..)
            | Command::Referrers(..)
            | Command::WhyAlive(..)
            | Command::Dump(_)
            | Command::Mark(_)
            | Command::Let(..)
            | Command::Set(..)
            | Command::Print(_)
            | Command::Redefine(_)
            | Command::Filter(_) => {
                self.runner()?.command(&command).await?;
                let texts =
                    self.reports.take().into_iter().map(|report| report.to_text(Palette::Plain));
                Ok(texts.collect::<String>().trim_end().to_owned())
            }
            _ => Err(Failure::new(
                "the console takes an expression, or one of born, dump, filter, goto, heap, history, instances, last-write, let, mark, redefine, referrers, return and why-alive",
            )),
        }
    }

    pub async fn set_expression(
        &mut self,
        arguments: SetExpressionArguments,
    ) -> Done<SetExpressionResponse> {
        let frame = self.frame(arguments.frame_id)?;
        let target = expression(&arguments.expression)?;
        let source = expression(&arguments.value)?;
        let value = self.at(frame).await?.evaluation().set(&target.tree, &source.tree).await?;
        let shown = self.show(frame, Content::Value(value, Some(target.text))).await?;
        Ok(SetExpressionResponse {
            value: shown.value,
            ty: shown.ty,
            variables_reference: Some(shown.variables_reference),
            named_variables: shown.named_variables,
            indexed_variables: shown.indexed_variables,
            ..Default::default()
        })
    }

    pub async fn completions(
        &mut self,
        arguments: CompletionsArguments,
    ) -> Done<CompletionsResponse> {
        let line = arguments.line.map_or(0, |line| line.saturating_sub(self.editor.first_line()));
        let line = arguments.text.lines().nth(line as usize).unwrap_or_default();
        let column = arguments.column.saturating_sub(self.editor.first_column());
        let typed = String::from_utf16_lossy(
            &line.encode_utf16().take(column as usize).collect::<Vec<_>>(),
        );
        let (before, prefix) = typed.split_at(typed.trim_end_matches(is_word).len());
        let owner = before.strip_suffix('.').map(last_operand);
        let frame = self.frame(arguments.frame_id)?;
        let mut evaluation = self.at(frame).await?.evaluation();
        let names = match owner {
            Some(None) => Default::default(),
            // What is half typed need not make sense.
            owner => evaluation.names_after(owner.flatten().as_ref()).await.unwrap_or_default(),
        };
        let start = before.encode_utf16().count() as u64 + u64::from(self.editor.first_column());
        let item = |(kind, label)| CompletionItem {
            label,
            ty: Some(match kind {
                MemberKind::Local => CompletionItemType::Variable,
                MemberKind::Field => CompletionItemType::Field,
                MemberKind::Method => CompletionItemType::Method,
            }),
            text: None,
            detail: None,
            sort_text: None,
            start: Some(start),
            length: Some(prefix.encode_utf16().count() as u64),
            selection_start: None,
            selection_length: None,
        };
        let fitting = names
            .into_iter()
            .filter(|(_, name)| name.to_lowercase().starts_with(&prefix.to_lowercase()));
        Ok(CompletionsResponse { targets: fitting.map(item).collect() })
    }
}
