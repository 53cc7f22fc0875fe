//! Reading the arguments of a JNI call out of C's registers and memory, and passing each to its check.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::ffi::{CStr, c_char};

use fathom_classfile::{Kind, descriptor, mutf8};

use super::functions::{Null, Parameter, Passing};
use super::{Check, FUNCTIONS, Place};
use crate::heap::Obj;
use crate::jni::{Ref, buffers, enter_unscoped, table};
use crate::model::Method;
use crate::platform::guard::{Faults, guarded};
use crate::platform::variadic::VaList;
use crate::threads::Env;
use crate::{jni, threads};

/// Checks a call of the function with this index, and gives the address of the function that is to run it.
pub(super) fn inspect(index: usize, mut arguments: VaList) -> usize {
    let function = &FUNCTIONS[index];
    // SAFETY: every function of the table takes a `JNIEnv*` first.
    let given = unsafe { arguments.next_integer() } as usize;
    let Some(env) = Env::current() else {
        let name = &function.name;
        threads::fatal_in(
            None,
            format_args!("JNI misuse: {name} was called by a thread that is not attached"),
        )
    };
    enter_unscoped(env, |thread| {
        let mut check = Check { thread, subject: &function.name };
        if given != env.address() {
            check.refuse("was called with the JNIEnv of another thread");
        }
        check.state(index);
        // SAFETY: these are the arguments of this function.
        unsafe { check.arguments(&function.parameters, arguments) };
    });
    match &*function.name {
        "DeleteLocalRef" => jni::references::retire_local_ref as *const () as usize,
        _ => table::TABLE[index],
    }
}

impl Check<'_> {
    /// # Safety
    /// `list` has the arguments of a function with these parameters.
    unsafe fn arguments(&mut self, parameters: &[Parameter], mut list: VaList) {
        let mut words = [0; 4];
        for word in &mut words[..parameters.len()] {
            // SAFETY: each parameter that is listed is an integer or a pointer.
            *word = unsafe { list.next_integer() };
        }
        let mut field = None;
        for (index, (&parameter, word)) in parameters.iter().zip(words).enumerate() {
            let place = Place::Argument(index);
            match parameter {
                Parameter::Other => {}
                Parameter::Reference(wanted, null) => self.reference(word, wanted, null, place),
                Parameter::Deleted(sort) => self.deleted(word, sort, place),
                Parameter::Pointer => self.pointer(word, place),
                Parameter::Text(null) => drop(self.text(word, null, place)),
                Parameter::ClassName => self.class_name(word, place),
                Parameter::Buffer { length_at } if words[length_at] as i32 > 0 => {
                    self.pointer(word, place)
                }
                Parameter::Buffer { .. } => {}
                Parameter::Capacity => self.capacity(word as i32, place),
                Parameter::Registrations => {
                    self.registrations(word, words[index + 1] as i32, place)
                }
                Parameter::Lent(loan) => self.lent(word, loan, words[0], place),
                Parameter::Mode => self.mode(word as i32, place),
                Parameter::Callee(invocation, result, passing) => {
                    let method = self.callee(word, invocation, &words[..index], place);
                    self.result_kind(method, result);
                    // SAFETY: the method's arguments follow its id.
                    unsafe {
                        self.java_arguments(method, passing, list, Place::Argument(index + 1))
                    };
                }
                Parameter::Accessed(holder, kind) => {
                    field = Some(self.accessed(word, holder, kind, words[0], place));
                }
                Parameter::Stored => {
                    self.java_value(
                        word,
                        field.expect("a value follows its field").descriptor(),
                        place,
                    );
                }
                Parameter::ReflectedMethod => self.reflected_method(words, place),
                Parameter::ReflectedField => self.reflected_field(words, place),
            }
        }
    }

    /// # Safety
    /// `rest` has the method's arguments, passed in this way.
    unsafe fn java_arguments(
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

    /// The text lasts until the call returns.
    pub(super) fn text<'t>(&mut self, word: u64, null: Null, place: Place) -> Option<&'t [u8]> {
        if word == 0 {
            self.null("null", null, place);
            return None;
        }
        // SAFETY: the search for the end holds nothing, and a fault in it is caught.
        let text = unsafe { guarded(Faults::All, || CStr::from_ptr(word as *const c_char)) };
        let Some(text) = text.map(CStr::to_bytes) else {
            self.refuse(place.has("text that cannot be read"))
        };
        if !text.is_ascii() && mutf8::to_utf16(text).is_none() {
            self.warn(place.has("text that is not modified UTF-8"));
        }
        Some(text)
    }

    pub(super) fn registrations(&mut self, word: u64, count: i32, place: Place) {
        if count > 0 {
            self.pointer(word, place);
        }
        // SAFETY: C passes that many, each of a name, a descriptor and a function.
        let registrations =
            unsafe { buffers::view(word as *const [u64; 3], count.max(0) as usize) };
        for &[name, descriptor, function] in registrations {
            if name == 0 || descriptor == 0 {
                self.refuse(place.has("a method with a null name or signature"));
            }
            self.text(name, Null::Forbidden, place);
            self.text(descriptor, Null::Forbidden, place);
            if function == 0 {
                self.warn(place.has("a method with a null function"));
            }
        }
    }

    /// The object of a reference that has been checked.
    pub(super) fn object(&self, word: u64) -> Option<Obj<'_>> {
        // SAFETY: the check has found null or a root.
        unsafe { Ref::at(word as *mut usize) }.peek(self.thread)
    }
}
