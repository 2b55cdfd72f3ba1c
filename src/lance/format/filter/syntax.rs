//! A filter's grammar. Nothing here knows the table.

use super::fault::{Checked, Fault, excerpt};
use super::literal::{Literal, instant_type};
use super::tokens::{Token, Tokens};
use crate::lance::format::TimeUnit;
use std::cmp::Ordering;

/// It keeps every walk of a filter off the end of the stack.
const MAX_DEPTH: usize = 64;
const MAX_CONDITIONS: usize = 10_000;

const ARRAY_HAS: [&str; 4] = ["array_has", "array_contains", "list_has", "list_contains"];

/// SQL that lakepath lacks, where it would follow a value.
const OTHER_OPERATORS: &str =
    "+ - * / % | & ^ ~ : [ AT COLLATE DISTINCT ILIKE REGEXP RLIKE SIMILAR UNKNOWN XOR";

/// LanceDB does not read these as names, even if a column has one.
const OTHER_WORDS: &str =
    "ALL ANY CASE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP EXISTS INTERVAL SELECT SOME TRIM WITH";

pub(super) struct Expression {
    pub at: usize,
    pub form: Form,
}

pub(super) enum Form {
    Column(Vec<Name>),
    Value(Literal),
    /// The operands are at least two, and `is_or` says what joins them.
    Chain {
        is_or: bool,
        operands: Vec<Expression>,
    },
    Not(Box<Expression>),
    /// The first operand is the one that is tested.
    Test {
        test: Test,
        is_negated: bool,
        operands: Vec<Expression>,
    },
}

/// `a <= b` is the negation of `a > b`, as `a != b` is of `a = b`.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Compare(Ordering),
    Between,
    In,
    Like,
    /// `None` is `IS NULL`.
    Is(Option<bool>),
    ArrayHas,
}

pub(super) struct Name {
    pub text: String,
    pub is_quoted: bool,
}

pub(super) fn parse(tokens: Tokens) -> Checked<Expression> {
    let mut parser = Parser { tokens, depth: 0, conditions: 0 };
    let expression = parser.chain(true)?;
    // LanceDB ignores what follows a whole condition, and so would delete more than was meant.
    if parser.tokens.token != Token::End {
        return Err(parser.unexpected("AND, OR or the end"));
    }
    parser.tokens.finish()?;
    Ok(expression)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    depth: usize,
    conditions: usize,
}

