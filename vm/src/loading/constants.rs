//! Resolving the entries of a constant pool (JVMS 5.4.3). Each resolves once, to one value or to one linkage error.

use fathom_classfile::{Constant, MemberRef, mutf8};

use super::{access, constraints, dynamic, load, resolve};
use crate::heap::{Handle, Value};
use crate::model::pool::{Entry, Pool, Resolved};
use crate::model::{Class, Field, Root, known, lookup};
use crate::runtime::{exceptions, strings};
use crate::threads::{Exception, Result, Thread, Thrown};

impl Entry {
    pub fn resolve(
        &self,
        thread: &mut Thread,
        owner: &Pool,
        work: impl FnOnce(&mut Thread) -> Result<Resolved>,
    ) -> Result<Resolved> {
        let settled = match self.0.get() {
            Some(&settled) => settled,
            None => match thread.scope(work) {
                Ok(resolved) => *self.0.get_or_init(|| resolved),
                Err(thrown) if thread.has_pending(Exception::Linkage) => {
                    if self.0.set(Resolved::Failed(owner.own(thread.pending_exception()))).is_ok() {
                        return Err(thrown);
                    }
                    thread.take_exception();
                    *self.0.wait()
                }
                Err(thrown) => return Err(thrown),
            },
        };
        match settled {
            Resolved::Failed(error) => Err(thread.scope(|thread| throw_again(thread, error))),
            resolved => Ok(resolved),
        }
    }
}

/// Throws a new error like the one that the first attempt met.
fn throw_again(thread: &mut Thread, first: &Root) -> Thrown {
    let first = first.handle(thread).expect("a failure records its error");
    let message = thread.handle_of(first.get(thread).get_ref(&known::THROWABLE_MESSAGE));
    match exceptions::construct(
        thread,
        first.class(thread),
        "(Ljava/lang/String;)V",
        &[message.into()],
    ) {
        Ok(error) => {
            let cause = first
                .get(thread)
                .get_ref(&known::THROWABLE_CAUSE)
                .filter(|&cause| cause != first.get(thread));
            error.get(thread).set_ref(&known::THROWABLE_CAUSE, cause);
            thread.throw_object(error)
        }
        Err(_) => thread.throw_object(first),
    }
}

impl Pool {
    pub(crate) fn resolve(
        &self,
        thread: &mut Thread,
        index: u16,
        work: impl FnOnce(&mut Thread) -> Result<Resolved>,
    ) -> Result<Resolved> {
        if let Some(entry) = self.renewed_entry(index) {
            return entry.resolve(thread, self, work);
        }
        let entries = self
            .entries
            .get_or_init(|| (0..self.file.pool.len()).map(|_| Entry::default()).collect());
        match entries.get(usize::from(index)) {
            Some(entry) => entry.resolve(thread, self, work),
            None => Err(self.wrong_entry(thread, index)),
        }
    }

    pub(crate) fn wrong_entry(&self, thread: &mut Thread, index: u16) -> Thrown {
        let message = format!(
            "Illegal type at constant pool entry {index} in class {}",
            self.class.java_name()
        );
        thread.throw(Exception::Verify, message)
    }

