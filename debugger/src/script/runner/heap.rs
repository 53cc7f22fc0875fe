//! Commands that look for leaks. A large heap takes long to walk, so they have no time-out.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use fathom_protocol::commands::{fathom, reference_type, virtual_machine};
use fathom_protocol::{
    ClassShare, ObjectId, PathStep, ReferenceTypeId, Subject, TaggedObject, Value,
};

use super::failure::{Done, Failure};
use super::state::Runner;
use crate::expression::{Operand, Type};
use crate::script::command::SourceExpr;
use crate::script::report::{ClassEntry, Evaluated, ObjectEntry, PathEntry, Report};
use crate::session::{ClassName, Fit};

/// As the wire has it, where zero would stand for all.
fn at_least_one(most: usize) -> i32 {
    most.max(1).try_into().unwrap_or(i32::MAX)
}

fn no_such_class(name: &str) -> Failure {
    Failure::new(format!("no class `{name}` is loaded"))
}

impl Runner {
    pub(super) async fn heap(&mut self, most: usize) -> Done<Report> {
        self.require_program()?;
        let shares =
            self.session.connection().send_without_timeout(fathom::HeapHistogram {}).await?;
        let instances = shares.iter().map(|share| share.instances).sum();
        let bytes = shares.iter().map(|share| share.bytes).sum();
        let entry = |ClassShare { name, instances, bytes, retained }| ClassEntry {
            class: name,
            instances,
            bytes,
            retained,
        };
        Ok(Report::Heap {
            classes: shares.into_iter().take(most).map(entry).collect(),
            instances,
            bytes,
        })
    }

    pub(super) async fn instances(&mut self, name: &str, most: usize) -> Done<Report> {
        self.require_stop()?;
        let classes = self.classes_meant(name).await?;
        if classes.is_empty() {
            return Err(no_such_class(name));
        }
        self.forget_listed().await;
        let connection = self.session.connection();
        let counting = virtual_machine::InstanceCounts { classes: classes.clone() };
        let counts = connection.send_without_timeout(counting).await?;
        let mut found = Vec::new();
        for (class, _) in classes.into_iter().zip(&counts).filter(|(_, count)| **count > 0) {
            if found.len() < most {
                let max = at_least_one(most - found.len());
                found.extend(
                    connection
                        .send_without_timeout(reference_type::Instances { class, max })
                        .await?,
                );
            }
        }
        let count = counts.into_iter().map(i64::unsigned_abs).sum();
        self.list_objects(found.into_iter().map(|object| (object, None)), count).await
    }

    pub(super) async fn referrers(&mut self, expression: &SourceExpr, most: usize) -> Done<Report> {
        let object = self.object_of(expression).await?;
        let asking = fathom::Referrers { object, max: at_least_one(most) };
        let found = self.session.connection().send_without_timeout(asking).await?;
        self.forget_listed().await;
        let holders = found.first.into_iter().take(most).map(|each| (each.holder, Some(each.via)));
        self.list_objects(holders, found.count).await
    }

    pub(super) async fn why_alive(
        &mut self,
        text: &str,
        expression: Option<&SourceExpr>,
    ) -> Done<Report> {
        self.require_program()?;
        // As in Java, a variable hides a class of the same name.
        let object = match expression {
            Some(expression) => self.object_of(expression).await,
            None => Err(no_such_class(text)),
        };
        let subject = match object {
            Ok(object) => Subject::Object { object },
            Err(failure) => match self.classes_meant(text).await? {
                classes if classes.is_empty() => return Err(failure),
                classes => Subject::Instance { classes },
            },
        };
        let is_class = matches!(subject, Subject::Instance { .. });
        let path = self
            .session
            .connection()
            .send_without_timeout(fathom::PathFromRoot { subject })
            .await?;
        if is_class && path.steps.is_empty() {
            return Err(Failure::new(format!("`{text}` has no live instance")));
        }
        let entry = |PathStep { via, object, skipped }| PathEntry { via, object, skipped };
        Ok(Report::Path {
            steps: path.steps.into_iter().map(entry).collect(),
            strong: path.is_strong,
        })
    }

    pub(super) async fn dump(&mut self, path: &Path) -> Done<Report> {
        self.require_program()?;
        let failure = |error| Failure::new(format!("cannot write {}: {error}", path.display()));
        let file =
            File::options().write(true).create_new(true).mode(0o600).open(path).map_err(failure)?;
        let size = match self.session.connection().receive_heap_dump(file).await {
            Ok(file) => {
                file.and_then(|file| file.metadata()).map(|found| found.len()).map_err(failure)
            }
            Err(error) => Err(error.into()),
        };
        let bytes = size.inspect_err(|_| drop(fs::remove_file(path)))?;
        Ok(Report::Dump { path: path.display().to_string(), bytes })
    }

    pub(super) async fn object_of(&mut self, expression: &SourceExpr) -> Done<ObjectId> {
        let operand = self.evaluate(expression).await?;
        let what = if operand.is_null() { "null" } else { "no object of the program's" };
        operand.object().ok_or_else(|| Failure::new(format!("`{}` is {what}", expression.text)))
    }

    /// The loaded classes and array classes that the name fits best.
    async fn classes_meant(&self, name: &str) -> Done<Vec<ReferenceTypeId>> {
        let mut fitting = Vec::new();
        for info in self.session.connection().send(virtual_machine::AllClasses {}).await? {
            let Ok(class) = Type::of_signature(&info.signature) else { continue };
            let fit = ClassName(name).fit(&class.to_string()).filter(|&fit| fit > Fit::Hint);
            fitting.extend(fit.map(|fit| (fit, info.class.id)));
        }
        let best = fitting.iter().map(|&(fit, _)| fit).max();
        Ok(fitting
            .into_iter()
            .filter(|&(fit, _)| Some(fit) == best)
            .map(|(_, class)| class)
            .collect())
    }

    async fn forget_listed(&mut self) {
        let is_listed = |name: &&String| name[1..].bytes().all(|byte| byte.is_ascii_digit());
        let listed: Vec<_> = self.evaluator.variable_names().filter(is_listed).cloned().collect();
        listed.iter().for_each(|name| self.evaluator.forget(name));
        self.release_objects().await;
    }

    async fn list_objects(
        &mut self,
        found: impl Iterator<Item = (TaggedObject, Option<String>)>,
        count: u64,
    ) -> Done<Report> {
        let mut objects = Vec::new();
        for (number, (object, via)) in (1..).zip(found) {
            let name = format!("${number}");
            let mut evaluation = self.evaluation();
            let mut operand = Operand::of(Value::Object(object));
            operand.declared = evaluation.actual_type(&operand).await?;
            let shown = evaluation.show_without_calls(&operand).await?;
            evaluation.keep(&name, operand).await?;
            objects.push(ObjectEntry { object: Evaluated::new(&name, shown), via });
        }
        Ok(Report::Objects { objects, count })
    }
}
