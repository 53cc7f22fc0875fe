//! What a function that runs in the VM works with, and how it resolves an agent's references and ids.

use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::native::{self, Exports};
use fathom_vm::tool::{self, Body, Class, Field, FrameView, Handle, JavaThread, StackView, Thread};

use super::c::{Array, Out, Ref};
use super::environment::Environment;
use super::error::{Error, Result, require, unsigned};
use super::ids::{FieldId, MethodId};
use super::suspend_all;

pub struct Context<'c, 's> {
    pub env: &'static Environment,
    pub thread: &'c mut Thread<'s>,
    pub exports: &'c mut Exports<'s>,
}

/// For the functions in which null does not stand for the calling thread.
pub fn named(thread: Ref) -> Result<Ref> {
    require(thread != Ref::NULL, Error::INVALID_THREAD).map(|()| thread)
}

impl<'s> Context<'_, 's> {
    /// Gives the agent a local reference.
    pub fn give(&mut self, to: Out<Ref>, object: impl Into<Option<Handle<'s>>>) -> Result {
        to.export(self.exports, 0, object.into())
    }

    /// An array of local references, which the agent must deallocate.
    pub fn array_of(&mut self, objects: &[Handle<'s>]) -> Result<Out<Ref>> {
        let array = Array::new(objects.len().max(1))?;
        for (index, &object) in objects.iter().enumerate() {
            self.give(array.at(index), object)?;
        }
        Ok(array.start())
    }

    pub fn give_all(
        &mut self,
        count: Out<i32>,
        to: Out<Out<Ref>>,
        objects: &[Handle<'s>],
    ) -> Result {
        to.check()?;
        count.set(objects.len() as i32)?;
        to.set(self.array_of(objects)?)
    }

    pub fn object(&self, reference: Ref) -> Result<Handle<'s>> {
        native::dereference(self.thread, reference.0).ok_or(Error::INVALID_OBJECT)
    }

    pub fn nullable(&self, reference: Ref) -> Result<Option<Handle<'s>>> {
        (reference != Ref::NULL).then(|| self.object(reference)).transpose()
    }

    pub fn of_category(&self, reference: Ref, category: Category) -> Result<Handle<'s>> {
        let object = self.object(reference).map_err(|_| inspect::Error::Expected(category))?;
        category.require(self.thread, object)?;
        Ok(object)
    }

    pub fn class(&self, reference: Ref) -> Result<&'static Class> {
        Ok(inspect::reflected_class(self.thread, self.of_category(reference, Category::Class)?)?)
    }

    pub fn mirror(&self, class: &Class) -> Result<Handle<'s>> {
        Ok(inspect::mirror(self.thread, class)?)
    }

    /// Null stands for the calling thread.
    pub fn thread_object(&self, reference: Ref) -> Result<Handle<'s>> {
        match reference {
            Ref::NULL => self.thread.object().ok_or(Error::INVALID_THREAD),
            _ => self.of_category(reference, Category::Thread),
        }
    }

    /// A thread that has been started and has not ended. Null stands for the calling thread.
    pub fn live_thread(&mut self, reference: Ref) -> Result<Arc<JavaThread>> {
        if reference == Ref::NULL {
            return Ok(self.thread.shared());
        }
        let object = self.thread_object(reference)?;
        let target =
            inspect::started_thread(self.thread, object)?.ok_or(Error::THREAD_NOT_ALIVE)?;
        if inspect::awaits_first_run(self.thread, object)? {
            suspend_all::apply_early(&target);
        }
        Ok(target)
    }

    /// Like [`Context::live_thread`], but `None` for a virtual thread that has yet to run.
    pub fn begun_thread(&mut self, reference: Ref) -> Result<Option<Arc<JavaThread>>> {
        let waits = reference != Ref::NULL
            && inspect::awaits_first_run(self.thread, self.thread_object(reference)?)?;
        (!waits).then(|| self.live_thread(reference)).transpose()
    }

    /// The calling thread, or one that is suspended by an agent, the program or a debugger.
    pub fn own_or_suspended(&mut self, thread: Ref) -> Result<Arc<JavaThread>> {
        let target = self.live_thread(thread)?;
        let is_allowed = target.id() == self.thread.id() || target.suspend_count() > 0;
        require(is_allowed, Error::THREAD_NOT_SUSPENDED).map(|()| target)
    }

    pub fn with_stack<R>(
        &mut self,
        target: &JavaThread,
        work: impl FnOnce(&mut StackView<'_, 's>) -> tool::Result<R>,
    ) -> Result<R> {
        Ok(tool::with_stack(self.thread, target, |_, stack| work(stack))?)
    }

    pub fn with_frame<R>(
        &mut self,
        thread: Ref,
        depth: i32,
        work: impl FnOnce(FrameView<'_, 's>) -> tool::Result<R>,
    ) -> Result<R> {
        let target = self.begun_thread(thread)?;
        let depth = unsigned(depth)?;
        let target = target.ok_or(Error::NO_MORE_FRAMES)?;
        self.with_stack(&target, |stack| work(stack.frame_at(depth)?))
    }

    /// The body and its class stay until the function returns.
    pub fn body(&self, id: MethodId) -> Result<&'static Body> {
        id.reading(Ok).inspect(|body| self.thread.keep(body))
    }

    pub fn field(&self, class: Ref, id: FieldId) -> Result<&'static Field> {
        let class = self.class(class)?;
        let field = native::field_by_id(self.thread, id.0)
            .filter(|field| class.is_subtype_of(field.class()));
        field.ok_or(Error::INVALID_FIELDID)
    }
}
