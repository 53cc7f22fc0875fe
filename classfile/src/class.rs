//! A parsed class file. Every `u16` that names something is an index into its constant pool.
//!
//! Annotations stay as the bytes of their `RuntimeVisible…` attributes, which the JDK parses.

use crate::reader::Reader;
use crate::{Access, Code, ConstantPool, FormatError};

/// How far a class file is to be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// For the JDK's own classes: only the structure is checked, not names, descriptors or flags.
    Trusted,
    /// The format checks of JVMS 4.8.
    Full,
}

#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    /// The whole file.
    pub bytes: &'a [u8],
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: ConstantPool<'a>,
    pub access: Access,
    pub this_class: u16,
    pub super_class: Option<u16>,
    pub interfaces: Vec<u16>,
    pub fields: Vec<FieldInfo<'a>>,
    pub methods: Vec<MethodInfo<'a>>,
    pub source_file: Option<u16>,
    pub signature: Option<u16>,
    pub source_debug_extension: Option<&'a [u8]>,
    pub inner_classes: Vec<InnerClass>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub nest_host: Option<u16>,
    pub nest_members: Vec<u16>,
    pub permitted_subclasses: Option<Vec<u16>>,
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    pub bootstrap_methods: Vec<BootstrapMethod>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

impl<'a> ClassFile<'a> {
    /// Reads a class file of any version; whether that version may run is for the caller to say.
    ///
    /// A module descriptor is not a class. It is read without checks, for the caller to refuse.
    pub fn parse(bytes: &'a [u8], checks: Checks) -> Result<ClassFile<'a>, FormatError> {
        crate::parse::class_file(bytes, checks)
    }

    /// The class's name in internal form, such as `java/lang/Object`.
    pub fn name(&self) -> &str {
        self.pool.class_name(self.this_class).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct FieldInfo<'a> {
    pub access: Access,
    pub name: u16,
    pub descriptor: u16,
    pub signature: Option<u16>,
    /// Only a static field has one: on any other the attribute is ignored (JVMS 4.7.2).
    pub constant_value: Option<u16>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct MethodInfo<'a> {
    pub access: Access,
    pub name: u16,
    pub descriptor: u16,
    pub signature: Option<u16>,
    pub code: Option<Code<'a>>,
    pub exceptions: Vec<u16>,
    pub parameters: Option<Vec<MethodParameter>>,
    pub annotations: Option<&'a [u8]>,
    pub parameter_annotations: Option<&'a [u8]>,
    pub annotation_default: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

impl MethodInfo<'_> {
    /// Whether the method has a run-time annotation of a type such as `Ljava/lang/Deprecated;`.
    pub fn has_annotation(&self, pool: &ConstantPool<'_>, descriptor: &str) -> bool {
        is_among(self.annotations, pool, descriptor)
    }
}

impl FieldInfo<'_> {
    /// Like [`MethodInfo::has_annotation`].
    pub fn has_annotation(&self, pool: &ConstantPool<'_>, descriptor: &str) -> bool {
        is_among(self.annotations, pool, descriptor)
    }
}

fn is_among(annotations: Option<&[u8]>, pool: &ConstantPool<'_>, descriptor: &str) -> bool {
    annotations.is_some_and(|bytes| {
        annotation_types(bytes).any(|index| pool.utf8(index) == Some(descriptor))
    })
}

/// The type of each annotation, as far as the attribute is well formed.
fn annotation_types(attribute: &[u8]) -> impl Iterator<Item = u16> {
    let mut reader = Reader(attribute);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| skip_annotation(&mut reader, 0))
}

/// Steps over an annotation and gives its type.
fn skip_annotation(reader: &mut Reader<'_>, depth: u8) -> Option<u16> {
    let annotation_type = reader.u16().ok()?;
    for _ in 0..reader.u16().ok()? {
        let _element_name = reader.u16().ok()?;
        skip_value(reader, depth)?;
    }
    Some(annotation_type)
}

fn skip_value(reader: &mut Reader<'_>, depth: u8) -> Option<()> {
    let depth = depth.checked_add(1)?;
    match reader.u8().ok()? {
        b'e' => reader.u32().ok().map(drop),
        b'@' => skip_annotation(reader, depth).map(drop),
        b'[' => (0..reader.u16().ok()?).try_for_each(|_| skip_value(reader, depth)),
        _ => reader.u16().ok().map(drop),
    }
}

/// An entry of `MethodParameters`. Its name is unchecked: reflection reports a bad one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: Option<u16>,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: Option<u16>,
    pub name: Option<u16>,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: u16,
    pub method: Option<u16>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    pub signature: Option<u16>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}
