//! The tree that the interpreter is sent. `Node.java` reads it.

/// What a node does, with its parts in order. It is sent by name, and that of a type ends in `Type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    /// The declarations of the frame's locals, the expression, and the locals that it assigns.
    /// The number counts the slots.
    Snippet,
    /// An optional part that is left out, or the label `default`.
    Absent,
    /// Also a block.
    List,

    /// The text is its descriptor.
    PrimitiveType,
    /// The number is its class object's index in the request.
    LoadedType,
    /// The component.
    ArrayType,
    /// The class, and its arguments. One that is not known is `Absent`.
    GenericType,
    /// A `Text` for each name that it may have in the JDK.
    LibraryType,
    /// A variable's type that is not loaded, and so has no instances.
    UnknownType,

    /// The type. The number has the bits, which for a `float` are those of the equal `double`.
    Primitive,
    Text,
    Null,
    /// Marks its part as a constant expression.
    Constant,
    /// The type. The number is the index in the request, and the text a generic signature.
    Object,
    /// Like `Object`.
    Super,
    /// The type.
    Class,
    /// The number is the slot.
    Local,
    /// The owner: a type or an expression.
    Field,
    /// The array and the index.
    Element,
    /// The owner and the arguments.
    Call,
    /// The types that may have the static method, and the arguments.
    ImportedCall,
    /// The type, the enclosing instances, and the arguments.
    New,
    /// The type and the lengths.
    NewArray,
    /// The type and the elements.
    ArrayOf,
    Unary,
    Binary,
    Conditional,
    /// The type and the operand.
    Cast,
    /// Like `Cast`, for the conversion of an assignment.
    Convert,
    /// The operand, and a type or a pattern.
    InstanceOf,
    /// The text is the operator of a compound assignment.
    Assign,
    /// The number is 1 for a prefix.
    Increment,
    /// A `Declare` for each parameter, and the body. The number says what it may return.
    Lambda,
    /// The owner and the enclosing instances.
    Reference,
    /// The selector, and for each case a list of its labels, its guard and its statements.
    Switch,
    SwitchStatement,
    /// A label that is an enum's constant, or else its part.
    Name,
    /// The type. The number is the slot.
    Binding,
    /// The type, and the patterns of its components.
    Record,

    /// The type and the first value. The number is the slot, and the text is `final` or nothing.
    Declare,
    If,
    /// The condition, the body and the updates. The number is 1 if the body comes first.
    Loop,
    /// A `Declare`, the source and the body.
    ForEach,
    /// The body, the handlers, and the `finally`.
    Try,
    /// The types and the body. The number is the slot.
    Catch,
    Break,
    Continue,
    Return,
    Yield,
    Throw,
}

#[derive(Clone)]
pub(super) struct Node {
    operation: Operation,
    text: Vec<u16>,
    number: i64,
    parts: Vec<Node>,
}

impl Operation {
    pub fn of(self, parts: impl IntoIterator<Item = Node>) -> Node {
        Node { operation: self, text: Vec::new(), number: 0, parts: Vec::from_iter(parts) }
    }

    pub fn leaf(self) -> Node {
        self.of([])
    }
}

impl Node {
    pub fn text(self, text: &str) -> Self {
        self.units(text.encode_utf16().collect())
    }

    pub fn units(self, text: Vec<u16>) -> Self {
        Self { text, ..self }
    }

    pub fn number(self, number: i64) -> Self {
        Self { number, ..self }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        let operation: Vec<_> = format!("{:?}", self.operation).encode_utf16().collect();
        for units in [&operation, &self.text] {
            bytes.extend((units.len() as u32).to_be_bytes());
            bytes.extend(units.iter().flat_map(|unit| unit.to_be_bytes()));
        }
        bytes.extend(self.number.to_be_bytes());
        bytes.extend((self.parts.len() as u32).to_be_bytes());
        for part in &self.parts {
            part.write(bytes);
        }
    }
}
