//! A driver over stores kept in memory, for native tests, simulations and fuzzing.

use super::{Failure, Io, Object, Operation, Page, Reply, Request, Step};
use crate::Result;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Bound;

/// 2026-01-01T00:00:00Z
const START: i64 = 1_767_225_600_000;

/// What goes wrong with one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It fails and has no effect.
    Error,
    /// It takes effect, but its caller sees a failure.
    LostReply,
}

/// Answers the requests that are not about storage.
pub(crate) type Responder = Box<dyn FnMut(&Request) -> Reply>;

#[derive(Clone)]
struct File {
    bytes: Vec<u8>,
    modified: i64,
}

/// One bucket and a clock. Every store id and every opened root leads to the same bucket.
///
/// ```
/// use lakepath::internals::io::{Store, Memory};
///
/// let (mut memory, store) = (Memory::default(), Store::new(0).folder("db"));
/// let written = memory.run(async |io| store.put(io, "note", b"hello".to_vec(), true).await)?;
/// assert!(written);
/// assert_eq!(memory.get("db/note"), Some(&b"hello"[..]));
/// # Ok::<(), lakepath::Error>(())
/// ```
pub struct Memory {
    files: BTreeMap<String, File>,
    operations: u64,
    /// Milliseconds since 1970. Sleeping moves it on.
    pub now: i64,
    /// The most entries in one page of a listing.
    pub page_size: usize,
    /// Every request so far, without the bytes of puts.
    pub log: Vec<Request>,
    /// Faults by the position that their request will have in `log`.
    pub faults: Vec<(usize, Fault)>,
    /// Answers HTTP requests and calls, which otherwise fail.
    pub responder: Option<Responder>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            files: BTreeMap::new(),
            operations: 0,
            now: START,
            page_size: 1000,
            log: Vec::new(),
            faults: Vec::new(),
            responder: None,
        }
    }
}

