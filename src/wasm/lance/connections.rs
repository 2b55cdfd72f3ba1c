//! The connections that are in memory.
//!
//! JavaScript holds no pointer, only a connection's number and configuration. The least recently used
//! connections are dropped and made again when next called, so one that is never closed leaks nothing.

use crate::lance::connection::Connection;
use crate::lance::namespace::dir::CatalogCache;
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

const MAX_CONNECTIONS: usize = 256;
/// For the catalogs of all connections but the one in use.
const MAX_IDLE_BYTES: usize = 64 << 20;

struct Kept {
    id: u32,
    connection: Rc<Connection>,
    session: Option<u32>,
    cache: Rc<CatalogCache>,
}

thread_local! {
    /// The most recently used comes last.
    static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

pub fn find(id: u32) -> Option<Rc<Connection>> {
    KEPT.with_borrow_mut(|kept| {
        let position = kept.iter().rposition(|entry| entry.id == id)?;
        if position + 1 < kept.len() {
            kept.get_mut(position..)?.rotate_left(1);
            evict(kept);
        }
        kept.last().map(|entry| entry.connection.clone())
    })
}

pub fn admit(id: u32, connection: Rc<Connection>, session: Option<u32>, cache: Rc<CatalogCache>) {
    KEPT.with_borrow_mut(|kept| {
        kept.retain(|entry| entry.id != id);
        kept.push(Kept { id, connection, session, cache });
        evict(kept);
    });
}

fn evict(kept: &mut Vec<Kept>) {
    let mut idle_bytes = 0_usize;
    let fitting = kept.iter().rev().skip(1).take(MAX_CONNECTIONS - 1).take_while(|entry| {
        idle_bytes = idle_bytes.saturating_add(entry.cache.bytes());
        idle_bytes <= MAX_IDLE_BYTES
    });
    let count = fitting.count() + 1;
    kept.drain(..kept.len().saturating_sub(count));
}

fn session_cache(session: u32) -> Option<Rc<CatalogCache>> {
    KEPT.with_borrow(|kept| {
        kept.iter().rfind(|entry| entry.session == Some(session)).map(|entry| entry.cache.clone())
    })
}

/// The session's cache if it has one in memory, or a new one.
pub fn cache(session: Option<u32>, max_bytes: Option<u64>) -> Rc<CatalogCache> {
    let max_bytes = max_bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX);
    session.and_then(session_cache).unwrap_or_else(|| Rc::new(CatalogCache::new(max_bytes)))
}

#[wasm_bindgen(js_name = hasConnection)]
pub fn has_connection(id: u32) -> bool {
    KEPT.with_borrow(|kept| kept.iter().rev().any(|entry| entry.id == id))
}

/// A session's connection stays, since it holds the cache for the session's next one.
#[wasm_bindgen(js_name = releaseConnection)]
pub fn release_connection(id: u32) {
    KEPT.with_borrow_mut(|kept| kept.retain(|entry| entry.id != id || entry.session.is_some()));
}

#[wasm_bindgen(js_name = sessionBytes)]
pub fn session_bytes(session: u32) -> usize {
    session_cache(session).map_or(0, |cache| cache.bytes())
}
