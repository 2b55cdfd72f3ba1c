//! Who is calling, and what they were granted.

use super::reply::{Answer, Failure};
use super::site::header;
use super::values::{must_be, texts};
use crate::base::io::{HttpRequest, Io};
use crate::lance::routing::Fields;
use crate::{Code, Result, error};
use serde_json::Value;
use subtle::ConstantTimeEq;

#[derive(Clone)]
pub struct Grant {
    pub may_write: bool,
    /// The namespace that the caller is confined to. Empty for the whole catalog.
    pub scope: Vec<String>,
}

impl Grant {
    /// With `requires_namespace`, a grant for the whole catalog must say so.
    fn new(value: &Value, known: &str, requires_namespace: bool) -> Result<Self> {
        let fields = Fields::new(value, known)?;
        let may_write = match fields.text("access")? {
            Some("read") => false,
            Some("write") => true,
            _ => return Err(must_be("access", "\"read\" or \"write\"")),
        };
        // Null is refused in any case: a tenant that was not found must not become the whole catalog.
        let scope = match value.get("namespace") {
            Some(Value::String(word)) if word == "all" => return Ok(Self { may_write, scope: Vec::new() }),
            Some(names) if texts(names).is_none() => {
                return Err(must_be("namespace", "an array of strings, or \"all\""));
            }
            _ => fields.texts("namespace")?,
        };
        if requires_namespace && scope.is_empty() {
            return Err(error!(
                PermissionDenied,
                "under requireNamespace, a grant needs a namespace that is not empty, or \"all\""
            ));
        }
        Ok(Self { may_write, scope })
    }
}

pub struct Token {
    /// Never empty.
    secret: String,
    grant: Grant,
}

impl Token {
    fn new(value: &Value, requires_namespace: bool) -> Result<Self> {
        let secret = value["token"].as_str().unwrap_or("");
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(must_be("token", "set, and made of printable ASCII without spaces"));
        }
        let grant = Grant::new(value, "token access namespace", requires_namespace);
        Ok(Self { secret: secret.to_owned(), grant: grant.map_err(|cause| error!(InvalidInput, "{cause}"))? })
    }

    /// Its time tells nothing of the secret but whether the lengths agree.
    fn matches(&self, presented: &str) -> bool {
        self.secret.as_bytes().ct_eq(presented.as_bytes()).into()
    }
}

pub enum Auth {
    Open,
    Tokens(Vec<Token>),
    Callback { requires_namespace: bool },
}

impl Auth {
    pub fn new(options: Fields, has_storage: bool) -> Result<Self> {
        let requires_namespace = options.flag("requireNamespace")? == Some(true);
        match options.get("auth") {
            auth if requires_namespace && (auth.is_null() || auth == "open") => Err(error!(
                InvalidInput,
                "requireNamespace needs \"auth\" to be a list of tokens or a function"
            )),
            Value::Null if has_storage => Err(error!(
                InvalidInput,
                "a handler with storage needs \"auth\": a list of tokens, a function, \
                 or \"open\" to let anyone read and write"
            )),
            Value::Null => Ok(Self::Open),
            Value::String(word) if word == "open" => Ok(Self::Open),
            Value::String(word) if word == "callback" => Ok(Self::Callback { requires_namespace }),
            Value::Array(entries) if !entries.is_empty() => Self::tokens(entries, requires_namespace),
            _ => Err(must_be("auth", "a list of {token, access}, a function or \"open\"")),
        }
    }

    fn tokens(entries: &[Value], requires_namespace: bool) -> Result<Self> {
        let mut tokens: Vec<Token> = Vec::new();
        for entry in entries {
            let token = Token::new(entry, requires_namespace)
                .map_err(|error| error.within(&format!("auth[{}]", tokens.len())))?;
            if tokens.iter().any(|earlier| earlier.secret == token.secret) {
                return Err(error!(InvalidInput, "\"auth\" lists one token twice"));
            }
            tokens.push(token);
        }
        Ok(Self::Tokens(tokens))
    }

    pub async fn identify(&self, io: &Io, request: &HttpRequest) -> Answer<Grant> {
        let grant = match self {
            Self::Open => Some(Grant { may_write: true, scope: Vec::new() }),
            Self::Tokens(tokens) => presented_token(request).and_then(|presented| find(tokens, presented)),
            Self::Callback { requires_namespace } => ask(io, *requires_namespace).await?,
        };
        grant.ok_or_else(|| {
            Failure::refused(401, Code::Unauthenticated, "send a valid token as Authorization: Bearer TOKEN")
        })
    }
}

fn presented_token(request: &HttpRequest) -> Option<&str> {
    match header(request, "authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Some(token.trim_ascii()),
        _ => header(request, "x-api-key"),
    }
}

/// Compares with every token, so that the time does not tell which one matched.
fn find(tokens: &[Token], presented: &str) -> Option<Grant> {
    let found = tokens.iter().fold(None, |found, token| token.matches(presented).then_some(token).or(found));
    found.map(|token| token.grant.clone())
}

async fn ask(io: &Io, requires_namespace: bool) -> Answer<Option<Grant>> {
    let failed = |cause| Failure::in_callback("auth", &cause);
    match io.call("auth", Value::Null, Vec::new()).await.map_err(failed)?.value {
        Value::Null | Value::Bool(false) => Ok(None),
        grant => match Grant::new(&grant, "access namespace", requires_namespace) {
            Err(error) if error.code() == Code::PermissionDenied => {
                Err(Failure::denied("the caller has no namespace"))
            }
            grant => grant.map(Some).map_err(failed),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_token_matches() -> Result<()> {
        let token = Token::new(&serde_json::json!({"token": "abab", "access": "read"}), false)?;
        assert!(token.matches("abab"));
        for other in ["", "ab", "aba", "ababa", "abababab", "abaB", "bbab"] {
            assert!(!token.matches(other), "{other}");
        }
        Ok(())
    }
}
