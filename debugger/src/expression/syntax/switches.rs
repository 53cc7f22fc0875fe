//! Parses switches, and patterns.

use super::lexer::Token;
use super::parser::{Parser, Result};
use super::{Case, Declared, Expr, Kind, Label, Pattern, Statement};

impl Parser<'_> {
    pub fn switch_expression(&mut self) -> Result {
        self.position += 1;
        let selector = self.parenthesised()?;
        let cases = self.nested(|parser| parser.cases(Statement::Yield))?;
        Ok(self.node(Kind::Switch(selector.into(), cases)))
    }

    pub fn switch_statement(&mut self) -> Result<Statement> {
        Ok(Statement::Switch(self.parenthesised()?, self.cases(Statement::Expression)?))
    }

    /// `arm` makes a statement of an expression after an arrow.
    fn cases(&mut self, arm: fn(Expr) -> Statement) -> Result<Vec<Case>> {
        self.expect("{")?;
        let mut cases = Vec::new();
        while !self.eat("}") {
            self.case_arrow = self.arrow_of_labels();
            let labels = self.labels()?;
            let guard = if self.eat_word("when") { Some(self.conditional()?) } else { None };
            let mut body = Vec::new();
            if self.eat("->") {
                if matches!(self.peek(0), Token::Symbol("{") | Token::Word("throw")) {
                    body.extend(self.statement()?);
                } else {
                    body.push(arm(self.expression()?));
                    self.end_statement()?;
                }
                body.push(Statement::Break);
            } else if self.eat(":") {
                while !matches!(self.peek(0), Token::Word("case" | "default") | Token::Symbol("}"))
                {
                    body.extend(self.statement()?);
                }
            } else {
                return Err(self.error("expected `->` or `:` here"));
            }
            cases.push(Case { labels, guard, body });
        }
        Ok(cases)
    }

    /// The position of the `->` that ends the labels ahead, unless a `:` does.
    fn arrow_of_labels(&self) -> Option<usize> {
        let mut open = 0;
        let mut ahead = 0;
        loop {
            match self.peek(ahead) {
                Token::Symbol("(") => open += 1,
                Token::Symbol(")") => open -= 1,
                Token::Symbol("->") if open == 0 => return Some(self.position + ahead),
                Token::Symbol(":") if open == 0 => return None,
                Token::End => return None,
                _ => {}
            }
            ahead += 1;
        }
    }

    fn labels(&mut self) -> Result<Vec<Label>> {
        if self.eat_word("default") {
            return Ok(vec![Label::Default]);
        }
        if !self.eat_word("case") {
            return Err(self.error("expected `case`, `default` or `}` here"));
        }
        let mut labels = Vec::new();
        loop {
            labels.push(match () {
                () if self.eat_word("default") => Label::Default,
                () if self.is_at_pattern() => Label::Pattern(self.pattern()?),
                () => Label::Constant(self.conditional()?),
            });
            if !self.eat(",") {
                return Ok(labels);
            }
        }
    }

    pub fn is_at_pattern(&mut self) -> bool {
        self.is_at_declaration()
            || self.looks_like(|parser| parser.type_name().is_ok() && parser.at(0, "("))
    }

    pub fn pattern(&mut self) -> Result<Pattern> {
        if self.eat_word("_") {
            return Ok(Pattern::Binding(Declared {
                written: None,
                name: "_".into(),
                is_final: false,
            }));
        }
        if self.is_at_declaration() {
            return self.declared().map(Pattern::Binding);
        }
        let record = self.type_name()?;
        self.expect("(")?;
        Ok(Pattern::Record(record, self.nested(|parser| parser.list(")", Self::pattern))?))
    }
}
