//! A parsed class file. Every `u16` that names something is an index into its constant pool.
//!
//! Annotations stay as the bytes of their `RuntimeVisible…` attributes, which the JDK parses.

use crate::reader::Reader;
use crate::{Access, Code, ConstantPool};

/// Which format checks the parser makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// For the JDK's own classes: only the structure is checked, not names, descriptors or flags.
    Trusted,
    /// The format checks of JVMS 4.8.
    Full,
}

/// The `ClassFile` structure (JVMS 4.1), with the attributes that a VM needs.
#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    /// The whole file.
    pub bytes: &'a [u8],
    /// 65535 marks a class that uses preview features.
    pub minor_version: u16,
    /// 45 for Java 1.1, up by one for each release.
    pub major_version: u16,
    /// The constant pool.
    pub pool: ConstantPool<'a>,
    /// Without the bits that its version does not define.
    pub access: Access,
    /// The class's own `Class` constant.
    pub this_class: u16,
    /// Absent for `java.lang.Object` and for a module descriptor.
    pub super_class: Option<u16>,
    /// The direct superinterfaces, in declaration order.
    pub interfaces: Vec<u16>,
    /// The declared fields, in the file's order.
    pub fields: Vec<FieldInfo<'a>>,
    /// The declared methods, in the file's order.
    pub methods: Vec<MethodInfo<'a>>,
    /// The source file's name, without its folder.
    pub source_file: Option<u16>,
    /// The generic signature.
    pub signature: Option<u16>,
    /// Usually a source map (JSR 45).
    pub source_debug_extension: Option<&'a [u8]>,
    /// The nested classes that it declares or mentions, and itself if it is nested.
    pub inner_classes: Vec<InnerClass>,
    /// Present for a local or an anonymous class.
    pub enclosing_method: Option<EnclosingMethod>,
    /// The host of the nest that it claims to be in.
    pub nest_host: Option<u16>,
    /// The classes that it admits to its nest.
    pub nest_members: Vec<u16>,
    /// Present if the class is sealed.
    pub permitted_subclasses: Option<Vec<u16>>,
    /// Present if the class is a record.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    /// For the dynamic constants and call sites.
    pub bootstrap_methods: Vec<BootstrapMethod>,
    /// The body of `RuntimeVisibleAnnotations`.
    pub annotations: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
    pub type_annotations: Option<&'a [u8]>,
}

impl<'a> ClassFile<'a> {
    /// The class's name in internal form, such as `java/lang/Object`.
    pub fn name(&self) -> &str {
        self.pool.class_name(self.this_class).unwrap_or_default()
    }
}

/// A field's declaration (JVMS 4.5).
#[derive(Clone, Debug, Default)]
pub struct FieldInfo<'a> {
    /// Without the bits that are undefined for fields.
    pub access: Access,
    /// Its simple name.
    pub name: u16,
    /// Its erased type.
    pub descriptor: u16,
    /// Its generic type.
    pub signature: Option<u16>,
    /// Only a static field has one: on any other the attribute is ignored (JVMS 4.7.2).
    pub constant_value: Option<u16>,
    /// The body of `RuntimeVisibleAnnotations`.
    pub annotations: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
    pub type_annotations: Option<&'a [u8]>,
}

/// A method's declaration (JVMS 4.6).
#[derive(Clone, Debug, Default)]
pub struct MethodInfo<'a> {
    /// Without the bits that are undefined for methods.
    pub access: Access,
    /// Its simple name, `<init>` or `<clinit>`.
    pub name: u16,
    /// Its erased parameter and result types.
    pub descriptor: u16,
    /// Its generic signature.
    pub signature: Option<u16>,
    /// Absent for a native or an abstract method.
    pub code: Option<Code<'a>>,
    /// The classes in its `throws` clause.
    pub exceptions: Vec<u16>,
    /// The `MethodParameters` attribute, which `javac -parameters` writes.
    pub parameters: Option<Vec<MethodParameter>>,
    /// The body of `RuntimeVisibleAnnotations`.
    pub annotations: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleParameterAnnotations`.
    pub parameter_annotations: Option<&'a [u8]>,
    /// The body of `AnnotationDefault`.
    pub annotation_default: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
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
    /// Absent for a parameter without a name.
    pub name: Option<u16>,
    /// Every bit is kept, since reflection reports bad ones.
    pub access: Access,
}

/// An entry of `InnerClasses` (JVMS 4.7.6).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InnerClass {
    /// The nested class.
    pub inner: u16,
    /// The class that it is a member of, unless it is local or anonymous.
    pub outer: Option<u16>,
    /// Its simple name, unless it is anonymous.
    pub name: Option<u16>,
    /// Its modifiers in the source code.
    pub access: Access,
}

/// Where a local or an anonymous class is declared (JVMS 4.7.7).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    /// The innermost enclosing class.
    pub class: u16,
    /// A name and type, unless the class is declared in an initialiser.
    pub method: Option<u16>,
}

/// An entry of the `Record` attribute (JVMS 4.7.30).
#[derive(Clone, Debug, Default)]
pub struct RecordComponent<'a> {
    /// The name of the component and of its accessor.
    pub name: u16,
    /// Its erased type.
    pub descriptor: u16,
    /// Its generic type.
    pub signature: Option<u16>,
    /// The body of `RuntimeVisibleAnnotations`.
    pub annotations: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
    pub type_annotations: Option<&'a [u8]>,
}

/// An entry of `BootstrapMethods` (JVMS 4.7.23).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    /// The method handle that links the constant or the call site.
    pub handle: u16,
    /// The loadable constants that are passed to it.
    pub arguments: Vec<u16>,
}
