//! `jmethodID` and `jfieldID` as C code passes them. One that names nothing throws.

use std::marker::PhantomData;

use crate::model::{BadId, Field, Member, Method};
use crate::threads::{Exception, Result, Thread};

#[repr(transparent)]
pub struct Id<M>(usize, PhantomData<M>);

pub type MethodId = Id<Method>;
pub type FieldId = Id<Field>;

impl<M> Clone for Id<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Id<M> {}

impl<M: Member> Id<M> {
    pub const NULL: Self = Self(0, PhantomData);

    pub fn bits(self) -> usize {
        self.0
    }

    pub fn from_bits(bits: usize) -> Self {
        Self(bits, PhantomData)
    }

    /// The member's class stays loaded until the thread's scope ends.
    #[inline]
    pub fn member(self, thread: &mut Thread) -> Result<&'static M> {
        let member = M::by_id(self.0).map_err(|bad| {
            let exception = match bad {
                BadId::Null => Exception::NullPointer,
                BadId::Invalid | BadId::Unloaded => Exception::IllegalArgument,
            };
            thread.throw(exception, format_args!("native code passed {}", bad.describe::<M>()))
        })?;
        member.owner().keep(thread);
        Ok(member)
    }

    pub fn nullable(self, thread: &mut Thread) -> Result<Option<&'static M>> {
        (self.0 != 0).then(|| self.member(thread)).transpose()
    }
}

impl<M: Member> From<&'static M> for Id<M> {
    fn from(member: &'static M) -> Self {
        Self(member.id(), PhantomData)
    }
}
