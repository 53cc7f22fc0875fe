//! Parses lambdas, and the statements in their bodies.

use super::lexer::Token;
use super::parser::{Parser, Result};
use super::{Body, Catch, Declared, Expr, Kind, Statement, TypeName};

/// The words that start a statement which is not supported.
const UNSUPPORTED: [&str; 5] = ["assert", "class", "enum", "interface", "synchronized"];

impl Parser<'_> {
    pub fn is_at_lambda(&self) -> bool {
        let arrow = match self.peek(0) {
            Token::Word(_) => 1,
            // Parameters have no parentheses of their own.
            Token::Symbol("(") => {
                let ends = |&ahead: &usize| {
                    matches!(self.peek(ahead), Token::Symbol("(" | ")") | Token::End)
                };
                (1..).find(ends).filter(|&close| self.at(close, ")")).map_or(0, |close| close + 1)
            }
            _ => return false,
        };
        self.at(arrow, "->") && self.case_arrow != Some(self.position + arrow)
    }

    pub fn lambda(&mut self) -> Result<Kind> {
        let parameter = |parser: &mut Self| match parser.is_at_declaration() {
            true => parser.declared(),
            false => {
                let name = parser.word("a parameter")?.to_owned();
                Ok(Declared { written: None, name, is_final: false })
            }
        };
        let parameters =
            if self.eat("(") { self.list(")", parameter)? } else { vec![parameter(self)?] };
        self.expect("->")?;
        let body = match self.at(0, "{") {
            true => Body::Block(self.block()?),
            false => Body::Expression(self.expression()?.into()),
        };
        Ok(Kind::Lambda(parameters, body))
    }

    /// Whether a type and a name follow.
    pub fn is_at_declaration(&mut self) -> bool {
        self.looks_like(|parser| {
            parser.eat_word("final");
            let is_type = *parser.peek(0) != Token::Word("new") && parser.type_name().is_ok();
            is_type && matches!(parser.peek(0), Token::Word(name) if *name != "instanceof")
        })
    }

    pub fn declared(&mut self) -> Result<Declared> {
        let is_final = self.eat_word("final");
        let written = self.declared_type()?;
        self.declarator(written, is_final)
    }

    fn declared_type(&mut self) -> Result<Option<TypeName>> {
        Ok(Some(self.type_name()?).filter(|written| written.name != "var"))
    }

    fn declarator(&mut self, mut written: Option<TypeName>, is_final: bool) -> Result<Declared> {
        let name = self.word("a name")?.to_owned();
        if let Some(written) = &mut written {
            written.dimensions += self.dimensions();
        }
        Ok(Declared { written, name, is_final })
    }

    pub fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            if *self.peek(0) == Token::End {
                return Err(self.error("expected `}` here"));
            }
            statements.extend(self.statement()?);
        }
        Ok(statements)
    }

    /// A declaration gives a statement for each of its variables.
    pub fn statement(&mut self) -> Result<Vec<Statement>> {
        self.nested(|parser| {
            if let Some(statement) = parser.compound_statement()? {
                return Ok(vec![statement]);
            }
            let statements = match parser.jump()? {
                Some(jump) => vec![jump],
                None if parser.at(0, ";") => Vec::new(),
                None if parser.is_at_declaration() => parser.declarations()?,
                None => vec![Statement::Expression(parser.expression()?)],
            };
            parser.end_statement()?;
            Ok(statements)
        })
    }

    /// The last `;` of a block may be left out.
    pub fn end_statement(&mut self) -> Result<()> {
        if self.at(0, "}") { Ok(()) } else { self.expect(";") }
    }

    fn compound_statement(&mut self) -> Result<Option<Statement>> {
        Ok(Some(match self.peek(0).clone() {
            Token::Symbol("{") => Statement::Block(self.block()?),
            Token::Word(word) if UNSUPPORTED.contains(&word) => {
                return Err(self.error(format!("`{word}` is not supported in an expression")));
            }
            Token::Word(_) if self.at(1, ":") => return Err(self.error("a label is not supported")),
            _ if self.eat_word("if") => {
                let condition = self.parenthesised()?;
                let then = self.statement()?;
                let otherwise = if self.eat_word("else") { self.statement()? } else { Vec::new() };
                Statement::If(condition, then, otherwise)
            }
            _ if self.eat_word("while") => {
                Statement::While(Some(self.parenthesised()?), self.statement()?, Vec::new())
            }
            _ if self.eat_word("do") => {
                let body = self.statement()?;
                if !self.eat_word("while") {
                    return Err(self.error("expected `while` here"));
                }
                let condition = self.parenthesised()?;
                self.end_statement()?;
                Statement::DoWhile(body, condition)
            }
            _ if self.eat_word("for") => self.for_loop()?,
            _ if self.eat_word("try") => self.try_statement()?,
            _ if self.eat_word("switch") => self.switch_statement()?,
            _ => return Ok(None),
        }))
    }

    fn jump(&mut self) -> Result<Option<Statement>> {
        let is_alone = self.at(1, ";") || self.at(1, "}");
        let is_variable = ["=", ".", "["].iter().any(|symbol| self.at(1, symbol));
        Ok(Some(match self.peek(0).clone() {
            Token::Word("break" | "continue") if !is_alone => {
                return Err(self.error("a label is not supported"));
            }
            _ if self.eat_word("break") => Statement::Break,
            _ if self.eat_word("continue") => Statement::Continue,
            _ if self.eat_word("return") => {
                Statement::Return((!is_alone).then(|| self.expression()).transpose()?)
            }
            _ if self.eat_word("throw") => Statement::Throw(self.expression()?),
            _ if !is_variable && self.eat_word("yield") => Statement::Yield(self.expression()?),
            _ => return Ok(None),
        }))
    }

    fn declarations(&mut self) -> Result<Vec<Statement>> {
        let is_final = self.eat_word("final");
        let written = self.declared_type()?;
        let mut declarations = Vec::new();
        loop {
            let declared = self.declarator(written.clone(), is_final)?;
            let value = match &declared.written {
                None => self.expect("=").and_then(|()| self.expression()).map(Some)?,
                _ if !self.eat("=") => None,
                Some(array) if array.dimensions > 0 && self.eat("{") => {
                    Some(self.elements(array.clone())?)
                }
                _ => Some(self.expression()?),
            };
            declarations.push(Statement::Declare(declared, value));
            if !self.eat(",") {
                return Ok(declarations);
            }
        }
    }

    pub fn parenthesised(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let inner = self.expression()?;
        self.expect(")").map(|()| inner)
    }

    fn for_loop(&mut self) -> Result<Statement> {
        self.expect("(")?;
        let element = self.attempt(|parser| parser.declared().ok().filter(|_| parser.eat(":")));
        if let Some(element) = element {
            let source = self.expression()?;
            self.expect(")")?;
            return Ok(Statement::ForEach(element, source, self.statement()?));
        }
        let expression = |parser: &mut Self| parser.expression().map(Statement::Expression);
        let mut statements = if self.is_at_declaration() {
            let declarations = self.declarations()?;
            self.expect(";").map(|()| declarations)?
        } else {
            self.list(";", expression)?
        };
        let condition = if self.at(0, ";") { None } else { Some(self.expression()?) };
        self.expect(";")?;
        let updates = self.list(")", expression)?;
        statements.push(Statement::While(condition, self.statement()?, updates));
        Ok(Statement::Block(statements))
    }

    fn try_statement(&mut self) -> Result<Statement> {
        if self.at(0, "(") {
            return Err(
                self.error("`try` with resources is not supported; close them in `finally`")
            );
        }
        let body = self.block()?;
        let mut handlers = Vec::new();
        while self.eat_word("catch") {
            self.expect("(")?;
            self.eat_word("final");
            let mut types = vec![self.type_name()?];
            while self.eat("|") {
                types.push(self.type_name()?);
            }
            let name = self.word("a name")?.to_owned();
            self.expect(")")?;
            handlers.push(Catch { types, name, body: self.block()? });
        }
        let last = if self.eat_word("finally") { self.block()? } else { Vec::new() };
        Ok(Statement::Try(body, handlers, last))
    }
}
