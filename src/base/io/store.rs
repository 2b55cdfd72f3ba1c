//! The storage methods, on one folder of one adapter.

use super::limits::ListingSize;
use super::port::wrong_reply;
use super::{Io, Object, Page, Properties, Reply, Request, Task};
use crate::{Result, error};

/// A folder of a storage adapter. Keys given and returned are relative to it.
///
/// The methods return boxed tasks, so that their state is not compiled into every caller's.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    id: u32,
    /// Empty, or slash-ended.
    prefix: String,
}

/// How a copy ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Copied {
    /// The copy has the source's size. The source had this tag, if the adapter tells.
    Done { source_tag: Option<String> },
    /// The source is gone.
    Absent,
    /// The source is no longer as it was listed.
    Changed,
    /// `if_absent` found the target taken.
    Exists,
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

    pub fn get<'a>(
        &self,
        io: &'a Io,
        key: &str,
        range: Option<(u64, u64)>,
    ) -> Task<'a, Result<Option<Vec<u8>>>> {
        let request = Request::Get { store: self.id, key: self.full_key(key), range };
        Box::pin(async move {
            match io.ask(request).await? {
                Reply::Bytes(bytes) => Ok(Some(bytes)),
                Reply::Absent => Ok(None),
                _ => Err(wrong_reply()),
            }
        })
    }

    pub fn head<'a>(&self, io: &'a Io, key: &str) -> Task<'a, Result<Option<Object>>> {
        let request = Request::Head { store: self.id, key: self.full_key(key) };
        let key = key.to_owned();
        Box::pin(async move {
            match io.ask(request).await? {
                Reply::Object(object) => Ok(Some(Object { key, ..object })),
                Reply::Absent => Ok(None),
                _ => Err(wrong_reply()),
            }
        })
    }

    /// One page. With `delimiter`, whatever lies below a further `/` is folded into `prefixes`.
    pub fn list<'a>(
        &self,
        io: &'a Io,
        prefix: &str,
        delimiter: bool,
        after: Option<&str>,
        limit: Option<u32>,
    ) -> Task<'a, Result<Page>> {
        let prefix = self.full_key(prefix);
        let after = after.map(|key| self.full_key(key));
        let own = self.prefix.len();
        let request = Request::List { store: self.id, prefix: prefix.clone(), delimiter, after, limit };
        Box::pin(async move {
            let Reply::Page(mut page) = io.ask(request).await? else { return Err(wrong_reply()) };
            for key in page.objects.iter_mut().map(|object| &mut object.key).chain(&mut page.prefixes) {
                // A drop deletes what a listing returns, so a stray key must never get through.
                if !key.starts_with(&prefix) {
                    return Err(error!(Storage, "the listing of {prefix} holds the foreign key {key}"));
                }
                key.drain(..own);
            }
            Ok(page)
        })
    }

    /// Every page, joined.
    pub fn list_all<'a>(&'a self, io: &'a Io, prefix: &'a str, delimiter: bool) -> Task<'a, Result<Page>> {
        Box::pin(async move {
            let mut all = Page::default();
            let mut after = None::<String>;
            let mut size = ListingSize::default();
            loop {
                let page = self.list(io, prefix, delimiter, after.as_deref(), None).await?;
                let last = page.objects.last().map(|object| &object.key).max(page.prefixes.last()).cloned();
                for key in page.objects.iter().map(|object| &object.key).chain(&page.prefixes) {
                    size.add(key).map_err(|error| error.within(&self.full_key(prefix)))?;
                }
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
        })
    }

    /// False if `if_absent` found the key taken. After an error the object may or may not be there.
    pub fn put<'a>(&self, io: &'a Io, key: &str, bytes: Vec<u8>, if_absent: bool) -> Task<'a, Result<bool>> {
        let request = Request::Put { store: self.id, key: self.full_key(key), if_absent, bytes };
        Box::pin(async move {
            match io.ask(request).await? {
                Reply::Done => Ok(true),
                Reply::Exists => Ok(false),
                _ => Err(wrong_reply()),
            }
        })
    }

    /// Copies an object that is still as `source` describes it. After an error the copy may or may not be there.
    pub fn copy<'a>(
        &self,
        io: &'a Io,
        source: &Object,
        to: &str,
        if_absent: bool,
    ) -> Task<'a, Result<Copied>> {
        let size = source.size;
        let request = Request::Copy {
            store: self.id,
            from: self.full_key(&source.key),
            to: self.full_key(to),
            size,
            tag: source.tag.clone(),
            modified: source.modified,
            if_absent,
        };
        Box::pin(async move {
            match io.ask(request).await? {
                Reply::Object(copy) if copy.size == size => Ok(Copied::Done { source_tag: copy.tag }),
                Reply::Object(copy) => {
                    Err(error!(Storage, "the copy {} has {} bytes instead of {size}", copy.key, copy.size))
                }
                Reply::Absent => Ok(Copied::Absent),
                Reply::Changed => Ok(Copied::Changed),
                Reply::Exists => Ok(Copied::Exists),
                _ => Err(wrong_reply()),
            }
        })
    }

    /// Deletes the `sources` of copies, and gives the positions of those that stay because they have changed.
    pub fn delete_sources<'a>(
        &self,
        io: &'a Io,
        mut sources: Vec<Object>,
        check_first: bool,
    ) -> Task<'a, Result<Vec<usize>>> {
        sources.iter_mut().for_each(|source| source.key.insert_str(0, &self.prefix));
        let store = self.id;
        Box::pin(async move {
            if sources.is_empty() {
                return Ok(Vec::new());
            }
            match io.ask(Request::DeleteSources { store, sources, check_first }).await? {
                Reply::Kept(positions) => Ok(positions),
                _ => Err(wrong_reply()),
            }
        })
    }

    pub fn delete<'a>(&self, io: &'a Io, keys: &[String]) -> Task<'a, Result<()>> {
        let (store, keys): (_, Vec<_>) = (self.id, keys.iter().map(|key| self.full_key(key)).collect());
        Box::pin(async move {
            if !keys.is_empty() {
                io.ask(Request::Delete { store, keys }).await?;
            }
            Ok(())
        })
    }
}
