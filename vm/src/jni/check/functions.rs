//! The name of each function in the JNI table, and what its arguments are.

/// What an argument after the `JNIEnv*` is. Those after the last that matters are left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    /// An integer or a pointer.
    Other,
    Object,
    Local,
    Global,
    Weak,
    /// A `jmethodID`, and after it that method's arguments.
    Method(Passing),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Variadic,
    List,
    Array,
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
}

const TYPES: [&str; 10] =
    ["Object", "Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Void"];

struct List(Vec<Function>);

impl List {
    /// Adds functions that have the same parameters. Their names are separated by spaces.
    fn add(&mut self, names: &str, parameters: &[Parameter]) {
        let function = |name: &str| Function { name: name.into(), parameters: parameters.into() };
        self.0.extend(names.split(' ').map(function));
    }

    fn add_call(&mut self, name: &str, before_method: &[Parameter]) {
        for (suffix, passing) in
            [("", Passing::Variadic), ("V", Passing::List), ("A", Passing::Array)]
        {
            let parameters = [before_method, &[Parameter::Method(passing)]].concat();
            self.add(&format!("{name}{suffix}"), &parameters);
        }
    }

    fn add_calls(&mut self, sort: &str, before_method: &[Parameter]) {
        for result in TYPES {
            self.add_call(&format!("Call{sort}{result}Method"), before_method);
        }
    }

    /// Adds one for each primitive type, whose name replaces the star.
    fn add_primitives(&mut self, pattern: &str, parameters: &[Parameter]) {
        TYPES[1..9].iter().for_each(|name| self.add(&pattern.replace('*', name), parameters));
    }

    fn add_fields(&mut self, sort: &str) {
        use Parameter::{Object, Other};
        self.add(&format!("Get{sort}FieldID Get{sort}ObjectField"), &[Object]);
        self.add_primitives(&format!("Get{sort}*Field"), &[Object]);
        self.add(&format!("Set{sort}ObjectField"), &[Object, Other, Object]);
        self.add_primitives(&format!("Set{sort}*Field"), &[Object]);
    }
}

/// In the order of the table.
pub fn all() -> Vec<Function> {
    use Parameter::*;
    let mut list = List(Vec::new());
    list.add("reserved0 reserved1 reserved2 reserved3 GetVersion", &[]);
    list.add("DefineClass", &[Other, Object]);
    list.add("FindClass", &[]);
    list.add("FromReflectedMethod FromReflectedField ToReflectedMethod GetSuperclass", &[Object]);
    list.add("IsAssignableFrom", &[Object, Object]);
    list.add("ToReflectedField Throw ThrowNew", &[Object]);
    list.add("ExceptionOccurred ExceptionDescribe ExceptionClear FatalError PushLocalFrame", &[]);
    list.add("PopLocalFrame NewGlobalRef", &[Object]);
    list.add("DeleteGlobalRef", &[Global]);
    list.add("DeleteLocalRef", &[Local]);
    list.add("IsSameObject", &[Object, Object]);
    list.add("NewLocalRef", &[Object]);
    list.add("EnsureLocalCapacity", &[]);
    list.add("AllocObject", &[Object]);
    list.add_call("NewObject", &[Object]);
    list.add("GetObjectClass", &[Object]);
    list.add("IsInstanceOf", &[Object, Object]);
    list.add("GetMethodID", &[Object]);
    list.add_calls("", &[Object]);
    list.add_calls("Nonvirtual", &[Object, Object]);
    list.add_fields("");
    list.add("GetStaticMethodID", &[Object]);
    list.add_calls("Static", &[Object]);
    list.add_fields("Static");
    list.add("NewString", &[]);
    list.add("GetStringLength GetStringChars ReleaseStringChars", &[Object]);
    list.add("NewStringUTF", &[]);
    list.add(
        "GetStringUTFLength GetStringUTFChars ReleaseStringUTFChars GetArrayLength",
        &[Object],
    );
    list.add("NewObjectArray", &[Other, Object, Object]);
    list.add("GetObjectArrayElement", &[Object]);
    list.add("SetObjectArrayElement", &[Object, Other, Object]);
    list.add_primitives("New*Array", &[]);
    for pattern in
        ["Get*ArrayElements", "Release*ArrayElements", "Get*ArrayRegion", "Set*ArrayRegion"]
    {
        list.add_primitives(pattern, &[Object]);
    }
    list.add("RegisterNatives UnregisterNatives MonitorEnter MonitorExit", &[Object]);
    list.add("GetJavaVM", &[]);
    list.add("GetStringRegion GetStringUTFRegion", &[Object]);
    list.add("GetPrimitiveArrayCritical ReleasePrimitiveArrayCritical", &[Object]);
    list.add("GetStringCritical ReleaseStringCritical NewWeakGlobalRef", &[Object]);
    list.add("DeleteWeakGlobalRef", &[Weak]);
    list.add("ExceptionCheck NewDirectByteBuffer", &[]);
    list.add("GetDirectBufferAddress GetDirectBufferCapacity", &[Object]);
    list.add("GetObjectRefType", &[]);
    list.add("GetModule IsVirtualThread GetStringUTFLengthAsLong", &[Object]);
    list.0
}
