//! Overload resolution (JLS 15.12).

use std::sync::Arc;

use fathom_protocol::{MethodId, ReferenceTypeId};

use super::class_info::Class;
use super::context::{Evaluation, Returns, refuse};
use super::convert::Boxing;
use super::names::is_type_variable;
use crate::Result;
use crate::access::access;
use crate::expression::{Operand, Type};

pub(super) const CONSTRUCTOR: &str = "<init>";

#[derive(Clone)]
pub(super) struct Method {
    pub class: Arc<Class>,
    pub id: MethodId,
    pub modifiers: u32,
    pub parameters: Vec<Type>,
    pub returns: Returns,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Strict,
    Boxing,
    Varargs,
}

impl Phase {
    fn boxing(self) -> Boxing {
        if self == Self::Strict { Boxing::Forbidden } else { Boxing::Allowed }
    }
}

impl Method {
    /// The type that each of so many arguments is passed as.
    pub fn expects(&self, count: usize, phase: Phase) -> Option<Vec<Type>> {
        if phase != Phase::Varargs {
            return (self.parameters.len() == count).then(|| self.parameters.clone());
        }
        let (Type::Array(component), fixed) = self.parameters.split_last()? else { return None };
        let spare =
            count.checked_sub(fixed.len()).filter(|_| access(self.modifiers).is_varargs())?;
        Some([fixed, &vec![(**component).clone(); spare]].concat())
    }
}

impl Evaluation<'_> {
    /// The overloads, without those that are overridden or not inherited.
    pub(super) async fn methods_called(
        &mut self,
        id: ReferenceTypeId,
        name: &str,
    ) -> Result<Vec<Method>> {
        let mut methods: Vec<Method> = Vec::new();
        let mut bridged = Vec::new();
        for class in self.supertypes(id).await? {
            let is_inherited = class.id != id;
            let overloads_so_far = methods.len();
            for info in class.methods.iter().filter(|info| info.name == name) {
                let (parameters, declared) = Type::of_method(&info.signature)?;
                if access(info.modifiers).is_bridge() {
                    bridged.push(parameters);
                    continue;
                }
                let is_hidden = name == CONSTRUCTOR
                    || (class.is_interface && access(info.modifiers).is_static())
                    || (overloads_so_far > 0 && access(info.modifiers).is_private())
                    || (!info.generic_signature.is_empty() && bridged.contains(&parameters));
                if (is_inherited && is_hidden) || methods.iter().any(|m| m.parameters == parameters)
                {
                    continue;
                }
                let generic_result = info.generic_signature.rsplit(')').next().unwrap_or_default();
                let returns = Returns { declared, is_generic: is_type_variable(generic_result) };
                let class = class.clone();
                let id = info.id;
                let modifiers = info.modifiers;
                methods.push(Method { class, id, modifiers, parameters, returns });
            }
        }
        Ok(methods)
    }

    /// Resolves by the declared types, as the compiler does, and failing that by run-time classes.
    pub(super) async fn choose(
        &mut self,
        views: &[ReferenceTypeId],
        name: &str,
        arguments: &[Operand],
    ) -> Result<(Method, Phase)> {
        let declared: Vec<_> = arguments.iter().map(|operand| operand.declared.clone()).collect();
        let mut actual = Vec::new();
        let mut methods = Vec::new();
        let mut owner = Type::object();
        for argument in arguments {
            actual.push(self.actual_type(argument).await?);
        }
        for types in [&declared, &actual] {
            for &view in views {
                owner = self.class(view).await?.declared.clone();
                methods = self.methods_called(view, name).await?;
                for phase in [Phase::Strict, Phase::Boxing, Phase::Varargs] {
                    if let Some(method) = self.most_specific(&methods, types, phase).await? {
                        return Ok((method, phase));
                    }
                }
            }
        }
        let what =
            if name == CONSTRUCTOR { "constructor".into() } else { format!("method `{name}`") };
        if methods.is_empty() {
            return refuse(format!("{owner} has no {what}"));
        }
        let given = listed(&declared);
        let offered = overloads(&methods);
        refuse(format!("no {what} of {owner} takes {given}; there is {offered}"))
    }

    async fn most_specific(
        &mut self,
        methods: &[Method],
        arguments: &[Type],
        phase: Phase,
    ) -> Result<Option<Method>> {
        let mut applicable = Vec::new();
        for method in methods {
            if let Some(expected) = method.expects(arguments.len(), phase)
                && self.all_convert(arguments, &expected, phase.boxing()).await?
            {
                applicable.push(method.clone());
            }
        }
        let Some(width) = applicable.iter().map(|method| method.parameters.len()).max() else {
            return Ok(None);
        };
        let expected = |method: &Method| method.expects(width, phase).unwrap_or_default();
        'candidates: for candidate in &applicable {
            for other in &applicable {
                if !self
                    .all_convert(&expected(candidate), &expected(other), Boxing::Forbidden)
                    .await?
                {
                    continue 'candidates;
                }
            }
            return Ok(Some(candidate.clone()));
        }
        refuse(format!("the call is ambiguous among {}; add a cast", overloads(&applicable)))
    }

    async fn all_convert(&mut self, from: &[Type], to: &[Type], boxing: Boxing) -> Result<bool> {
        for (from, to) in from.iter().zip(to) {
            if !self.converts(from, to, boxing).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn listed(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

fn overloads(methods: &[Method]) -> String {
    methods.iter().map(|method| listed(&method.parameters)).collect::<Vec<_>>().join(", ")
}
