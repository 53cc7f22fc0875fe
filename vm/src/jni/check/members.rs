//! Checking the ids of methods and fields, and that each fits the call that it is given to.

use std::fmt::Display;
use std::ptr;

use fathom_classfile::{Kind, descriptor};

use super::functions::{Holder, Invocation, Null, Passing};
use super::{Check, Place, references};
use crate::classes::{Class, Field, Method};
use crate::heap::Obj;
use crate::platform::guard::{Faults, guarded};
use crate::platform::memory;
use crate::platform::variadic::VaList;

trait Member: Sized + 'static {
    const ID: &str;

    fn owner(&self) -> &'static Class;
    fn all_of(class: &Class) -> &[Self];
    fn describe(&self) -> String;
}

impl Member for Method {
    const ID: &str = "jmethodID";

    fn owner(&self) -> &'static Class {
        self.class()
    }

    fn all_of(class: &Class) -> &[Self] {
        class.methods()
    }

    fn describe(&self) -> String {
        format!("the {}method '{self}'", if self.is_static() { "static " } else { "" })
    }
}

impl Member for Field {
    const ID: &str = "jfieldID";

    fn owner(&self) -> &'static Class {
        self.class()
    }

    fn all_of(class: &Class) -> &[Self] {
        class.fields()
    }

    fn describe(&self) -> String {
        let modifier = if self.is_static() { "static " } else { "" };
        format!("the {modifier}{} field {self:?}", descriptor::java_name(self.descriptor()))
    }
}

/// An id is the address of a member, which its class lists.
fn find<M: Member>(word: u64) -> Option<&'static M> {
    let address = Some(word as *const M).filter(|address| address.is_aligned())?;
    let listed = || {
        // SAFETY: a fault is caught, and the class is used only once its address looks like one.
        let class = std::hint::black_box(ptr::from_ref(unsafe { &*address }.owner()));
        // SAFETY: such memory can be read.
        let class = memory::is_low_allocation(class as usize, size_of::<Class>())
            .then(|| unsafe { &*class })?;
        let members = M::all_of(class);
        let member =
            members.get((word as usize).checked_sub(members.as_ptr() as usize)? / size_of::<M>());
        member.filter(|&member| ptr::eq(member, address))
    };
    // SAFETY: the search holds nothing.
    unsafe { guarded(Faults::All, listed) }.flatten()
}

impl Check<'_> {
    fn member<M: Member>(&mut self, word: u64, place: Place) -> &'static M {
        if word == 0 {
            self.refuse(place.has(format_args!("a null {}", M::ID)));
        }
        match find::<M>(word) {
            Some(member) if !member.owner().is_unloaded() => member,
            Some(_) => self
                .refuse(place.has(format_args!("the {} of a class that has been unloaded", M::ID))),
            None => self.refuse(place.has(format_args!("an invalid {}", M::ID))),
        }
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

    /// Only a number that is taken for a reference does harm.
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

    /// # Safety
    /// `rest` has the method's arguments, passed in this way.
    pub(super) unsafe fn java_arguments(
        &mut self,
        method: &'static Method,
        passing: Passing,
        mut rest: VaList,
        place: Place,
    ) {
        let mut parameters = descriptor::parameters(method.descriptor()).enumerate().peekable();
        let mut array = None;
        // SAFETY: promised by the caller.
        unsafe {
            if passing != Passing::Variadic && parameters.peek().is_some() {
                let address = rest.next_integer();
                if address == 0 {
                    self.null("null", Null::Forbidden, place);
                }
                match passing {
                    Passing::List => rest = *(address as *const VaList),
                    _ => array = Some(address as *const u64),
                }
            }
            for (index, parameter) in parameters {
                let word = match (array, Kind::of(parameter)) {
                    (Some(array), _) => array.add(index).read_volatile(),
                    (None, Kind::Float | Kind::Double) => rest.next_double().to_bits(),
                    (None, _) => rest.next_integer(),
                };
                if Kind::of(parameter) == Kind::Reference {
                    self.java_value(word, parameter, Place::JavaArgument(index, method));
                }
            }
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