impl Parser<'_> {
    fn is_among(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.tokens.is(word))
    }

    fn unexpected(&self, wanted: &str) -> Fault {
        if self.is_among(OTHER_OPERATORS) {
            return lacks(self.tokens.at, self.tokens.written(), "");
        }
        self.tokens.unexpected(wanted)
    }

    fn expect(&mut self, word: &str) -> Checked<()> {
        if self.tokens.skip(word)? { Ok(()) } else { Err(self.unexpected(word)) }
    }

    fn past_limit(&self, limit: usize, what: &str) -> Fault {
        Fault::invalid(self.tokens.at, format!("it has more than {limit} {what}, which is lakepath's limit"))
    }

    fn nested(&mut self, read: fn(&mut Self) -> Checked<Expression>) -> Checked<Expression> {
        if self.depth == MAX_DEPTH {
            return Err(self.past_limit(MAX_DEPTH, "levels of nesting"));
        }
        self.depth += 1;
        let expression = read(self);
        self.depth -= 1;
        expression
    }

    fn chain(&mut self, is_or: bool) -> Checked<Expression> {
        let at = self.tokens.at;
        let mut operands = Vec::new();
        loop {
            let operand = if is_or { self.chain(false)? } else { self.condition()? };
            let goes_on = self.tokens.skip(if is_or { "OR" } else { "AND" })?;
            if !goes_on && operands.is_empty() {
                return Ok(operand);
            }
            operands.push(operand);
            if !goes_on {
                return Ok(Expression { at, form: Form::Chain { is_or, operands } });
            }
            self.conditions += 1;
            if self.conditions == MAX_CONDITIONS {
                return Err(self.past_limit(MAX_CONDITIONS, "conditions"));
            }
        }
    }

    fn condition(&mut self) -> Checked<Expression> {
        let at = self.tokens.at;
        if self.tokens.skip("NOT")? {
            return Ok(Expression { at, form: Form::Not(Box::new(self.nested(Self::condition)?)) });
        }
        let tested = self.comparison()?;
        if !self.tokens.skip("IS")? {
            return Ok(tested);
        }
        let is_negated = self.tokens.skip("NOT")?;
        if !self.is_among("NULL TRUE FALSE") {
            return Err(self.unexpected("NULL, TRUE or FALSE"));
        }
        let test = Test::Is((!self.tokens.is("NULL")).then_some(self.tokens.is("TRUE")));
        self.tokens.advance()?;
        Ok(Expression { at, form: Form::Test { test, is_negated, operands: vec![tested] } })
    }

    fn comparison(&mut self) -> Checked<Expression> {
        let at = self.tokens.at;
        let tested = self.operand()?;
        let has_not = self.tokens.skip("NOT")?;
        let (test, is_negated) = match self.tokens.written() {
            _ if self.tokens.is("BETWEEN") => (Test::Between, has_not),
            _ if self.tokens.is("IN") => (Test::In, has_not),
            _ if self.tokens.is("LIKE") => (Test::Like, has_not),
            _ if has_not => return Err(self.unexpected("BETWEEN, IN or LIKE")),
            "=" | "==" => (Test::Compare(Ordering::Equal), false),
            "!=" | "<>" => (Test::Compare(Ordering::Equal), true),
            "<" => (Test::Compare(Ordering::Less), false),
            ">=" => (Test::Compare(Ordering::Less), true),
            ">" => (Test::Compare(Ordering::Greater), false),
            "<=" => (Test::Compare(Ordering::Greater), true),
            _ => return Ok(tested),
        };
        self.tokens.advance()?;
        let mut operands = vec![tested];
        match test {
            Test::In => self.list(&mut operands)?,
            _ => operands.push(self.operand()?),
        }
        if matches!(test, Test::Between) {
            self.expect("AND")?;
            operands.push(self.operand()?);
        }
        if matches!(test, Test::Like) && self.tokens.skip("ESCAPE")? && !self.tokens.skip("'\\'")? {
            return Err(self.tokens.unexpected("'\\', the only escape that LanceDB takes"));
        }
        Ok(Expression { at, form: Form::Test { test, is_negated, operands } })
    }

    fn list(&mut self, operands: &mut Vec<Expression>) -> Checked<()> {
        let has_brackets = self.tokens.skip("(")?;
        let at = self.tokens.at;
        if let Token::List(values) = &mut self.tokens.token {
            operands.extend(values.drain(..).map(|value| Expression { at, form: Form::Value(value) }));
            self.tokens.advance()?;
        } else if has_brackets {
            operands.push(self.operand()?);
        } else {
            return Err(self.tokens.unexpected("a list in round brackets"));
        }
        while has_brackets && self.tokens.skip(",")? {
            operands.push(self.operand()?);
        }
        if has_brackets { self.expect(")") } else { Ok(()) }
    }

    fn operand(&mut self) -> Checked<Expression> {
        let at = self.tokens.at;
        if self.tokens.skip("(")? {
            let inner = self.nested(|parser| parser.chain(true))?;
            self.expect(")")?;
            return Ok(inner);
        }
        if self.is_among(OTHER_WORDS) {
            return Err(lacks(at, self.tokens.written(), "; if it is a column, put it in backticks"));
        }
        let is_name = matches!(self.tokens.token, Token::Word | Token::Quoted(_));
        if !is_name || self.is_among("NULL TRUE FALSE AND OR NOT") {
            return Ok(Expression { at, form: Form::Value(self.value()?) });
        }
        let name = name(&mut self.tokens)?;
        let is_applied = self.tokens.is("(") || matches!(self.tokens.token, Token::Value(Literal::Text(_)));
        let form = match is_applied && !name.is_quoted {
            true => self.applied(&name.text, at)?,
            false => Form::Column(path_from(name, &mut self.tokens)?),
        };
        Ok(Expression { at, form })
    }

    fn value(&mut self) -> Checked<Literal> {
        let is_negative = self.tokens.skip("-")?;
        let value = match &self.tokens.token {
            Token::Value(value) | Token::Parameter(value) => Some(value.clone()),
            _ if self.tokens.is("NULL") => Some(Literal::Null),
            _ if self.is_among("TRUE FALSE") => Some(Literal::Bool(self.tokens.is("TRUE"))),
            _ => None,
        };
        let value = match is_negative {
            true => {
                value.and_then(|value| value.negated()).ok_or_else(|| self.tokens.unexpected("a number"))?
            }
            false => value.ok_or_else(|| self.tokens.unexpected("a column or a value"))?,
        };
        self.tokens.advance()?;
        Ok(value)
    }

    /// What follows the name of a function or a type.
    fn applied(&mut self, word: &str, at: usize) -> Checked<Form> {
        let lowercase = word.to_ascii_lowercase();
        if ARRAY_HAS.contains(&lowercase.as_str()) {
            self.expect("(")?;
            let list = self.nested(Self::operand)?;
            self.expect(",")?;
            let operands = vec![list, self.nested(Self::operand)?];
            self.expect(")")?;
            return Ok(Form::Test { test: Test::ArrayHas, is_negated: false, operands });
        }
        Ok(Form::Value(match lowercase.as_str() {
            "cast" => self.cast()?,
            "arrow_cast" => self.instant(at)?,
            _ => {
                let data_type = self.data_type(word, at)?;
                data_type.read(&self.string()?, at)?
            }
        }))
    }

    fn string(&mut self) -> Checked<String> {
        let Token::Value(Literal::Text(text)) = &mut self.tokens.token else {
            return Err(self.tokens.unexpected("a string in single quotes"));
        };
        let text = std::mem::take(text);
        self.tokens.advance()?;
        Ok(text)
    }

    fn cast(&mut self) -> Checked<Literal> {
        self.expect("(")?;
        let at = self.tokens.at;
        if !matches!(self.tokens.token, Token::Value(Literal::Text(_))) {
            return Err(lacks(at, "CAST", ", except of a string to a date, timestamp or decimal"));
        }
        let text = self.string()?;
        self.expect("AS")?;
        let type_at = self.tokens.at;
        let word = name(&mut self.tokens)?.text;
        let value = self.data_type(&word, type_at)?.read(&text, at)?;
        self.expect(")")?;
        Ok(value)
    }

    /// A `Date` parameter, as a client of `serve` writes it.
    fn instant(&mut self, at: usize) -> Checked<Literal> {
        let usual = instant_type(TimeUnit::Millisecond);
        let other = || lacks(at, "arrow_cast", &format!(", except of an integer to '{usual}'"));
        self.expect("(")?;
        let Ok(Literal::Int(count)) = self.value() else { return Err(other()) };
        self.expect(",")?;
        let name = self.string()?;
        let unit = TimeUnit::ALL.into_iter().find(|&unit| name == instant_type(unit)).ok_or_else(other)?;
        self.expect(")")?;
        count.try_into().map(|count| Literal::Instant(count, unit)).map_err(|_| other())
    }

    fn data_type(&mut self, word: &str, at: usize) -> Checked<Type> {
        let lowercase = word.to_ascii_lowercase();
        if !["date", "timestamp", "decimal"].contains(&lowercase.as_str()) {
            return Err(lacks(at, word, ""));
        }
        let mut sizes = Vec::new();
        while sizes.len() < 2 && self.tokens.skip(if sizes.is_empty() { "(" } else { "," })? {
            let Token::Value(Literal::Int(size @ 0..=38)) = self.tokens.token else {
                return Err(self.tokens.unexpected("a number from 0 to 38"));
            };
            sizes.push(size as u32);
            self.tokens.advance()?;
        }
        if !sizes.is_empty() {
            self.expect(")")?;
        }
        match (lowercase.as_str(), &sizes[..]) {
            ("date", []) => Ok(Type::Date),
            ("timestamp", []) => Ok(Type::Timestamp(TimeUnit::Microsecond)),
            ("timestamp", &[digits @ (0 | 3 | 6 | 9)]) => {
                Ok(Type::Timestamp(TimeUnit::ALL[digits as usize / 3]))
            }
            ("decimal", &[precision @ 1..=38, scale]) => Ok(Type::Decimal { precision, scale }),
            _ => Err(Fault::invalid(
                at,
                "write date, timestamp, timestamp(0, 3, 6 or 9) or decimal(digits, scale)",
            )),
        }
    }
}

