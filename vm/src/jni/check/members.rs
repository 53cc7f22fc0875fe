//! Checking the ids of methods and fields, and that each fits the call that it is given to.

use std::fmt::Display;

use fathom_classfile::{Kind, descriptor};

use super::functions::{Holder, Invocation};
use super::{Check, Place, references};
use crate::heap::Obj;
use crate::model;
use crate::model::{Field, Method};

trait Member: model::Member {
    fn describe(&self) -> String;
}

impl Member for Method {
    fn describe(&self) -> String {
        format!("the {}method '{self}'", if self.is_static() { "static " } else { "" })
    }
}

impl Member for Field {
    fn describe(&self) -> String {
        let modifier = if self.is_static() { "static " } else { "" };
        format!("the {modifier}{} field {self:?}", descriptor::java_name(self.descriptor()))
    }
}

impl Check<'_> {
    fn member<M: Member>(&mut self, word: u64, place: Place) -> &'static M {
        M::by_id(word as usize).unwrap_or_else(|bad| self.refuse(place.has(bad.describe::<M>())))
    }

    fn misfit(&mut self, member: &impl Member, reason: impl Display) -> ! {
        self.refuse(format_args!("was given {}{reason}", member.describe()))
    }

    fn expect_on_instance(&mut self, member: &impl Member, instance: u64) {
        if let Some(other) =
            self.object(instance).filter(|object| !object.is_instance_of(member.owner()))
        {
            self.misfit(member, format!(", which {} does not have", references::describe(other)));
        }
    }

    fn expect_in_class(&mut self, member: &impl Member, class: u64) {
        let class = self.object(class).and_then(Obj::as_class);
        if let Some(other) = class.filter(|class| !class.is_subtype_of(member.owner())) {
            self.misfit(
                member,
                format_args!(", which the class {} does not have", other.source_name()),
            );
        }
    }

    /// `before` are the arguments in front of the id, which have been checked.
    pub(super) fn callee(
        &mut self,
        word: u64,
        invocation: Invocation,
        before: &[u64],
        place: Place,
    ) -> &'static Method {
        let method: &Method = self.member(word, place);
        match invocation {
            Invocation::Static if !method.is_static() => {
                self.misfit(method, ", which is not static")
            }
            Invocation::Static => self.expect_in_class(method, before[0]),
            Invocation::Constructor if !method.is_constructor() => {
                self.misfit(method, ", which is no constructor")
            }
            Invocation::Constructor => self.expect_in_class(method, before[0]),
            _ if method.is_static() => self.misfit(method, ", where an instance method is needed"),
            Invocation::Virtual => self.expect_on_instance(method, before[0]),
            Invocation::Nonvirtual => {
                self.expect_on_instance(method, before[0]);
                self.expect_in_class(method, before[1]);
            }
        }
        method
    }

    /// Checks the call's result type. A mismatch is fatal only if C would take a primitive for a reference.
    pub(super) fn result_kind(&mut self, method: &Method, expected: Kind) {
        let found = method.result_kind();
        if found != expected {
            let problem = format!("was given {}, whose result has another type", method.describe());
            if expected == Kind::Reference && found != Kind::Void {
                self.refuse(problem);
            }
            self.warn(problem);
        }
    }

    pub(super) fn accessed(
        &mut self,
        word: u64,
        holder: Holder,
        kind: Kind,
        object: u64,
        place: Place,
    ) -> &'static Field {
        let field: &Field = self.member(word, place);
        match holder {
            Holder::Class if !field.is_static() => self.misfit(field, ", which is not static"),
            Holder::Class => self.expect_in_class(field, object),
            Holder::Instance if field.is_static() => {
                self.misfit(field, ", where an instance field is needed")
            }
            Holder::Instance => self.expect_on_instance(field, object),
        }
        if field.kind() != kind {
            self.misfit(field, ", which has another type");
        }
        field
    }

    pub(super) fn reflected_method(&mut self, [class, id, claim, _]: [u64; 4], place: Place) {
        let method: &Method = self.member(id, place);
        self.expect_in_class(method, class);
        if method.is_static() != (claim as u8 != 0) {
            self.warn(format_args!("was given the wrong isStatic for {}", method.describe()));
        }
    }

    pub(super) fn reflected_field(&mut self, [class, id, claim, _]: [u64; 4], place: Place) {
        let field: &Field = self.member(id, place);
        self.expect_in_class(field, class);
        if field.is_static() != (claim as u8 != 0) {
            self.warn(format_args!("was given the wrong isStatic for {}", field.describe()));
        }
    }
}
