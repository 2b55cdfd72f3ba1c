//! Responses, and what a client is told of an error.

use crate::base::diagnostic::Diagnostic;
use crate::base::error::Kind;
use crate::base::io::{HttpRequest, HttpResponse, Io};
use crate::lance::namespace::rest::{code_number, status_of};
use crate::{Code, Error, error};
use serde::Serialize;

pub(super) type Answer<T> = Result<T, Failure>;

pub(super) enum Failure {
    /// The request's own fault, explained to its sender.
    Refused {
        status: u16,
        error: Error,
    },
    WrongMethod {
        allowed: &'static str,
    },
    /// The server's fault. Only the operator learns the cause, which may name keys and endpoints.
    Fault(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        // This hides the bucket's own 401 and 403 too: they are not about the client's token.
        match error.code().kind() {
            Kind::Storage => Self::Fault(error),
            _ => Self::Refused { status: status_of(error.code()), error },
        }
    }
}

impl Failure {
    pub(super) fn refused(status: u16, code: Code, message: &str) -> Self {
        Self::Refused { status, error: Error::new(code, message.to_owned()) }
    }

    pub(super) fn denied(message: &str) -> Self {
        Self::refused(403, Code::PermissionDenied, message)
    }

    /// A failure of one of the operator's functions.
    pub(super) fn in_callback(name: &str, cause: &Error) -> Self {
        Self::Fault(error!(Internal, "the \"{name}\" function: {cause}"))
    }

    pub(super) async fn into_response(self, io: &Io) -> HttpResponse {
        match self {
            Self::Refused { status: 401, error } => {
                with_header(error_response(401, &error), "www-authenticate", "Bearer")
            }
            Self::Refused { status, error } => error_response(status, &error),
            Self::WrongMethod { allowed } => {
                let error = error!(Unsupported, "this path takes {allowed} requests");
                with_header(error_response(405, &error), "allow", allowed)
            }
            Self::Fault(cause) => {
                // The client gets its answer whether or not the report arrives.
                let _ = io.call("report", serde_json::to_value(&cause).unwrap_or_default(), Vec::new()).await;
                let error = masked(cause.code());
                error_response(status_of(error.code()), &error)
            }
        }
    }
}

fn masked(cause: Code) -> Error {
    match cause {
        Code::Storage | Code::ServiceUnavailable | Code::Throttling => {
            error!(ServiceUnavailable, "storage did not answer; a write may or may not have been applied")
        }
        _ => error!(Internal, "the server failed; its log has the cause"),
    }
}

#[derive(Serialize)]
struct ErrorBody<'a> {
    code: u32,
    error: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnostic: Option<&'a Diagnostic>,
}

fn error_response(status: u16, error: &Error) -> HttpResponse {
    let code = code_number(error.code());
    let diagnostic = error.diagnostic();
    json(status, &ErrorBody { code, error: error.message(), diagnostic })
}

pub(super) fn json(status: u16, body: &impl Serialize) -> HttpResponse {
    with_body(status, "application/json", crate::base::json::to_bytes(body))
}

pub(super) fn arrow_file(file: Vec<u8>) -> HttpResponse {
    with_body(200, "application/vnd.apache.arrow.file", file)
}

fn with_body(status: u16, content_type: &str, body: Vec<u8>) -> HttpResponse {
    let response = HttpResponse { status, body, ..HttpResponse::default() };
    let response = with_header(response, "content-type", content_type);
    let response = with_header(response, "x-content-type-options", "nosniff");
    with_header(response, "cache-control", "no-store")
}

pub(super) fn empty() -> HttpResponse {
    HttpResponse { status: 204, ..HttpResponse::default() }
}

fn with_header(mut response: HttpResponse, name: &str, value: &str) -> HttpResponse {
    set_header(&mut response, name, value);
    response
}

pub(super) fn set_header(response: &mut HttpResponse, name: &str, value: &str) {
    response.headers.insert(name.to_owned(), value.to_owned());
}

pub(super) fn require_method(request: &HttpRequest, allowed: &'static str) -> Answer<()> {
    if request.method == allowed { Ok(()) } else { Err(Failure::WrongMethod { allowed }) }
}
