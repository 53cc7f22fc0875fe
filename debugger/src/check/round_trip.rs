//! The move that steps back in a replay and returns, and checks that all is as it was.

use fathom_protocol::commands::fathom;
use fathom_protocol::{Goal, Reached};

use super::checker::Checker;
use super::code::{Stack, stoppable_caller};
use super::moves::StepKind;
use super::replay::{Recorded, Witness};
use super::rules::{Finding, Rule, same_frames};
use crate::Result;
use crate::session::jdk_classes;

impl Checker<'_> {
    pub async fn round_trip(&mut self, kind: StepKind, before: &Stack) -> Result<()> {
        let is_last = kind == StepKind::Out && stoppable_caller(before).is_none();
        let kind = if is_last { StepKind::Over } else { kind };
        self.history.push(Recorded::RoundTrip(kind));
        // Step requests do not carry over.
        self.driver.handover.disarm_all().await?;
        let connection = self.driver.session.connection().clone();
        let travel = |goal| connection.send_without_timeout(fathom::Travel { goal });
        let moment = self.driver.session.moment().await?;
        let locals = self.locals().await?;

        let thread = self.driver.thread;
        let (size, depth) = kind.size_and_depth();
        let back = travel(Goal::Step { thread, size, depth, excluded: jdk_classes() }).await?;
        if back.reached == Reached::Goal {
            self.read_stack().await?;
            let deepest = match kind {
                StepKind::Out => before.len() - 1,
                StepKind::Over => before.len(),
                StepKind::Into | StepKind::Bytecode => usize::MAX,
            };
            let is_earlier = back.moment.time <= moment.time && back.moment != moment;
            if !is_earlier || back.thread != thread || self.stack.len() > deepest {
                let (name, depth) = (kind.name(), self.stack.len());
                self.travel_failed(format!(
                    "a backward {name} from moment {moment} ended at {}, at depth {depth}",
                    back.moment
                ));
            }
        }

        let returned = travel(Goal::Moment { moment }).await?;
        self.arrive().await?;
        if returned.moment != moment || !same_frames(&self.stack, before) {
            self.travel_failed(format!(
                "going back to moment {moment} ended at {}, or with another stack",
                returned.moment
            ));
            return Ok(());
        }
        self.compare_locals(&locals, Rule::Travel, "going back and forward").await
    }

    fn travel_failed(&mut self, message: String) {
        let witness = Witness::Unchanged { frame: 0, expression: "$depth * 100000 + $line".into() };
        self.findings.push(Finding { rule: Rule::Travel, message, witness });
    }
}