/// A type whose values are written as strings.
enum Type {
    Date,
    Timestamp(TimeUnit),
    Decimal { precision: u32, scale: u32 },
}

impl Type {
    fn read(self, text: &str, at: usize) -> Checked<Literal> {
        let (value, wanted) = match self {
            Self::Date => (Literal::date(text), "a date such as '2026-01-31'"),
            Self::Timestamp(unit) => (
                Literal::timestamp(text, unit),
                "a time such as '2026-01-31 14:30:00', with no more decimals than its type has",
            ),
            Self::Decimal { precision, scale } => {
                (Literal::decimal(text, precision, scale), "a number with no more digits than its type has")
            }
        };
        value.ok_or_else(|| Fault::invalid(at, format!("'{}' is not {wanted}", excerpt(text))))
    }
}

fn lacks(at: usize, what: &str, advice: &str) -> Fault {
    Fault::unsupported(at, format!("lakepath's filters do not have {}{advice}", excerpt(what)))
}

pub(super) fn name(tokens: &mut Tokens) -> Checked<Name> {
    let name = match &mut tokens.token {
        Token::Word => Name { text: tokens.written().to_owned(), is_quoted: false },
        Token::Quoted(text) => Name { text: std::mem::take(text), is_quoted: true },
        _ => return Err(tokens.unexpected("a name")),
    };
    tokens.advance()?;
    Ok(name)
}

/// A column's name with the fields that follow it.
pub(super) fn path_from(column: Name, tokens: &mut Tokens) -> Checked<Vec<Name>> {
    let mut path = vec![column];
    while path.len() <= MAX_DEPTH && tokens.skip(".")? {
        path.push(name(tokens)?);
    }
    Ok(path)
}
