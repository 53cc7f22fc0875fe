//! How classes relate beyond inheritance: inner classes, nests and sealing.

use fathom_classfile::{ClassFile, InnerClass};

use crate::heap::Handle;
use crate::jni::{Ref, exported};
use crate::loading::access;
use crate::model::pool::Pool;
use crate::model::{Class, known};
use crate::runtime::{arrays, strings};
use crate::threads::{Exception, Result, Thread};

fn is_own_name(file: &ClassFile, index: u16) -> bool {
    file.pool.class_name(index) == Some(file.name())
}

/// The entry of `InnerClasses` that describes the class itself.
fn own_entry(pool: &Pool) -> Option<&'static InnerClass> {
    pool.file().inner_classes.iter().find(|entry| is_own_name(pool.file(), entry.inner))
}

fn members_listed<'f>(file: &'f ClassFile) -> impl Iterator<Item = &'f InnerClass> {
    file.inner_classes
        .iter()
        .filter(|entry| entry.outer.is_some_and(|index| is_own_name(file, index)))
}

/// The outer class must list this very class as its member, and not another of the same name.
fn check_membership(thread: &mut Thread, outer: &Class, inner: &Class) -> Result<()> {
    let listed = outer.pool().and_then(|pool| {
        let mut entries = members_listed(pool.file());
        Some((
            pool,
            entries.find(|entry| pool.file().pool.class_name(entry.inner) == Some(inner.name()))?,
        ))
    });
    if let Some((pool, entry)) = listed
        && pool.class(thread, entry.inner)? == inner
    {
        return Ok(());
    }
    let message = format!(
        "{} and {} disagree on InnerClasses attribute",
        outer.java_name(),
        inner.java_name()
    );
    Err(thread.throw(Exception::IncompatibleClassChange, message))
}

/// The classes at these indices, without those that fail to load.
fn loadable(thread: &mut Thread, pool: &Pool, indices: &[u16]) -> Result<Vec<&'static Class>> {
    let mut classes = Vec::new();
    for &index in indices {
        match pool.class(thread, index) {
            Ok(class) if !class.is_array() => classes.push(class),
            Ok(_) => {}
            Err(thrown) if thread.has_pending(Exception::VirtualMachine) => return Err(thrown),
            Err(_) => thread.context().exception.clear(),
        }
    }
    Ok(classes)
}

exported! {
    fn JVM_GetDeclaredClasses(thread: &mut Thread, class: Ref) -> Result<Handle> {
        let class = class.class(thread)?;
        let Some(pool) = class.pool() else { return arrays::of_classes(thread, &[]) };
        let entries = members_listed(pool.file());
        let members =
            entries.map(|entry| pool.class(thread, entry.inner)).collect::<Result<Vec<_>>>()?;
        arrays::of_classes(thread, &members)
    }

    fn JVM_GetDeclaringClass(thread: &mut Thread, class: Ref) -> Result<Option<&'static Class>> {
        let class = class.class(thread)?;
        let Some(pool) = class.pool() else { return Ok(None) };
        let Some(index) = own_entry(pool).and_then(|entry| entry.outer) else { return Ok(None) };
        let outer = pool.class(thread, index)?;
        check_membership(thread, outer, class)?;
        Ok(Some(outer))
    }

    fn JVM_GetSimpleBinaryName(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let pool = class.class(thread)?.pool();
        let name = pool.and_then(|pool| pool.file().pool.utf8(own_entry(pool)?.name?));
        name.map(|name| strings::new_interned(thread, name)).transpose()
    }

    /// The class, and the method's name and descriptor or two nulls.
    fn JVM_GetEnclosingMethodInfo(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let Some(pool) = class.class(thread)?.pool() else { return Ok(None) };
        let Some(enclosing) = pool.file().enclosing_method else { return Ok(None) };
        let class = pool.class(thread, enclosing.class)?;
        let mut parts = [Some(thread.mirror(class)), None, None];
        if let Some((name, descriptor)) =
            enclosing.method.and_then(|index| pool.file().pool.name_and_type(index))
        {
            parts[1] = Some(strings::new_interned(thread, name)?);
            parts[2] = Some(strings::new_interned(thread, descriptor)?);
        }
        arrays::collect(thread, &known::OBJECT, parts, |_, part| Ok(part)).map(Some)
    }

    fn JVM_GetNestHost(thread: &mut Thread, class: Ref) -> Result<&'static Class> {
        let class = class.class(thread)?;
        access::nest_host(thread, class)
    }

    fn JVM_AreNestMates(thread: &mut Thread, one: Ref, other: Ref) -> Result<bool> {
        let one = one.class(thread)?;
        let other = other.class(thread)?;
        Ok(access::nest_host(thread, one)? == access::nest_host(thread, other)?)
    }

    /// The nest host, and then each class in its `NestMembers` that names it as its host.
    fn JVM_GetNestMembers(thread: &mut Thread, class: Ref) -> Result<Handle> {
        let class = class.class(thread)?;
        let host = access::nest_host(thread, class)?;
        let mut members = vec![host];
        if let Some(pool) = host.pool() {
            for member in loadable(thread, pool, &pool.file().nest_members)? {
                if access::nest_host(thread, member)? == host {
                    members.push(member);
                }
            }
        }
        arrays::of_classes(thread, &members)
    }

    /// Null if the class is not sealed.
    fn JVM_GetPermittedSubclasses(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let Some(pool) = class.class(thread)?.pool() else { return Ok(None) };
        let Some(indices) = &pool.file().permitted_subclasses else { return Ok(None) };
        let permitted = loadable(thread, pool, indices)?;
        arrays::of_classes(thread, &permitted).map(Some)
    }
}
