//! The five storage methods, on one folder of one adapter.

use super::port::wrong_reply;
use super::{Io, Object, Page, Properties, Reply, Request};
use crate::{Result, error};

/// A folder of a storage adapter. Keys given and returned are relative to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    id: u32,
    /// Empty, or slash-ended.
    prefix: String,
}

impl Store {
    /// The top of the adapter that the driver knows as `id`.
    pub fn new(id: u32) -> Self {
        Self { id, prefix: String::new() }
    }

    /// The top of the adapter for a storage root such as `s3://bucket`.
    pub async fn open(io: &Io, root: String, options: Properties) -> Result<Self> {
        match io.ask(Request::Open { root, options }).await? {
            Reply::Opened(id) => Ok(Self::new(id)),
            _ => Err(wrong_reply()),
        }
    }

    /// The driver's number for the adapter.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// A folder below this one.
    pub fn folder(&self, path: &str) -> Self {
        match path.trim_matches('/') {
            "" => self.clone(),
            path => Self { id: self.id, prefix: format!("{}{path}/", self.prefix) },
        }
    }

    /// The adapter's own key for `key`, which is also how errors name a file.
    pub fn full_key(&self, key: &str) -> String {
        [&self.prefix, key].concat()
    }

    pub async fn get(&self, io: &Io, key: &str, range: Option<(u64, u64)>) -> Result<Option<Vec<u8>>> {
        match io.ask(Request::Get { store: self.id, key: self.full_key(key), range }).await? {
            Reply::Bytes(bytes) => Ok(Some(bytes)),
            Reply::Absent => Ok(None),
            _ => Err(wrong_reply()),
        }
    }

    pub async fn head(&self, io: &Io, key: &str) -> Result<Option<Object>> {
        match io.ask(Request::Head { store: self.id, key: self.full_key(key) }).await? {
            Reply::Object(object) => Ok(Some(Object { key: key.to_owned(), ..object })),
            Reply::Absent => Ok(None),
            _ => Err(wrong_reply()),
        }
    }

    /// One page. With `delimiter`, whatever lies below a further `/` is folded into `prefixes`.
    pub async fn list(
        &self,
        io: &Io,
        prefix: &str,
        delimiter: bool,
        after: Option<&str>,
        limit: Option<u32>,
    ) -> Result<Page> {
        let (prefix, after) = (self.full_key(prefix), after.map(|key| self.full_key(key)));
        let request = Request::List { store: self.id, prefix: prefix.clone(), delimiter, after, limit };
        let Reply::Page(mut page) = io.ask(request).await? else { return Err(wrong_reply()) };
        for key in page.objects.iter_mut().map(|object| &mut object.key).chain(&mut page.prefixes) {
            // A drop deletes what a listing returns, so a stray key must never get through.
            if !key.starts_with(&prefix) {
                return Err(error!(Storage, "the listing of {prefix} holds the foreign key {key}"));
            }
            key.drain(..self.prefix.len());
        }
        Ok(page)
    }

    /// Every page, joined.
    pub async fn list_all(&self, io: &Io, prefix: &str, delimiter: bool) -> Result<Page> {
        let mut all = Page::default();
        let mut after: Option<String> = None;
        loop {
            let page = self.list(io, prefix, delimiter, after.as_deref(), None).await?;
            let last = page.objects.last().map(|object| &object.key).max(page.prefixes.last()).cloned();
            all.objects.extend(page.objects);
            all.prefixes.extend(page.prefixes);
            if !page.more {
                return Ok(all);
            }
            if last <= after {
                return Err(error!(Storage, "the listing of {} does not advance", self.full_key(prefix)));
            }
            after = last;
        }
    }

    /// False if `if_absent` found the key taken. After an error the object may or may not be there.
    pub async fn put(&self, io: &Io, key: &str, bytes: Vec<u8>, if_absent: bool) -> Result<bool> {
        match io.ask(Request::Put { store: self.id, key: self.full_key(key), if_absent, bytes }).await? {
            Reply::Done => Ok(true),
            Reply::Exists => Ok(false),
            _ => Err(wrong_reply()),
        }
    }

    pub async fn delete(&self, io: &Io, keys: &[String]) -> Result<()> {
        if !keys.is_empty() {
            let keys = keys.iter().map(|key| self.full_key(key)).collect();
            io.ask(Request::Delete { store: self.id, keys }).await?;
        }
        Ok(())
    }
}
