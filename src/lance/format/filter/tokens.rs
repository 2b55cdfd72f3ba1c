//! A filter's text as words, values and signs. A parameter becomes a value here, so it is never read as SQL.

use super::fault::{Checked, Fault, excerpt};
use super::literal::Literal;
use super::parameters::{Parameters, Supply, literal};
use serde_json::Value;

/// Of the text, and of a parameter each time that it is used.
const MAX_MEBIBYTES: usize = 8;
const MAX_VALUES: usize = 200_000;

/// Before a quote, each of these changes where the string ends in some dialect.
const STRING_PREFIXES: [&str; 6] = ["b", "e", "n", "nq", "q", "r"];

#[derive(Debug, Default, PartialEq)]
pub(super) enum Token {
    /// A keyword, or a name without quotes.
    Word,
    /// A name in backticks or double quotes.
    Quoted(String),
    Value(Literal),
    Parameter(Literal),
    /// A parameter that is the whole list of an `IN`.
    List(Vec<Literal>),
    Sign,
    #[default]
    End,
}

/// Stands on one token at a time.
pub(super) struct Tokens<'a> {
    text: &'a str,
    supply: Supply<'a>,
    pub token: Token,
    /// Where the token starts.
    pub at: usize,
    end: usize,
    /// How the two tokens before it were written, the nearer one first.
    pub before: [&'a str; 2],
    bytes: usize,
    values: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str, parameters: &'a Parameters) -> Checked<Self> {
        let supply = Supply::new(parameters);
        let mut tokens =
            Self { text, supply, token: Token::End, at: 0, end: 0, before: [""; 2], bytes: 0, values: 0 };
        tokens.count(text.len(), 0)?;
        tokens.advance()?;
        if tokens.token == Token::End {
            return Err(Fault::invalid(0, "it is empty; to choose every row, write true"));
        }
        Ok(tokens)
    }

    /// The token as it was written.
    pub(super) fn written(&self) -> &'a str {
        &self.text[self.at..self.end]
    }

    /// Whether the token is this keyword or sign.
    pub(super) fn is(&self, word: &str) -> bool {
        self.written().eq_ignore_ascii_case(word)
    }

    /// Moves past the token if it is this keyword or sign.
    pub(super) fn skip(&mut self, word: &str) -> Checked<bool> {
        let is_there = self.is(word);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Fault {
        let found = if self.token == Token::End { "the end" } else { excerpt(self.written()) };
        Fault::invalid(self.at, format!("expected {wanted}, but found {found}"))
    }

    pub(super) fn finish(&self) -> Checked<()> {
        self.supply.check_all_used(self.at)
    }

    /// Gives the token, and moves to the next.
    pub(super) fn advance(&mut self) -> Checked<Token> {
        self.before = [self.written(), self.before[0]];
        self.skip_blanks()?;
        let next = self.read()?;
        if matches!(next, Token::Value(_)) {
            self.count(0, 1)?;
        }
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.end..]
    }

    fn fault(&self, cause: &str) -> Fault {
        Fault::invalid(self.at, cause)
    }

    fn count(&mut self, bytes: usize, values: usize) -> Checked<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.values += values;
        if self.bytes > MAX_MEBIBYTES << 20 || self.values > MAX_VALUES {
            let limit = format!("{MAX_MEBIBYTES} MiB or {MAX_VALUES} values");
            return Err(self.fault(&format!("with its parameters it is past lakepath's limit of {limit}")));
        }
        Ok(())
    }

    fn take_while(&mut self, is_part: fn(char) -> bool) {
        self.end = self.text.len() - self.rest().trim_start_matches(is_part).len();
    }

    fn skip_blanks(&mut self) -> Checked<()> {
        loop {
            self.take_while(char::is_whitespace);
            self.at = self.end;
            if self.rest().starts_with("--") {
                self.take_while(|character| character != '\n');
            } else if let Some(rest) = self.rest().strip_prefix("/*") {
                let length = rest.find("*/").ok_or_else(|| self.fault("this comment is never closed"))?;
                if rest[..length + 1].contains("/*") || rest.starts_with('!') {
                    return Err(self.fault("a comment may not hold /* or start with !"));
                }
                self.end += length + "/**/".len();
            } else {
                return Ok(());
            }
        }
    }

    fn read(&mut self) -> Checked<Token> {
        let Some(first) = self.rest().chars().next() else { return Ok(Token::End) };
        self.end += first.len_utf8();
        let is_before_digit = self.rest().starts_with(|next: char| next.is_ascii_digit());
        Ok(match first {
            '\'' => Token::Value(Literal::Text(self.quoted(first)?)),
            '`' | '"' => Token::Quoted(self.quoted(first)?),
            '0'..='9' => self.number()?,
            '.' if is_before_digit => self.number()?,
            '?' | '$' => self.parameter()?,
            '‘' | '’' | '“' | '”' | '„' => {
                return Err(self.fault("this is a typographic quote; use a straight one"));
            }
            '&' if self.rest().starts_with('\'') => return Err(self.fault("a string takes no prefix")),
            _ if first.is_alphabetic() || matches!(first, '_' | '#' | '@') => self.word()?,
            _ => {
                let is_pair = matches!(
                    (first, self.rest().as_bytes().first()),
                    ('=' | '!' | '<' | '>', Some(b'=')) | ('<', Some(b'>'))
                );
                self.end += usize::from(is_pair);
                Token::Sign
            }
        })
    }

    /// What stands before the closing quote. A doubled quote is one quote, and a backslash is only itself.
    fn quoted(&mut self, quote: char) -> Checked<String> {
        let mut content = String::new();
        loop {
            let length = self.rest().find(quote).ok_or_else(|| self.fault("this quote is never closed"))?;
            content += &self.rest()[..length];
            self.end += length + 1;
            if !self.rest().starts_with(quote) {
                return Ok(content);
            }
            content.push(quote);
            self.end += 1;
        }
    }

    fn word(&mut self) -> Checked<Token> {
        self.take_while(is_in_word);
        if self.is("x") && self.rest().starts_with('\'') {
            self.end += 1;
            let bytes = Literal::hexadecimal(&self.quoted('\'')?);
            return bytes
                .map(Token::Value)
                .ok_or_else(|| self.fault("X'…' takes pairs of hexadecimal digits"));
        }
        if self.rest().starts_with(['\'', '"']) && STRING_PREFIXES.iter().any(|prefix| self.is(prefix)) {
            return Err(self.fault("a string takes no prefix"));
        }
        Ok(Token::Word)
    }

    fn number(&mut self) -> Checked<Token> {
        self.take_while(|character| character == '.' || is_in_word(character));
        if self.written().ends_with(['e', 'E']) && self.rest().starts_with(['+', '-']) {
            self.end += 1;
            self.take_while(is_in_word);
        }
        Literal::number(self.written()).map(Token::Value).ok_or_else(|| self.unexpected("a number"))
    }

    fn parameter(&mut self) -> Checked<Token> {
        self.take_while(is_in_word);
        let placeholder = self.written();
        let is_named =
            placeholder.strip_prefix('$').is_some_and(|name| !name.is_empty() && !name.contains('$'));
        if placeholder != "?" && !is_named {
            return Err(self.unexpected("?, $1 or $name"));
        }
        let value = self.supply.take(placeholder, self.at)?;
        let Value::Array(items) = value else { return self.value(value).map(Token::Parameter) };
        let keyword = self.before[usize::from(self.before[0] == "(")];
        if !keyword.eq_ignore_ascii_case("IN") {
            return Err(self.fault("this parameter is a list, which can only follow IN"));
        }
        if items.is_empty() {
            return Err(self.fault("this parameter is an empty list, and IN needs a value"));
        }
        let mut list = Vec::new();
        for item in items {
            list.push(self.value(item)?);
        }
        Ok(Token::List(list))
    }

    fn value(&mut self, given: &Value) -> Checked<Literal> {
        let kinds = "a parameter is null, a boolean, a number, a 64-bit bigint, a string, a Date or bytes";
        let value = literal(given).ok_or_else(|| self.fault(kinds))?;
        let bytes = match &value {
            Literal::Text(text) => text.len(),
            Literal::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        self.count(bytes, 1)?;
        Ok(value)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '0'..='9' | '_' | '#' | '@' | '$')
}
