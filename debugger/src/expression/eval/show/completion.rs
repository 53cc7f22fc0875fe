//! The names that may follow a dot, or begin an expression. No code of the program's is run to find them.

use std::collections::BTreeSet;

use crate::Result;
use crate::access::access;
use crate::expression::Type;
use crate::expression::eval::context::{Evaluation, Mode};
use crate::expression::eval::names::Owner;
use crate::expression::syntax::Expr;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MemberKind {
    Local,
    Field,
    Method,
}

impl Evaluation<'_> {
    pub async fn names_after(
        &mut self,
        owner: Option<&Expr>,
    ) -> Result<BTreeSet<(MemberKind, String)>> {
        let mut names = BTreeSet::new();
        self.mode = Mode::TypeOnly;
        self.may_load = false;
        let (classes, has_instance) = match owner {
            None => {
                let locals = self.session.locals(self.frame).await.unwrap_or_default();
                names.extend(locals.into_iter().map(|local| (MemberKind::Local, local.name)));
                let classes = self.enclosing_classes().await?.into_iter().map(|class| class.id);
                (classes.collect(), self.session.this(self.frame).await?.is_some())
            }
            Some(owner) => match self.owner(owner).await? {
                Owner::Class(class) => (vec![class.id], false),
                Owner::Value(value) => {
                    if let Type::Array(_) = value.declared {
                        names.insert((MemberKind::Field, "length".into()));
                    }
                    (self.views(&value).await?, true)
                }
            },
        };
        for class in classes {
            for class in self.supertypes(class).await? {
                let fields =
                    class.fields.iter().map(|it| (MemberKind::Field, &it.name, it.modifiers));
                let methods =
                    class.methods.iter().map(|it| (MemberKind::Method, &it.name, it.modifiers));
                for (kind, name, modifiers) in fields.chain(methods) {
                    if (has_instance || access(modifiers).is_static()) && !name.contains(['<', '$'])
                    {
                        names.insert((kind, name.clone()));
                    }
                }
            }
        }
        Ok(names)
    }
}
