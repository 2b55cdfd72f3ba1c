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

struct Resident {
    id: u32,
    connection: Rc<Connection>,
    session: Option<u32>,
    cache: Rc<CatalogCache>,
}

thread_local! {
    /// The most recently used comes last.
    static RESIDENTS: RefCell<Vec<Resident>> = const { RefCell::new(Vec::new()) };
}

pub fn find(id: u32) -> Option<Rc<Connection>> {
    RESIDENTS.with_borrow_mut(|residents| {
        let position = residents.iter().rposition(|resident| resident.id == id)?;
        if position + 1 < residents.len() {
            residents.get_mut(position..)?.rotate_left(1);
            evict(residents);
        }
        residents.last().map(|resident| resident.connection.clone())
    })
}

pub fn admit(id: u32, connection: Rc<Connection>, session: Option<u32>, cache: Rc<CatalogCache>) {
    RESIDENTS.with_borrow_mut(|residents| {
        residents.retain(|resident| resident.id != id);
        residents.push(Resident { id, connection, session, cache });
        evict(residents);
    });
}

fn evict(residents: &mut Vec<Resident>) {
    let mut idle_bytes = 0_usize;
    let fitting = residents.iter().rev().skip(1).take(MAX_CONNECTIONS - 1).take_while(|resident| {
        idle_bytes = idle_bytes.saturating_add(resident.cache.bytes());
        idle_bytes <= MAX_IDLE_BYTES
    });
    let kept = fitting.count() + 1;
    residents.drain(..residents.len().saturating_sub(kept));
}

fn session_cache(session: u32) -> Option<Rc<CatalogCache>> {
    RESIDENTS.with_borrow(|residents| {
        residents
            .iter()
            .rfind(|resident| resident.session == Some(session))
            .map(|resident| resident.cache.clone())
    })
}

/// The session's cache if it has one in memory, or a new one.
pub fn cache(session: Option<u32>, max_bytes: Option<u64>) -> Rc<CatalogCache> {
    let max_bytes = max_bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX);
    session.and_then(session_cache).unwrap_or_else(|| Rc::new(CatalogCache::new(max_bytes)))
}

#[wasm_bindgen(js_name = isResident)]
pub fn is_resident(id: u32) -> bool {
    RESIDENTS.with_borrow(|residents| residents.iter().rev().any(|resident| resident.id == id))
}

/// A session's connection stays, since it holds the cache for the session's next one.
#[wasm_bindgen(js_name = releaseConnection)]
pub fn release_connection(id: u32) {
    RESIDENTS.with_borrow_mut(|residents| {
        residents.retain(|resident| resident.id != id || resident.session.is_some())
    });
}

#[wasm_bindgen(js_name = sessionBytes)]
pub fn session_bytes(session: u32) -> usize {
    session_cache(session).map_or(0, |cache| cache.bytes())
}
