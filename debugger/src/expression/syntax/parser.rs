//! A precedence-climbing parser. It bounds a tree's height, so whatever walks one may recurse.

use fathom_protocol::Value;

use super::lexer::{Token, tokens};
use super::{BINARY, Binary, Expr, Fix, Kind, NodeId, RELATIONAL, SyntaxError, TypeName, Unary};
use crate::expression::Type;

const MAX_HEIGHT: usize = 200;
const MAX_NODES: usize = 500;
const MAX_TYPE_NESTING: usize = 32;

pub(super) type Result<T = Expr> = std::result::Result<T, SyntaxError>;

/// Parses a text that is one expression.
pub(crate) fn parse(text: &str) -> Result {
    match parse_assigning_prefix(text)? {
        (expression, end) if end == text.len() => Ok(expression),
        (_, end) => Err(SyntaxError::new(end, "expected an operator or the end")),
    }
}

/// Parses the expression that a text starts with, and gives the offset of what follows it.
/// It ends before a `=`, which in a condition is a slip for `==`.
pub(crate) fn parse_prefix(text: &str) -> Result<(Expr, usize)> {
    Parser::new(text)?.prefix(|parser| {
        let left = parser.conditional()?;
        if parser.at(0, "=") { Ok(left) } else { parser.assignment(left) }
    })
}

/// Like [`parse_prefix`], but a `=` assigns.
pub(crate) fn parse_assigning_prefix(text: &str) -> Result<(Expr, usize)> {
    Parser::new(text)?.prefix(Parser::expression)
}

