//! As much of the URL standard as the server's checks depend on.

/// An absolute URL, normalised far enough for two endpoints to be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    /// Host and any port that is not the scheme's own. Never a user name or password.
    pub host: String,
    pub path: String,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim_matches(|character| character <= ' ');
        let (scheme, rest) = split_scheme(text).ok_or("it does not start with a scheme")?;
        let scheme = scheme.to_ascii_lowercase();
        let rest = rest.split(['?', '#']).next().unwrap_or_default();
        let own_port = match scheme.as_str() {
            "http" | "ws" => Some(80),
            "https" | "wss" => Some(443),
            "ftp" => Some(21),
            _ => None,
        };
        let rest = match rest.strip_prefix("//") {
            _ if own_port.is_some() => rest.trim_start_matches(['/', '\\']),
            Some(rest) => rest,
            None => return Ok(Self { scheme, host: String::new(), path: rest.to_owned() }),
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (host, port) = split_authority(authority)?;
        if own_port.is_some() && !is_domain(host) {
            return Err("its host is not a host name");
        }
        let host = match port.filter(|&port| Some(port) != own_port) {
            Some(port) => format!("{}:{port}", host.to_ascii_lowercase()),
            None => host.to_ascii_lowercase(),
        };
        Ok(Self { scheme, host, path: if path.is_empty() { "/" } else { path }.to_owned() })
    }

    pub fn is_http(&self) -> bool {
        matches!(self.scheme.as_str(), "http" | "https")
    }
}

pub fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once(':')?;
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    (scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && scheme.bytes().all(fits))
        .then_some((scheme, rest))
}

/// The host and port of `user@host:port`.
pub fn split_authority(authority: &str) -> Result<(&str, Option<u16>), &'static str> {
    let address = authority.rsplit('@').next().unwrap_or_default();
    let host_end = match address.starts_with('[') {
        true => address.find(']').map(|end| end + 1),
        false => address.find(':'),
    };
    let (host, port) = address.split_at(host_end.unwrap_or(address.len()));
    if !is_ipv6(host) && host.contains(|character| "\0\t\n\r #/<>?[\\]^|".contains(character)) {
        return Err("its host holds a character that no host may hold");
    }
    match port.strip_prefix(':').unwrap_or(port) {
        "" => Ok((host, None)),
        digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            Ok((host, Some(digits.parse().map_err(|_| "its port is over 65535")?)))
        }
        _ => Err("its port is not a number"),
    }
}

fn is_ipv6(host: &str) -> bool {
    let inside = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    inside.is_some_and(|inside| {
        inside.contains(':') && inside.bytes().all(|b| b.is_ascii_hexdigit() || b":.".contains(&b))
    })
}

pub fn is_ipv4(host: &str) -> bool {
    let is_octet = |part: &str| part.parse::<u8>().is_ok() && (part == "0" || !part.starts_with(['0', '+']));
    host.split('.').count() == 4 && host.split('.').all(is_octet)
}

/// Whether `host` can be the host of an http URL. A name that ends in a number must be an address.
pub fn is_domain(host: &str) -> bool {
    let is_number = |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_digit());
    let labels = || host.trim_end_matches('.').split('.');
    let is_address =
        || labels().count() <= 4 && labels().all(|label| is_number(label) && label.parse::<u8>().is_ok());
    let is_forbidden = |character: char| character <= ' ' || "#%/:<>?@[\\]^|\x7f".contains(character);
    is_ipv6(host)
        || !host.is_empty()
            && !host.contains(is_forbidden)
            && (!labels().next_back().is_some_and(is_number) || is_address())
}
