//! The protection domains on a thread's stack, for `AccessController`.

use fathom_classfile::Kind;

use crate::heap;
use crate::heap::Handle;
use crate::jni::{Ref, exported};
use crate::model::known::{KnownField, known_classes};
use crate::model::{Class, Method, known};
use crate::runtime::arrays;
use crate::threads::{Result, Thread};

known_classes! {
    CONTROLLER = "java/security/AccessController" {}
    DOMAIN = "java/security/ProtectionDomain" {}
    CONTEXT = "java/security/AccessControlContext" {
        CONTEXT_DOMAINS = "context",
        CONTEXT_IS_PRIVILEGED = "isPrivileged",
        CONTEXT_IS_AUTHORISED = "isAuthorized",
        CONTEXT_GIVEN = "privilegedContext",
    }
}

static INHERITED: KnownField = KnownField::new(&known::THREAD, "inheritedAccessControlContext");

/// The locals of `executePrivileged(action, context, caller)`.
const CONTEXT_SLOT: u16 = 1;
const CALLER_SLOT: u16 = 2;

/// What the frames down to the nearest `doPrivileged` contribute.
#[derive(Default)]
struct Authority {
    domains: Vec<Handle>,
    is_privileged: bool,
    given_context: Option<Handle>,
}

fn is_privileged_call(method: &Method) -> bool {
    method.name() == "executePrivileged" && CONTROLLER.is(method.class())
}

fn domain_of(thread: &Thread, class: &Class) -> Option<Handle> {
    class.protection_domain.get()?.handle(thread)
}

fn authority(thread: &Thread) -> Authority {
    let mut authority = Authority::default();
    for frame in thread.frames() {
        let Some(method) = frame.body().map(|body| body.method()) else { continue };
        let local = |slot| frame.local(thread, slot, Kind::Reference)?.object();
        let mut class = Some(method.class());
        if is_privileged_call(method) {
            authority.is_privileged = true;
            authority.given_context = local(CONTEXT_SLOT);
            class = local(CALLER_SLOT).and_then(|caller| caller.get(thread).as_class());
        }
        if let Some(domain) = class.and_then(|class| domain_of(thread, class))
            && !authority.domains.last().is_some_and(|last| last.is_same(thread, domain))
        {
            authority.domains.push(domain);
        }
        if authority.is_privileged {
            break;
        }
    }
    authority
}

exported! {
    /// Null stands for privileged code of the JDK itself.
    fn JVM_GetStackAccessControlContext(thread: &mut Thread, _: Ref) -> Result<Option<Handle>> {
        let Authority { domains, is_privileged, given_context } = authority(thread);
        let domains = match domains.is_empty() {
            true if is_privileged && given_context.is_none() => return Ok(None),
            true => None,
            false => Some(arrays::collect(thread, &DOMAIN, domains, |_, domain| Ok(domain))?),
        };
        let class = CONTEXT.initialised(thread)?;
        let handle = heap::new_instance(thread, class)?;
        let context = handle.get(thread);
        context.set_ref(&CONTEXT_DOMAINS, domains.map(|domains| domains.get(thread)));
        context.set_ref(&CONTEXT_GIVEN, given_context.map(|given| given.get(thread)));
        context.set(&CONTEXT_IS_PRIVILEGED, u8::from(is_privileged));
        context.set(&CONTEXT_IS_AUTHORISED, 1_u8);
        Ok(Some(handle))
    }

    fn JVM_GetInheritedAccessControlContext(thread: &mut Thread, _: Ref) -> Option<Handle> {
        thread.handle_of(thread.object()?.get(thread).get_ref(&INHERITED))
    }

    fn JVM_GetProtectionDomain(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let class = class.class(thread)?;
        Ok(domain_of(thread, class))
    }
}