    pub fn class(&self, thread: &mut Thread, index: u16) -> Result<&'static Class> {
        let Some(name) = self.file.pool.class_name(index) else {
            return Err(self.wrong_entry(thread, index));
        };
        let resolved = self.resolve(thread, index, |thread| {
            // A hidden class cannot be found by name, not even its own.
            let class = if name == self.file.name() {
                self.class
            } else {
                load(thread, self.class.loader(), name)?
            };
            access::check_class(thread, self.class, class)?;
            Ok(Resolved::Class(class))
        })?;
        let Resolved::Class(class) = resolved else { return Err(self.wrong_entry(thread, index)) };
        Ok(class)
    }

    pub fn member_ref(&self, thread: &mut Thread, index: u16) -> Result<MemberRef<'static>> {
        self.file.pool.member(index).ok_or_else(|| self.wrong_entry(thread, index))
    }

    pub fn field(&self, thread: &mut Thread, index: u16) -> Result<&'static Field> {
        let member = self.member_ref(thread, index)?;
        let resolved = self.resolve(thread, index, |thread| {
            let class = self.class(thread, member.class_index)?;
            let field = resolve::field(
                thread,
                Some(self.class),
                class,
                member.name,
                member.descriptor,
                self.as_of(),
            )?;
            constraints::check_field(thread, self.class, field)?;
            Ok(Resolved::Field(field))
        })?;
        let Resolved::Field(field) = resolved else { return Err(self.wrong_entry(thread, index)) };
        Ok(field)
    }

    /// A method, or the linkage of a call to `MethodHandle.invoke` or its like.
    pub(crate) fn callee(&self, thread: &mut Thread, index: u16) -> Result<Resolved> {
        let member = self.member_ref(thread, index)?;
        self.resolve(thread, index, |thread| {
            let class = self.class(thread, member.class_index)?;
            resolve::expect_interface(thread, class, member.is_interface)?;
            let method = resolve::method(
                thread,
                Some(self.class),
                class,
                member.name,
                member.descriptor,
                self.as_of(),
            )?;
            if lookup::find_polymorphic(class, member.name).is_some()
                && crate::model::Intrinsic::of(method).is_none()
            {
                return dynamic::link_polymorphic(thread, self, method, member.descriptor)
                    .map(Resolved::Linked);
            }
            constraints::check_call(thread, self.class, class, method)?;
            Ok(Resolved::Method(method))
        })
    }

    /// A string, class, method type, method handle or dynamic constant, as a root or as bits.
    pub(crate) fn resolved_constant(&self, thread: &mut Thread, index: u16) -> Result<Resolved> {
        let keep =
            |thread: &Thread, object: Handle| Resolved::Object(self.own(Some(object.get(thread))));
        match self.file.pool.get(index) {
            Some(Constant::Class { .. }) => {
                Ok(Resolved::Object(self.class(thread, index)?.mirror_root()))
            }
            Some(&Constant::String { text }) => self.resolve(thread, index, |thread| {
                let bytes = self.file.pool.utf8_bytes(text).unwrap_or_default();
                let string = match str::from_utf8(bytes) {
                    Ok(plain) => strings::new(thread, plain)?,
                    Err(_) => {
                        strings::from_utf16(thread, &mutf8::to_utf16(bytes).unwrap_or_default())?
                    }
                };
                Ok(keep(thread, strings::intern(thread, string)))
            }),
            Some(&Constant::MethodType { descriptor }) => self.resolve(thread, index, |thread| {
                let method_type = dynamic::method_type(
                    thread,
                    self.class,
                    self.file.pool.utf8(descriptor).unwrap_or_default(),
                )?;
                Ok(keep(thread, method_type))
            }),
            Some(&Constant::MethodHandle { kind, member }) => {
                self.resolve(thread, index, |thread| {
                    let handle = dynamic::method_handle(thread, self, kind, member)?;
                    Ok(keep(thread, handle))
                })
            }
            Some(Constant::Dynamic { .. }) => self.resolve(thread, index, |thread| {
                Ok(match dynamic::constant(thread, self, index)? {
                    Value::Object(object) => {
                        Resolved::Object(self.own(object.map(|object| object.get(thread))))
                    }
                    primitive => Resolved::Primitive(primitive.to_bits(thread)),
                })
            }),
            _ => Err(self.wrong_entry(thread, index)),
        }
    }

    /// Any loadable constant.
    pub fn constant(&self, thread: &mut Thread, index: u16) -> Result<Value> {
        Ok(match self.file.pool.get(index) {
            Some(&Constant::Integer(value)) => value.into(),
            Some(&Constant::Float(value)) => value.into(),
            Some(&Constant::Long(value)) => value.into(),
            Some(&Constant::Double(value)) => value.into(),
            _ => match (self.resolved_constant(thread, index)?, self.file.pool.dynamic(index)) {
                (Resolved::Object(root), _) => thread.handle_of(root.get(thread)).into(),
                (Resolved::Primitive(bits), Some((_, _, descriptor))) => {
                    Value::primitive(fathom_classfile::Kind::of(descriptor), bits)
                }
                _ => return Err(self.wrong_entry(thread, index)),
            },
        })
    }
}
