//! Keeps the runner's breakpoints as the editor wants them, and tells it when one has been placed.

use std::path::Path;

use dapts::{
    Breakpoint, BreakpointEvent, BreakpointEventReason, BreakpointReason, DataBreakpointAccessType,
    SetBreakpointsArguments, SetBreakpointsResponse, SetDataBreakpointsArguments,
    SetDataBreakpointsResponse, SetExceptionBreakpointsArguments, SetExceptionBreakpointsResponse,
    SetFunctionBreakpointsArguments, SetFunctionBreakpointsResponse, event,
};

use super::state::Adapter;
use super::wanted::{Group, Wanted, Wish};
use crate::script::{BreakpointState, Done, Failure};
use crate::source_files::relative_name;

impl Adapter {
    pub async fn set_line_breakpoints(
        &mut self,
        arguments: SetBreakpointsArguments,
    ) -> Done<SetBreakpointsResponse> {
        let (group, file) = match (arguments.source.source_reference, arguments.source.path) {
            (Some(reference @ 1..), _) => {
                (Group::Archived(reference), self.source_numbered(reference)?.file)
            }
            (_, Some(path)) => {
                let file = relative_name(Path::new(&path)).unwrap_or_else(|| path.clone());
                (Group::File(path), file)
            }
            _ => return Err(Failure::new("the source has no path")),
        };
        let first = self.editor.first_line();
        let wish = |each: dapts::SourceBreakpoint| Wish {
            place: (u64::from(each.line) + 1 - u64::from(first)).to_string(),
            file: file.clone(),
            condition: each.condition,
            hits: each.hit_condition,
            message: each.log_message,
            is_alone: each.mode.as_deref() == Some("alone"),
        };
        let wishes = arguments.breakpoints.into_iter().flatten().map(wish).collect();
        Ok(SetBreakpointsResponse { breakpoints: self.replace(group, wishes).await? })
    }

    pub async fn set_function_breakpoints(
        &mut self,
        arguments: SetFunctionBreakpointsArguments,
    ) -> Done<SetFunctionBreakpointsResponse> {
        let wish = |each: dapts::FunctionBreakpoint| Wish {
            place: each.name,
            condition: each.condition,
            hits: each.hit_condition,
            ..Wish::default()
        };
        let wishes = arguments.breakpoints.into_iter().map(wish).collect();
        Ok(SetFunctionBreakpointsResponse {
            breakpoints: self.replace(Group::Functions, wishes).await?,
        })
    }

    pub async fn set_exception_breakpoints(
        &mut self,
        arguments: SetExceptionBreakpointsArguments,
    ) -> Done<SetExceptionBreakpointsResponse> {
        let plain = arguments.filters.into_iter().map(|filter| (filter, None));
        let conditional = arguments
            .filter_options
            .into_iter()
            .flatten()
            .map(|each| (each.filter_id, each.condition));
        let wishes = plain.chain(conditional).map(|(place, condition)| Wish {
            place,
            condition,
            ..Wish::default()
        });
        let breakpoints = self.replace(Group::Exceptions, wishes.collect()).await?;
        Ok(SetExceptionBreakpointsResponse { breakpoints: Some(breakpoints) })
    }

    pub async fn set_data_breakpoints(
        &mut self,
        arguments: SetDataBreakpointsArguments,
    ) -> Done<SetDataBreakpointsResponse> {
        let is_write = |each: &dapts::DataBreakpoint| {
            matches!(each.access_type, None | Some(DataBreakpointAccessType::Write))
        };
        if !arguments.breakpoints.iter().all(is_write) {
            return Err(Failure::new("only writes can be watched"));
        }
        let wish = |each: dapts::DataBreakpoint| Wish {
            place: each.data_id,
            condition: each.condition,
            hits: each.hit_condition,
            ..Wish::default()
        };
        let wishes = arguments.breakpoints.into_iter().map(wish).collect();
        Ok(SetDataBreakpointsResponse { breakpoints: self.replace(Group::Data, wishes).await? })
    }

