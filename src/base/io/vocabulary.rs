//! Everything the core can ask of its driver, and every answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Text settings by name: storage options, properties, headers.
pub type Properties = BTreeMap<String, String>;

/// Byte payloads are skipped by serde: they cross the wasm boundary beside the JSON, not in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CoreRequest"))]
pub enum Request {
    /// Finds the adapter for a storage root such as `s3://bucket`. Answered by [`Reply::Opened`].
    Open {
        root: String,
        #[cfg_attr(test, ts(type = "Record<string, string>"))]
        options: Properties,
    },
    /// `range` is start and exclusive end. Answered by [`Reply::Bytes`] or [`Reply::Absent`].
    Get { store: u32, key: String, range: Option<(u64, u64)> },
    /// Answered by [`Reply::Object`] or [`Reply::Absent`].
    Head { store: u32, key: String },
    /// Answered by [`Reply::Page`].
    List { store: u32, prefix: String, delimiter: bool, after: Option<String>, limit: Option<u32> },
    /// Answered by [`Reply::Done`], or [`Reply::Exists`] when `if_absent` lost.
    Put {
        store: u32,
        key: String,
        if_absent: bool,
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    /// Copies `from`, if it still has this size, tag and time. Answered by [`Reply::Object`] with the copy's
    /// size and the source's tag, or by [`Reply::Absent`], [`Reply::Changed`] or [`Reply::Exists`].
    Copy {
        store: u32,
        from: String,
        to: String,
        size: u64,
        tag: Option<String>,
        modified: Option<i64>,
        if_absent: bool,
    },
    /// Answered by [`Reply::Done`], also for keys that are not there.
    Delete { store: u32, keys: Vec<String> },
    /// Deletes objects that were copied, each only if it still has its tag, where the store has such a condition.
    /// `check_first` also compares each with the store's description before. Answered by [`Reply::Kept`].
    DeleteSources {
        store: u32,
        #[cfg_attr(
            test,
            ts(type = "{ key: string, size: number, tag: string | null, modified: number | null }[]")
        )]
        sources: Vec<Object>,
        check_first: bool,
    },
    /// Answered by [`Reply::Http`], whatever the status.
    Http(HttpRequest),
    /// Answered by [`Reply::Done`].
    Sleep { ms: u32 },
    /// Runs a function the caller supplied. Answered by [`Reply::Returned`].
    Call {
        name: &'static str,
        #[cfg_attr(test, ts(type = "unknown"))]
        argument: Value,
        #[serde(skip)]
        bytes: Vec<u8>,
    },
}

impl Request {
    /// The bytes that travel with the request.
    pub fn into_payload(self) -> Vec<u8> {
        match self {
            Self::Put { bytes, .. } | Self::Call { bytes, .. } => bytes,
            Self::Http(request) => request.body,
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    Done,
    Absent,
    Exists,
    Changed,
    /// The positions of the sources that have changed, and were not deleted.
    Kept(Vec<usize>),
    Opened(u32),
    Object(Object),
    Page(Page),
    Http(HttpResponse),
    /// The request failed. For a put, a copy or a delete the outcome is unknown: it may have happened.
    Failed(Failure),
    Bytes(#[serde(skip)] Vec<u8>),
    Returned(Returned),
}

impl Reply {
    /// Where the bytes that travel with the reply belong.
    pub fn payload_mut(&mut self) -> Option<&mut Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Http(response) => Some(&mut response.body),
            Self::Returned(returned) => Some(&mut returned.bytes),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub key: String,
    pub size: u64,
    /// Changes when the content does.
    pub tag: Option<String>,
    /// Milliseconds since 1970.
    pub modified: Option<i64>,
}

/// Entries after `after`, each list in UTF-8 byte order. A page that says `more` is never empty.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Page {
    pub objects: Vec<Object>,
    /// With `delimiter`: the folders directly under the prefix, in full and slash-ended.
    pub prefixes: Vec<String>,
    pub more: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
    /// Names are lower case.
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    pub headers: Properties,
    #[serde(skip)]
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HttpResponse {
    pub status: u16,
    /// Names are lower case.
    pub headers: Properties,
    #[serde(skip)]
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Returned {
    #[serde(default)]
    pub value: Value,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Failure {
    /// Holds no credential.
    pub message: String,
    /// The cause, where the driver knows it; otherwise the failure is [`crate::Code::Storage`].
    pub code: Option<crate::Code>,
}
