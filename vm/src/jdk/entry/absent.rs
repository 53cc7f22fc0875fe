//! Entry points that Fathom does not implement. Each must still be exported, since libraries bind symbols as they load.

use std::ffi::CStr;

use crate::jni::exported_as_is;
use crate::jni::{Text, entry_points};
use crate::threads::Env;
use crate::threads::{Exception, Result};

entry_points! {
    fn refuse(thread: &mut Thread, name: Text) -> Result<usize> {
        let name = name.read(thread)?;
        Err(thread.throw(Exception::UnsupportedOperation, format_args!("Fathom does not implement {name}")))
    }
}

/// Each ignores its arguments, throws, and returns zero.
macro_rules! absent {
    ($($name:ident)*) => {$(
        exported_as_is! {
            fn $name() -> usize {
                let name = CStr::from_bytes_until_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap_or_default();
                Env::current().map_or(0, |env| refuse(env, Text::of(name)))
            }
        }
    )*};
}

// The imports of `libverify`, the JDK's verifier for old class files. Only a VM loads it, and Fathom never does.
absent! {
    JVM_FindClassFromClass JVM_GetClassNameUTF JVM_IsSameClassPackage JVM_ReleaseUTF
    JVM_GetClassCPEntriesCount JVM_GetClassCPTypes JVM_GetClassFieldsCount JVM_GetClassMethodsCount
    JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers
    JVM_GetCPFieldSignatureUTF JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers
    JVM_GetCPMethodNameUTF JVM_GetCPMethodSignatureUTF JVM_GetFieldIxModifiers
    JVM_GetMethodIxArgsSize JVM_GetMethodIxByteCode JVM_GetMethodIxByteCodeLength
    JVM_GetMethodIxExceptionIndexes JVM_GetMethodIxExceptionTableEntry
    JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount JVM_GetMethodIxLocalsCount
    JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF
    JVM_GetMethodIxSignatureUTF JVM_IsConstructorIx JVM_IsVMGeneratedMethodIx
}

// Writing archives for class data sharing.
absent! {
    JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_RegisterLambdaProxyClassForArchiving JVM_NeedsClassInitBarrierForCDS
}