    /// A breakpoint that has not changed keeps its id and its count of hits.
    async fn replace(&mut self, group: Group, wishes: Vec<Wish>) -> Done<Vec<Breakpoint>> {
        let mut former: Vec<_> =
            self.wanted.extract_if(.., |wanted| wanted.group == group).collect();
        let start = self.wanted.len();
        for wish in wishes {
            let wanted = match former.iter().position(|wanted| wanted.wish == wish) {
                Some(index) => former.swap_remove(index),
                None => {
                    self.last_breakpoint_id += 1;
                    let number = self.place(&group, &wish).await;
                    Wanted {
                        id: self.last_breakpoint_id,
                        group: group.clone(),
                        wish,
                        number,
                        told: Breakpoint::default(),
                    }
                }
            };
            self.wanted.push(wanted);
        }
        for number in former.into_iter().filter_map(|wanted| wanted.number.ok()) {
            if let Some(runner) = &mut self.runner {
                runner.delete(number).await?;
            }
        }
        let states = self.states();
        let tell = |wanted: &mut Wanted| {
            wanted.told = describe(wanted, &states, self.editor.first_line());
            wanted.told.clone()
        };
        Ok(self.wanted[start..].iter_mut().map(tell).collect())
    }

    async fn place(&mut self, group: &Group, wish: &Wish) -> Result<usize, String> {
        let mut command = wish.command(group).map_err(|failure| failure.message)?;
        let (Some(runner), Some(config)) = (&mut self.runner, &self.config) else {
            return Err("the program is not running".into());
        };
        if !config.is_debugged {
            return Err("the program runs without debugging".into());
        }
        if command.every.is_some() && runner.session.connection().is_replay() {
            return Err(
                "hits are not counted in a recording, which can go back; use a condition".into()
            );
        }
        if let Group::File(path) = group {
            runner.sources.remember(&wish.file, Path::new(path));
        }
        command.scope.is_alone |= !config.stops_all_threads;
        runner
            .add_breakpoint(&command)
            .await
            .map(|state| state.number)
            .map_err(|failure| failure.message)
    }

    /// In a program that has just been started.
    pub async fn place_all(&mut self) {
        for mut wanted in std::mem::take(&mut self.wanted) {
            wanted.number = self.place(&wanted.group, &wanted.wish).await;
            self.wanted.push(wanted);
        }
    }

    fn states(&self) -> Vec<BreakpointState> {
        self.runner.as_ref().map(|runner| runner.breakpoint_states()).unwrap_or_default()
    }

    pub fn announce_placements(&mut self) {
        let states = self.states();
        for wanted in self.wanted.iter_mut().filter(|_| self.runner.is_some()) {
            let breakpoint = describe(wanted, &states, self.editor.first_line());
            if std::mem::replace(&mut wanted.told, breakpoint.clone()) != breakpoint {
                let reason = BreakpointEventReason::Changed;
                self.editor.event::<event::Breakpoint>(BreakpointEvent { breakpoint, reason });
            }
        }
    }
}

fn describe(wanted: &Wanted, states: &[BreakpointState], first_line: u32) -> Breakpoint {
    let state =
        wanted.number.as_ref().map(|&number| states.iter().find(|state| state.number == number));
    let (message, reason) = match state {
        Err(failure) => (Some(failure.clone()), Some(BreakpointReason::Failed)),
        Ok(Some(BreakpointState { reason: Some(reason), suggestion, .. })) => {
            let hint = suggestion.as_ref().map(|class| format!("; did you mean `{class}`?"));
            (Some(format!("{reason}{}", hint.unwrap_or_default())), Some(BreakpointReason::Pending))
        }
        Ok(_) => (None, None),
    };
    let line = wanted.wish.place.parse::<u64>().ok().and_then(|line| {
        u32::try_from(line.saturating_add(first_line.into()).saturating_sub(1)).ok()
    });
    Breakpoint {
        id: Some(wanted.id),
        verified: message.is_none(),
        message,
        reason,
        line,
        ..Breakpoint::default()
    }
}
