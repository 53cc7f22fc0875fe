//! Caller-sensitive methods: finding the caller's class or loader on the stack.

use crate::heap::Handle;
use crate::jni::exported;
use crate::model::known::known_classes;
use crate::model::{Body, Class};
use crate::runtime::{arrays, reflection};
use crate::threads::{Exception, Result, Thread};

known_classes! {
    METHOD_ACCESSOR = "jdk/internal/reflect/MethodAccessorImpl" {}
    CONSTRUCTOR_ACCESSOR = "jdk/internal/reflect/ConstructorAccessorImpl" {}
}

pub(super) fn bodies(thread: &Thread) -> impl Iterator<Item = &'static Body> {
    thread.frames().filter_map(|frame| frame.body())
}

/// Reflection and method handles pass a call on, and are not its caller.
fn is_ignored_for_caller(body: &'static Body) -> bool {
    let method = body.method();
    method.name() == "invoke" && reflection::METHOD.is(method.class())
        || METHOD_ACCESSOR.is_supertype_of(method.class())
        || body.is_hidden() && method.has_jdk_annotation("Ljava/lang/invoke/LambdaForm$Compiled;")
}

/// `Reflection.getCallerClass`, whose frame is on top of that of the method which asks.
pub fn caller_class(thread: &Thread) -> Option<&'static Class> {
    caller_among(bodies(thread).skip(2))
}

pub fn caller_among(mut bodies: impl Iterator<Item = &'static Body>) -> Option<&'static Class> {
    bodies.find(|body| !is_ignored_for_caller(body)).map(|body| body.method().class())
}

exported! {
    fn JVM_GetCallerClass(thread: &mut Thread) -> Result<Option<&'static Class>> {
        if bodies(thread).nth(1).is_some_and(|asker| !asker.method().is_caller_sensitive()) {
            return Err(
                thread.throw(Exception::Internal, "CallerSensitive annotation expected at frame 1")
            );
        }
        Ok(caller_class(thread))
    }

    fn JVM_GetClassContext(thread: &mut Thread) -> Result<Handle> {
        let callers =
            bodies(thread).filter(|body| !body.method().is_native() && !is_ignored_for_caller(body));
        let classes: Vec<_> = callers.map(|body| body.method().class()).collect();
        arrays::of_classes(thread, &classes)
    }

    fn JVM_LatestUserDefinedLoader(thread: &mut Thread) -> Option<Handle> {
        let is_accessor = |class| {
            METHOD_ACCESSOR.is_supertype_of(class) || CONSTRUCTOR_ACCESSOR.is_supertype_of(class)
        };
        let mut classes = bodies(thread).map(|body| body.method().class());
        let class = classes.find(|class| !class.loader().is_privileged() && !is_accessor(class))?;
        class.loader().object(thread)
    }
}