pub(super) struct Parser<'a> {
    tokens: Vec<(usize, Token<'a>)>,
    pub position: usize,
    nodes: usize,
    height: usize,
    /// Where the `->` of the latest `case` is, which starts no lambda's body.
    pub case_arrow: Option<usize>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self> {
        Ok(Self { tokens: tokens(text)?, position: 0, nodes: 0, height: 0, case_arrow: None })
    }

    fn prefix(mut self, parse: impl FnOnce(&mut Self) -> Result) -> Result<(Expr, usize)> {
        let expression = parse(&mut self)?;
        Ok((expression, self.tokens[self.position].0))
    }

    pub fn expression(&mut self) -> Result {
        let left = self.conditional()?;
        self.assignment(left)
    }

    fn assignment(&mut self, target: Expr) -> Result {
        let operator = match self.peek(0) {
            Token::Symbol(symbol) => symbol.strip_suffix('='),
            _ => None,
        };
        let Some(operator) = operator else { return Ok(target) };
        let operator = BINARY.iter().find(|entry| entry.1 == operator).map(|entry| entry.0);
        if operator.is_none() && !target.is_assignable() {
            return Err(self.error("only a variable can be assigned; to compare, write `==`"));
        }
        let target = self.assignable(target)?;
        self.position += 1;
        let source = self.nested(Self::expression)?;
        Ok(self.node(Kind::Assign(operator, target, source.into())))
    }

    fn assignable(&self, target: Expr) -> Result<Box<Expr>> {
        if !target.is_assignable() {
            return Err(self.error("only a variable, a field or an element can be assigned"));
        }
        Ok(target.into())
    }

    fn increment(&mut self) -> Option<Binary> {
        let operators = [("++", Binary::Add), ("--", Binary::Subtract)];
        operators.into_iter().find(|entry| self.eat(entry.0)).map(|entry| entry.1)
    }

    pub fn conditional(&mut self) -> Result {
        self.nested(|parser| {
            let condition = parser.binary(0)?;
            if !parser.eat("?") {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            let otherwise = parser.conditional()?;
            Ok(parser.node(Kind::Conditional(condition.into(), then.into(), otherwise.into())))
        })
    }

    fn binary(&mut self, above: u8) -> Result {
        let mut left = self.nested(Self::unary)?;
        loop {
            let operator = BINARY.iter().find(|entry| self.at(0, entry.1) && entry.2 > above);
            let kind = if let Some(&(operator, _, precedence)) = operator {
                self.position += 1;
                let right = self.nested(|parser| parser.binary(precedence))?;
                Kind::Binary(operator, left.into(), right.into())
            } else if *self.peek(0) == Token::Word("instanceof") && RELATIONAL > above {
                self.position += 1;
                if self.is_at_pattern() {
                    Kind::Matches(left.into(), self.pattern()?)
                } else {
                    Kind::InstanceOf(left.into(), self.type_name()?)
                }
            } else {
                return Ok(left);
            };
            self.grow()?;
            left = self.node(kind);
        }
    }

    fn unary(&mut self) -> Result {
        if let (true, &Token::Magnitude(least)) = (self.at(0, "-"), self.peek(1)) {
            self.position += 2;
            return Ok(self.node(Kind::Literal(least)));
        }
        let operators =
            [("+", Unary::Plus), ("-", Unary::Minus), ("~", Unary::Complement), ("!", Unary::Not)];
        let kind = if let Some((_, operator)) = operators.into_iter().find(|op| self.eat(op.0)) {
            Kind::Unary(operator, self.nested(Self::unary)?.into())
        } else if let Some(operator) = self.increment() {
            let target = self.nested(Self::unary)?;
            Kind::Increment(operator, Fix::Prefix, self.assignable(target)?)
        } else if self.is_at_lambda() {
            self.nested(Self::lambda)?
        } else if let Some(target) = self.attempt(Self::cast) {
            Kind::Cast(target, self.nested(Self::unary)?.into())
        } else {
            return self.postfix();
        };
        Ok(self.node(kind))
    }

    /// `(a) - b` subtracts, while `(int) - b` casts.
    fn cast(&mut self) -> Option<TypeName> {
        self.eat("(").then_some(())?;
        let target = self.type_name().ok()?;
        self.eat(")").then_some(())?;
        let operand_follows = match self.peek(0) {
            Token::Symbol("+" | "-" | "++" | "--") => Type::primitive(&target.name).is_some(),
            Token::Symbol(symbol) => matches!(*symbol, "(" | "!" | "~"),
            Token::End | Token::Word("instanceof") => false,
            _ => true,
        };
        operand_follows.then_some(target)
    }

    fn postfix(&mut self) -> Result {
        let mut left = self.primary()?;
        loop {
            let kind = if self.eat(".") {
                self.attempt(Self::type_arguments);
                if *self.peek(0) == Token::Word("new") {
                    return Err(self.error("`outer.new` is not supported"));
                }
                let name = self.word("a field or a method")?.to_owned();
                if self.eat("(") {
                    Kind::Call(Some(left.into()), name, self.list(")", Self::expression)?)
                } else {
                    Kind::Field(left.into(), name)
                }
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                Kind::Index(left.into(), index.into())
            } else if let Some(operator) = self.increment() {
                Kind::Increment(operator, Fix::Postfix, self.assignable(left)?)
            } else if self.eat("::") {
                Kind::Reference(left.into(), self.referred()?)
            } else {
                return Ok(left);
            };
            self.grow()?;
            left = self.node(kind);
        }
    }

    fn primary(&mut self) -> Result {
        if let Some(class) = self.attempt(Self::class_literal) {
            return Ok(self.node(Kind::Class(class)));
        }
        if let Some(class) = self.attempt(Self::referred_type) {
            let name = self.referred()?;
            return Ok(self.node(Kind::TypeReference(class, name)));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        let kind = match self.peek(0).clone() {
            Token::Literal(value) => Kind::Literal(value),
            Token::Text(text) => Kind::Text(text),
            Token::Word("true") => Kind::Literal(Value::Boolean(true)),
            Token::Word("false") => Kind::Literal(Value::Boolean(false)),
            Token::Word("null") => Kind::Literal(Value::NULL),
            Token::Word("this") => Kind::This,
            Token::Word("super") => Kind::Super,
            Token::Word("new") => return self.creation(),
            Token::Word("switch") => return self.switch_expression(),
            Token::Word(name) if self.at(1, "(") => {
                self.position += 2;
                let arguments = self.list(")", Self::expression)?;
                return Ok(self.node(Kind::Call(None, name.to_owned(), arguments)));
            }
            Token::Word(name) => Kind::Name(name.to_owned()),
            Token::Magnitude(_) => return Err(self.error("the number is too large for its type")),
            Token::Symbol(_) | Token::End => return Err(self.error("expected a value here")),
        };
        self.position += 1;
        Ok(self.node(kind))
    }

    fn class_literal(&mut self) -> Option<TypeName> {
        let name = self.qualified_name().ok()?;
        let class = TypeName { name, arguments: Vec::new(), dimensions: self.dimensions() };
        (self.eat(".") && self.word("`class`").ok()? == "class").then_some(class)
    }

    /// A type with brackets or arguments, and the `::` after it.
    fn referred_type(&mut self) -> Option<TypeName> {
        let class = self.type_name().ok()?;
        let is_name = matches!(self.tokens[self.position - 1].1, Token::Word(_));
        (!is_name && self.eat("::")).then_some(class)
    }

    /// What follows a `::`.
    fn referred(&mut self) -> Result<String> {
        self.attempt(Self::type_arguments);
        Ok(self.word("a method or `new`")?.to_owned())
    }

    fn creation(&mut self) -> Result {
        self.position += 1;
        let mut class = self.type_name()?;
        if class.dimensions > 0 {
            self.expect("{")?;
            return self.elements(class);
        }
        if self.eat("(") {
            let arguments = self.list(")", Self::expression)?;
            if self.at(0, "{") {
                return Err(self.error("an anonymous class is not supported; write a lambda"));
            }
            return Ok(self.node(Kind::New(class, arguments)));
        }
        let mut lengths = Vec::new();
        while !self.at(1, "]") && self.eat("[") {
            self.grow()?;
            lengths.push(self.expression()?);
            self.expect("]")?;
        }
        if lengths.is_empty() {
            return Err(self.error("expected `(` or `[` after the type"));
        }
        class.dimensions = lengths.len() + self.dimensions();
        Ok(self.node(Kind::NewArray(class, lengths)))
    }

    /// The rest of an array initialiser, after its `{`.
    pub fn elements(&mut self, array: TypeName) -> Result {
        let component = TypeName { dimensions: array.dimensions - 1, ..array.clone() };
        let elements = self.list("}", |parser| {
            if component.dimensions > 0 && parser.eat("{") {
                parser.nested(|parser| parser.elements(component.clone()))
            } else {
                parser.expression()
            }
        })?;
        Ok(self.node(Kind::ArrayOf(array, elements)))
    }

    pub fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            let may_go_on = self.eat(",") && (close == "}" || !self.at(0, close));
            if !may_go_on {
                return self.expect(close).map(|()| items);
            }
        }
        Ok(items)
    }

    pub fn type_name(&mut self) -> Result<TypeName> {
        let name = self.qualified_name()?;
        let arguments = self.attempt(Self::type_arguments).unwrap_or_default();
        Ok(TypeName { name, arguments, dimensions: self.dimensions() })
    }

    fn qualified_name(&mut self) -> Result<String> {
        let mut name = self.word("a type")?.to_owned();
        while let (true, &Token::Word(part)) = (self.at(0, "."), self.peek(1))
            && part != "class"
        {
            name.extend([".", part]);
            self.position += 2;
        }
        Ok(name)
    }

    /// One token such as `>>` may close several lists, so those that are open are kept on a stack.
    fn type_arguments(&mut self) -> Option<Vec<TypeName>> {
        self.eat("<").then_some(())?;
        let mut open: Vec<Vec<TypeName>> = vec![Vec::new()];
        while open.len() <= MAX_TYPE_NESTING {
            if let &Token::Symbol(close @ (">" | ">>" | ">>>")) = self.peek(0) {
                self.position += 1;
                for more in (0..close.len()).rev() {
                    let arguments = open.pop()?;
                    let Some(outer) = open.last_mut() else {
                        return (more == 0).then_some(arguments);
                    };
                    outer.last_mut()?.arguments = arguments;
                }
            } else if self.eat("<") {
                open.push(Vec::new());
            } else if self.at(0, "[") && self.at(1, "]") {
                open.last_mut()?.last_mut()?.dimensions += self.dimensions();
            } else if !self.eat(",") {
                let is_unbounded =
                    self.eat("?") && !self.eat_word("extends") && !self.eat_word("super");
                let name = if is_unbounded { "?".into() } else { self.qualified_name().ok()? };
                open.last_mut()?.push(TypeName { name, arguments: Vec::new(), dimensions: 0 });
            }
        }
        None
    }

    pub fn dimensions(&mut self) -> usize {
        let mut dimensions = 0;
        while self.at(0, "[") && self.at(1, "]") {
            self.position += 2;
            dimensions += 1;
        }
        dimensions
    }

    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.position;
        let parsed = parse(self);
        if parsed.is_none() {
            self.position = start;
        }
        parsed
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let height = self.height;
        self.grow()?;
        let parsed = parse(self)?;
        self.height = height;
        if self.nodes > MAX_NODES {
            return Err(self.error("the expression is too long; split it with `let`"));
        }
        Ok(parsed)
    }

    fn grow(&mut self) -> Result<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            return Err(self.error("the expression is too deeply nested; split it with `let`"));
        }
        Ok(())
    }

    pub fn node(&mut self, kind: Kind) -> Expr {
        self.nodes += 1;
        Expr { id: NodeId(self.nodes), kind }
    }

    pub fn peek(&self, ahead: usize) -> &Token<'a> {
        self.tokens.get(self.position + ahead).map_or(&Token::End, |(_, token)| token)
    }

    pub fn at(&self, ahead: usize, symbol: &str) -> bool {
        matches!(self.peek(ahead), Token::Symbol(found) if *found == symbol)
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(0, symbol);
        self.position += usize::from(found);
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = *self.peek(0) == Token::Word(word);
        self.position += usize::from(found);
        found
    }

    /// Whether what is ahead passes a test, which consumes nothing.
    pub fn looks_like(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.position;
        let passes = test(self);
        self.position = start;
        passes
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.error(format!("expected `{symbol}` here"))) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        let &Token::Word(word) = self.peek(0) else {
            return Err(self.error(format!("expected {what} here")));
        };
        self.position += 1;
        Ok(word)
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.tokens[self.position].0, message)
    }
}
