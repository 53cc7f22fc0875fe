//! Classes, methods, fields and object layouts, as data. Nothing here loads a class or touches an object.
//!
//! Metadata is referred to as `&'static`, and lives until a full collection unloads its class: see
//! `heap::unloading`. Whoever holds such a reference across a safepoint must keep the class reachable,
//! as a frame of it, an instance, or a handle to its mirror does.

mod assumption;
pub(crate) mod class;
pub(crate) mod constraint_table;
pub(crate) mod dispatch;
mod epoch;
pub(crate) mod field;
pub(crate) mod known;
pub(crate) mod layout;
mod linkage;
pub(crate) mod loader;
pub(crate) mod lookup;
mod member_id;
pub(crate) mod members;
pub(crate) mod metaspace;
mod method;
pub(crate) mod modules;
pub(crate) mod names;
pub(crate) mod pool;
mod root;
mod subtyping;
pub(crate) mod synthetic;
pub(crate) mod table;
pub(crate) mod upcalls;
mod version;

pub use class::{Class, ClassId, ClassState, ReferenceKind, Shape};
pub(crate) use epoch::Epoch;
pub use field::Field;
pub(crate) use field::FieldRef;
pub(crate) use linkage::{Intrinsic, Linkage};
pub(crate) use loader::Definition;
pub use loader::Loader;
pub(crate) use member_id::Staticness;
pub use member_id::{BadId, Member};
pub use members::MemberList;
pub use method::{Body, Method};
pub(crate) use names::method_text;
pub use root::Weak;
pub(crate) use root::{Root, Strength};
pub(crate) use subtyping::TypeTest;
pub(crate) use synthetic::{primitive, primitive_array};
pub use table::Retained;
pub(crate) use table::{all_classes, loaded_class};
pub(crate) use version::Version;
