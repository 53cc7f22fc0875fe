//! Answers each message, and handles the program's events in between.

use dapts::{IRequest, Request, request};
use serde::Deserialize;
use serde_json::{Value, json};

use super::config::Config;
use super::inbox::Message;
use super::state::{Adapter, Sequel};
use crate::script::command::{Command, StepKind};
use crate::script::{Done, Failure};

fn parse<T: for<'a> Deserialize<'a>>(arguments: &Value) -> Done<T> {
    let none = json!({});
    let arguments = if arguments.is_null() { &none } else { arguments };
    T::deserialize(arguments)
        .map_err(|error| Failure::new(format!("the arguments are wrong: {error}")))
}

/// Each arm has a request's type, a name for its arguments if it takes any, and what gives its response.
macro_rules! answer {
    ($request:expr; $($kind:ident $(($arguments:pat))? => $response:expr,)*) => {
        $(if $request.command == <request::$kind>::COMMAND {
            $(let $arguments: <request::$kind as IRequest>::Arguments = parse(&$request.arguments)?;)?
            let response: <request::$kind as IRequest>::Response = $response;
            return Ok(json!(response));
        })*
    };
}

impl Adapter {
    pub async fn handle(&mut self, message: Message) {
        match message {
            Message::Request(request) => self.serve(&request).await,
            Message::Response(_) => {}
            Message::Malformed { seq, fault } => {
                let request = Request { seq, command: String::new(), arguments: Value::Null };
                self.editor.respond(&request, Err(fault));
            }
            Message::Fault(fault) => self.editor.alert(fault),
            Message::End => self.disconnect(None).await,
        }
    }

    pub async fn idle(&mut self) {
        if let Some(runner) = &mut self.runner {
            let idled = if runner.is_running() { runner.idle().await } else { Ok(()) };
            if runner.session.connection().is_closed() && !runner.is_running() {
                runner.notice_end().await;
            }
            runner.pass_characters();
            idled.unwrap_or_else(|failure| self.editor.alert(failure));
        }
        self.replace_changed_classes().await;
        self.announce().await;
    }

    async fn serve(&mut self, request: &Request) {
        let answer = match self.inbox.cancellation.begin(request) {
            true => self.answer(request).await,
            false => Err(Failure::new("cancelled")),
        };
        let has_failed = answer.is_err();
        self.editor.respond(request, answer.map_err(|failure| failure.message));
        match self.sequel.take() {
            Some(Sequel::Configure) => self.invite_configuration(),
            Some(Sequel::Move(command)) => self.make_move(&command).await,
            None => {}
        }
        self.inbox.cancellation.end();
        self.editor.end_progress();
        if let Some(runner) = self.runner.as_mut().filter(|_| has_failed) {
            runner.notice_end().await;
        }
        self.announce().await;
    }

    async fn answer(&mut self, request: &Request) -> Done<Value> {
        answer! { request;
            Initialize(arguments) => self.initialize(arguments)?,
            Launch => self.start(Config::of_launch(&request.arguments)?).await?,
            Attach => self.start(Config::of_attach(&request.arguments)?).await?,
            ConfigurationDone => self.end_configuration().await?,
            Restart => self.restart(&request.arguments["arguments"]).await?,
            Terminate => self.terminate().await?,
            Disconnect(arguments) => self.disconnect(arguments.terminate_debuggee).await,
            Cancel => (),

            SetBreakpoints(arguments) => self.set_line_breakpoints(arguments).await?,
            SetFunctionBreakpoints(arguments) => self.set_function_breakpoints(arguments).await?,
            SetExceptionBreakpoints(arguments) => self.set_exception_breakpoints(arguments).await?,
            SetDataBreakpoints(arguments) => self.set_data_breakpoints(arguments).await?,
            DataBreakpointInfo(arguments) => self.data_breakpoint_info(arguments).await?,

            Continue => self.go_on(request.arguments["threadId"].as_u64()).await?,
            Pause(arguments) => self.pause(arguments.thread_id).await?,
            Next(it) => self.step(it.thread_id, StepKind::Over, it.granularity, None).await?,
            StepIn(it) => self.step(it.thread_id, StepKind::Into, it.granularity, it.target_id).await?,
            StepOut(it) => self.step(it.thread_id, StepKind::Out, None, None).await?,
            StepInTargets(arguments) => self.step_in_targets(arguments.frame_id).await?,
            StepBack(it) => self.step_back(it.thread_id, it.granularity).await?,
            ReverseContinue => self.go_back(Command::ReverseContinue)?,
            RestartFrame(arguments) => self.restart_frame(arguments.frame_id).await?,

            Threads => self.threads().await?,
            StackTrace(arguments) => self.stack_trace(arguments).await?,
            Source(arguments) => self.source(&arguments)?,
            ExceptionInfo(arguments) => self.exception_info(arguments.thread_id).await?,
            Scopes(arguments) => self.scopes(arguments.frame_id).await?,
            Variables(arguments) => self.variables(arguments).await?,
            SetVariable(arguments) => self.set_variable(arguments).await?,
            SetExpression(arguments) => self.set_expression(arguments).await?,
            Evaluate(arguments) => self.evaluate(arguments).await?,
            Completions(arguments) => self.completions(arguments).await?,
        }
        match request.command.as_str() {
            "lastWrite" => self.last_write(parse(&request.arguments)?).await.map(|()| Value::Null),
            other => Err(Failure::new(format!("Fathom does not offer the request `{other}`"))),
        }
    }
}
