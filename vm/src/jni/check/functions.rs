//! The name of each function in the JNI table, and what its arguments must be.

use fathom_classfile::Kind;

use crate::jni::buffers::Loan;

/// What an argument after the `JNIEnv*` is. Those after the last that matters are left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    /// Any integer or pointer will do, or a wrong one throws.
    Other,
    Reference(Type, Null),
    /// A reference that is to be deleted.
    Deleted(Sort),
    Pointer,
    Text(Null),
    /// The name that `FindClass` takes.
    ClassName,
    /// Memory for as many items as the argument at this position says.
    Buffer {
        length_at: usize,
    },
    Capacity,
    /// What `RegisterNatives` takes, followed by their number.
    Registrations,
    /// Memory that C gives back for the object in the first argument.
    Lent(Loan),
    Mode,
    /// The `jmethodID` of a call, and after it that method's arguments. The kind is that of the result.
    Callee(Invocation, Kind, Passing),
    /// The `jfieldID` of an access.
    Accessed(Holder, Kind),
    /// The value for that field.
    Stored,
    /// An id that is to be reflected, followed by whether it is static.
    ReflectedMethod,
    ReflectedField,
}

/// What a reference must refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Object,
    /// Any class, including that of a primitive type.
    AnyClass,
    Class,
    ThrowableClass,
    String,
    Throwable,
    Loader,
    Executable,
    Field,
    Array,
    PrimitiveArray,
    ArrayOf(Kind),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Null {
    Allowed,
    /// JNI forbids it, but HotSpot throws or gives a result on which libraries rely.
    Tolerated,
    Forbidden,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invocation {
    Virtual,
    Nonvirtual,
    Static,
    Constructor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Variadic,
    List,
    Array,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Instance,
    Class,
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

impl Function {
    /// The specification's list, in "Exception Handling", and the function that never returns.
    pub fn may_run_with_exception(&self) -> bool {
        ["Exception", "Release", "Delete"].iter().any(|start| self.name.starts_with(start))
            || ["MonitorExit", "PushLocalFrame", "PopLocalFrame", "FatalError"]
                .contains(&&*self.name)
    }

    /// Whether C has to check for an exception afterwards, because the result does not show one.
    pub fn hides_exceptions(&self) -> bool {
        self.name.starts_with("Call")
    }

    pub fn looks_for_exception(&self) -> bool {
        self.name.starts_with("Exception")
    }
}

const TYPES: [(&str, Kind); 10] = [
    ("Object", Kind::Reference),
    ("Boolean", Kind::Boolean),
    ("Byte", Kind::Byte),
    ("Char", Kind::Char),
    ("Short", Kind::Short),
    ("Int", Kind::Int),
    ("Long", Kind::Long),
    ("Float", Kind::Float),
    ("Double", Kind::Double),
    ("Void", Kind::Void),
];

const fn required(wanted: Type) -> Parameter {
    Parameter::Reference(wanted, Null::Forbidden)
}

const OBJECT: Parameter = required(Type::Object);
const ANYTHING: Parameter = Parameter::Reference(Type::Object, Null::Allowed);
const RECEIVER: Parameter = Parameter::Reference(Type::Object, Null::Tolerated);
const CLASS: Parameter = required(Type::Class);
const ANY_CLASS: Parameter = required(Type::AnyClass);
const STRING: Parameter = required(Type::String);
const TEXT: Parameter = Parameter::Text(Null::Forbidden);
const OPTIONAL_TEXT: Parameter = Parameter::Text(Null::Allowed);
/// Follows an array or a string, a start and a length.
const REGION: Parameter = Parameter::Buffer { length_at: 2 };

struct List(Vec<Function>);

impl List {
    /// Adds functions that have the same parameters. Their names are separated by spaces.
    fn add(&mut self, names: &str, parameters: &[Parameter]) {
        let function = |name: &str| Function { name: name.into(), parameters: parameters.into() };
        self.0.extend(names.split(' ').map(function));
    }

    fn add_call(&mut self, name: &str, invocation: Invocation, result: Kind) {
        let before_method: &[_] = match invocation {
            Invocation::Virtual => &[RECEIVER],
            Invocation::Nonvirtual => &[RECEIVER, CLASS],
            Invocation::Static | Invocation::Constructor => &[CLASS],
        };
        for (suffix, passing) in
            [("", Passing::Variadic), ("V", Passing::List), ("A", Passing::Array)]
        {
            let callee = Parameter::Callee(invocation, result, passing);
            self.add(&format!("{name}{suffix}"), &[before_method, &[callee]].concat());
        }
    }

    fn add_calls(&mut self, word: &str, invocation: Invocation) {
        for (name, result) in TYPES {
            self.add_call(&format!("Call{word}{name}Method"), invocation, result);
        }
    }

    /// Adds one for each primitive type, whose name replaces the star.
    fn add_primitives<const N: usize>(
        &mut self,
        pattern: &str,
        parameters: impl Fn(Kind) -> [Parameter; N],
    ) {
        for &(name, kind) in &TYPES[1..9] {
            self.add(&pattern.replace('*', name), &parameters(kind));
        }
    }

    fn add_fields(&mut self, word: &str, holder: Holder) {
        let first = if holder == Holder::Class { CLASS } else { OBJECT };
        let access = |kind| [first, Parameter::Accessed(holder, kind)];
        let [_, reference] = access(Kind::Reference);
        self.add(&format!("Get{word}FieldID"), &[CLASS, TEXT, TEXT]);
        self.add(&format!("Get{word}ObjectField"), &[first, reference]);
        self.add_primitives(&format!("Get{word}*Field"), access);
        self.add(&format!("Set{word}ObjectField"), &[first, reference, Parameter::Stored]);
        self.add_primitives(&format!("Set{word}*Field"), access);
    }
}

/// In the order of the table.
pub fn all() -> Vec<Function> {
    use Parameter::*;
    let array_of = |kind| required(Type::ArrayOf(kind));
    let loader = Reference(Type::Loader, Null::Allowed);
    let mut list = List(Vec::new());
    list.add("reserved0 reserved1 reserved2 reserved3 GetVersion", &[]);
    list.add("DefineClass", &[OPTIONAL_TEXT, loader, Buffer { length_at: 3 }, Other]);
    list.add("FindClass", &[ClassName]);
    list.add("FromReflectedMethod", &[required(Type::Executable)]);
    list.add("FromReflectedField", &[required(Type::Field)]);
    list.add("ToReflectedMethod", &[CLASS, ReflectedMethod, Other]);
    list.add("GetSuperclass", &[ANY_CLASS]);
    list.add("IsAssignableFrom", &[ANY_CLASS, ANY_CLASS]);
    list.add("ToReflectedField", &[CLASS, ReflectedField, Other]);
    list.add("Throw", &[required(Type::Throwable)]);
    list.add("ThrowNew", &[required(Type::ThrowableClass), OPTIONAL_TEXT]);
    list.add("ExceptionOccurred ExceptionDescribe ExceptionClear FatalError", &[]);
    list.add("PushLocalFrame", &[Capacity]);
    list.add("PopLocalFrame NewGlobalRef", &[ANYTHING]);
    list.add("DeleteGlobalRef", &[Deleted(Sort::Global)]);
    list.add("DeleteLocalRef", &[Deleted(Sort::Local)]);
    list.add("IsSameObject", &[ANYTHING, ANYTHING]);
    list.add("NewLocalRef", &[ANYTHING]);
    list.add("EnsureLocalCapacity", &[Capacity]);
    list.add("AllocObject", &[CLASS]);
    list.add_call("NewObject", Invocation::Constructor, Kind::Void);
    list.add("GetObjectClass", &[OBJECT]);
    list.add("IsInstanceOf", &[ANYTHING, ANY_CLASS]);
    list.add("GetMethodID", &[CLASS, TEXT, TEXT]);
    list.add_calls("", Invocation::Virtual);
    list.add_calls("Nonvirtual", Invocation::Nonvirtual);
    list.add_fields("", Holder::Instance);
    list.add("GetStaticMethodID", &[CLASS, TEXT, TEXT]);
    list.add_calls("Static", Invocation::Static);
    list.add_fields("Static", Holder::Class);
    list.add("NewString", &[Buffer { length_at: 1 }, Other]);
    list.add("GetStringLength GetStringChars", &[STRING]);
    list.add("ReleaseStringChars", &[STRING, Lent(Loan::Chars)]);
    list.add("NewStringUTF", &[OPTIONAL_TEXT]);
    list.add("GetStringUTFLength GetStringUTFChars", &[STRING]);
    list.add("ReleaseStringUTFChars", &[STRING, Lent(Loan::Utf)]);
    list.add("GetArrayLength", &[required(Type::Array)]);
    list.add("NewObjectArray", &[Other, CLASS, ANYTHING]);
    list.add("GetObjectArrayElement", &[array_of(Kind::Reference)]);
    list.add("SetObjectArrayElement", &[array_of(Kind::Reference), Other, ANYTHING]);
    list.add_primitives("New*Array", |_| []);
    list.add_primitives("Get*ArrayElements", |kind| [array_of(kind)]);
    list.add_primitives("Release*ArrayElements", |kind| {
        [array_of(kind), Lent(Loan::Elements), Mode]
    });
    list.add_primitives("Get*ArrayRegion", |kind| [array_of(kind), Other, Other, REGION]);
    list.add_primitives("Set*ArrayRegion", |kind| [array_of(kind), Other, Other, REGION]);
    list.add("RegisterNatives", &[CLASS, Registrations, Other]);
    list.add("UnregisterNatives", &[CLASS]);
    list.add("MonitorEnter MonitorExit", &[RECEIVER]);
    list.add("GetJavaVM", &[Pointer]);
    list.add("GetStringRegion GetStringUTFRegion", &[STRING, Other, Other, REGION]);
    list.add("GetPrimitiveArrayCritical", &[required(Type::PrimitiveArray)]);
    list.add(
        "ReleasePrimitiveArrayCritical",
        &[required(Type::PrimitiveArray), Lent(Loan::Critical), Mode],
    );
    list.add("GetStringCritical", &[STRING]);
    list.add("ReleaseStringCritical", &[STRING, Lent(Loan::Chars)]);
    list.add("NewWeakGlobalRef", &[ANYTHING]);
    list.add("DeleteWeakGlobalRef", &[Deleted(Sort::Weak)]);
    list.add("ExceptionCheck", &[]);
    list.add("NewDirectByteBuffer", &[Buffer { length_at: 1 }, Other]);
    list.add("GetDirectBufferAddress GetDirectBufferCapacity", &[RECEIVER]);
    list.add("GetObjectRefType", &[]);
    list.add("GetModule", &[ANY_CLASS]);
    list.add("IsVirtualThread", &[ANYTHING]);
    list.add("GetStringUTFLengthAsLong", &[STRING]);
    list.0
}