impl Memory {
    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.files.get(key).map(|file| &file.bytes[..])
    }

    pub fn insert(&mut self, key: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(key.to_owned(), File { bytes: bytes.into(), modified: self.now });
    }

    pub fn remove(&mut self, key: &str) {
        self.files.remove(key);
    }

    /// The keys that start with `prefix`, in byte order.
    pub fn keys(&self, prefix: &str) -> Vec<String> {
        self.files.keys().filter(|key| key.starts_with(prefix)).cloned().collect()
    }

    /// How many logged requests were puts, copies or deletes.
    pub fn writes(&self) -> usize {
        self.log
            .iter()
            .filter(|request| {
                matches!(
                    request,
                    Request::Put { .. }
                        | Request::Copy { .. }
                        | Request::Delete { .. }
                        | Request::DeleteSources { .. }
                )
            })
            .count()
    }

    /// Begins an operation with a seed of its own, for the caller to step and [`Memory::answer`].
    pub fn start<'a, T: 'a>(&mut self, work: impl AsyncFnOnce(&Io) -> Result<T> + 'a) -> Operation<'a, T> {
        self.operations += 1;
        let seed = [1, 2, 3, 4].map(|word| hash(&(self.operations, word)));
        Operation::new(seed, |io| async move { work(&io).await })
    }

    /// Runs an operation to its end.
    pub fn run<T>(&mut self, work: impl AsyncFnOnce(&Io) -> Result<T>) -> Result<T> {
        let mut operation = self.start(work);
        let mut replies = Vec::new();
        loop {
            match operation.step(replies, self.now) {
                Step::Requests(requests) => {
                    replies = requests.into_iter().map(|request| self.answer(request)).collect();
                }
                Step::Done(result) => return result,
            }
        }
    }

    /// Logs one request and carries it out, with the fault that is planned for it.
    pub fn answer(&mut self, mut request: Request) -> Reply {
        let fault = self.faults.iter().find(|(at, _)| *at == self.log.len()).map(|(_, fault)| *fault);
        let payload = match &mut request {
            Request::Put { bytes, .. } => std::mem::take(bytes),
            _ => Vec::new(),
        };
        let reply = (fault != Some(Fault::Error)).then(|| self.perform(&request, payload));
        self.log.push(request);
        reply.filter(|_| fault.is_none()).unwrap_or_else(|| failed("injected fault"))
    }

    fn perform(&mut self, request: &Request, payload: Vec<u8>) -> Reply {
        match request {
            Request::Open { .. } => Reply::Opened(0),
            Request::Get { key, range, .. } => self.get(key).map_or(Reply::Absent, |bytes| {
                let (start, end) = range.unwrap_or((0, u64::MAX));
                let end = end.min(bytes.len() as u64);
                Reply::Bytes(bytes[start.min(end) as usize..end as usize].to_vec())
            }),
            Request::Head { key, .. } => {
                self.files.get(key).map_or(Reply::Absent, |file| Reply::Object(describe(key, file)))
            }
            Request::List { prefix, delimiter, after, limit, .. } => {
                let limit = limit.map_or(self.page_size, |limit| self.page_size.min(limit as usize));
                Reply::Page(self.list(prefix, *delimiter, after.as_deref(), limit))
            }
            Request::Put { key, if_absent: true, .. } if self.files.contains_key(key) => Reply::Exists,
            Request::Put { key, .. } => {
                self.insert(key, payload);
                Reply::Done
            }
            Request::Copy { from, to, size, tag, modified, if_absent, .. } => {
                let Some(file) = self.files.get(from) else { return Reply::Absent };
                let found = describe(from, file);
                let is_as_listed = found.size == *size
                    && (tag.is_none() || *tag == found.tag)
                    && modified.is_none_or(|listed| listed / 1000 == file.modified / 1000);
                if !is_as_listed {
                    return Reply::Changed;
                }
                if *if_absent && self.files.contains_key(to) {
                    return Reply::Exists;
                }
                self.insert(to, file.bytes.clone());
                Reply::Object(Object { key: to.clone(), ..found })
            }
            Request::Delete { keys, .. } => {
                keys.iter().for_each(|key| self.remove(key));
                Reply::Done
            }
            Request::DeleteSources { sources, .. } => {
                let mut kept = Vec::new();
                for (position, Object { key, tag, .. }) in sources.iter().enumerate() {
                    match self.files.get(key) {
                        Some(file) if tag.is_some() && describe(key, file).tag != *tag => kept.push(position),
                        _ => self.remove(key),
                    }
                }
                Reply::Kept(kept)
            }
            Request::Sleep { ms } => {
                self.now += i64::from(*ms);
                Reply::Done
            }
            Request::Http(_) | Request::Call { .. } => {
                self.responder.as_mut().map_or_else(|| failed("no responder"), |respond| respond(request))
            }
        }
    }

    fn list(&self, prefix: &str, delimiter: bool, after: Option<&str>, limit: usize) -> Page {
        let mut page = Page::default();
        let start = Bound::Included(after.map_or(prefix, |after| after.max(prefix)));
        let files = self.files.range::<str, _>((start, Bound::Unbounded));
        for (key, file) in files.take_while(|(key, _)| key.starts_with(prefix)) {
            let slash = key[prefix.len()..].find('/').filter(|_| delimiter);
            let entry = slash.map_or(&key[..], |slash| &key[..=prefix.len() + slash]);
            if Some(entry) <= after || page.prefixes.last().is_some_and(|last| last == entry) {
                continue;
            }
            if page.objects.len() + page.prefixes.len() == limit {
                page.more = true;
                break;
            }
            match slash {
                Some(_) => page.prefixes.push(entry.to_owned()),
                None => page.objects.push(describe(key, file)),
            }
        }
        page
    }
}

fn describe(key: &str, file: &File) -> Object {
    let tag = Some(format!("{:016x}", hash(&file.bytes)));
    Object { key: key.to_owned(), size: file.bytes.len() as u64, tag, modified: Some(file.modified) }
}

fn hash(value: &impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

fn failed(message: &str) -> Reply {
    Reply::Failed(Failure { message: message.to_owned(), code: None })
}
