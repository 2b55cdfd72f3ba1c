//! LanceDB routing and connections.

mod connections;

use super::dispatch::Call;
use super::operation::{Operation, Output};
use super::values::{from_json, to_js};
use crate::Result;
use crate::base::input::Source;
use crate::base::io::{Io, Properties};
use crate::lance::connection::{Connection, Context, Table};
use crate::lance::routing::{self, ConnectOptions, Options, Platform, read_options};
use js_sys::Uint8Array;
use serde::Deserialize;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn route(uri: &str, options: &str, mask_secrets: bool) -> Result<JsValue> {
    let routing = routing::route(uri, &Options::read(&from_json(options)?)?);
    to_js(&if mask_secrets { routing.masked() } else { routing })
}

/// A user's file as text, from UTF-8 or what its byte order mark says.
#[wasm_bindgen(js_name = decodeFile)]
pub fn decode_file(bytes: Vec<u8>) -> Result<String> {
    Ok(Source::new(bytes)?.text().to_owned())
}

/// Whether a file of rows or a schema that starts so is text, and not Arrow or Parquet.
#[wasm_bindgen(js_name = isText)]
pub fn is_text(head: &[u8]) -> bool {
    crate::lance::format::is_text(head)
}

pub(super) fn joined(parts: &[Uint8Array]) -> Vec<u8> {
    let mut bytes = vec![0; parts.iter().map(Uint8Array::length).sum::<u32>() as usize];
    let mut rest = &mut bytes[..];
    for part in parts {
        let place;
        (place, rest) = rest.split_at_mut(part.length() as usize);
        part.copy_to(place);
    }
    bytes
}

/// Starts a [`Call`]. `config` is needed unless the connection is in memory, and `table` for a call on a table.
#[wasm_bindgen(js_name = callConnection)]
pub fn call_connection(
    id: u32,
    config: Option<String>,
    call: &str,
    table: Option<String>,
    parts: Vec<Uint8Array>,
    seed: &[u8],
) -> Result<Operation> {
    let call: Call = read_options(&from_json(call)?)?;
    let table: Option<Table> = table.as_deref().map(from_json).transpose()?;
    let bytes = joined(&parts);
    Ok(Operation::start(seed, async move |io| {
        let connection = match connections::find(id) {
            Some(connection) => connection,
            None => {
                let config = read_options(&from_json(&config.unwrap_or_default())?)?;
                Box::pin(admit(&io, id, config, !matches!(call, Call::Connect))).await?
            }
        };
        let answer = call.run(&io, &connection, table, &bytes).await?;
        Ok(Output { json: String::from_utf8(answer.json).unwrap_or_default(), bytes: answer.bytes })
    }))
}

/// All that it takes to make a connection: a URI, or else a namespace implementation with its properties.
#[derive(Deserialize)]
struct Config {
    uri: Option<String>,
    implementation: Option<String>,
    properties: Properties,
    options: ConnectOptions,
    session: Option<Session>,
    platform: Option<String>,
    cwd: Option<String>,
    home: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
struct Session {
    id: u32,
    bytes: u64,
}

async fn admit(io: &Io, id: u32, config: Config, resumed: bool) -> Result<Rc<Connection>> {
    let session_id = config.session.map(|session| session.id);
    let cache = connections::cache(session_id, config.session.map(|session| session.bytes));
    let context = Context {
        platform: if config.platform.as_deref() == Some("win32") {
            Platform::Windows
        } else {
            Platform::Posix
        },
        cwd: config.cwd.unwrap_or_default(),
        home: config.home,
        cache: Some(cache.clone()),
        resumed,
    };
    let connection = Rc::new(match config.uri {
        Some(uri) => Connection::connect(io, &uri, config.options, context).await?,
        None => {
            let implementation = config.implementation.as_deref();
            Connection::connect_namespace(io, implementation, config.properties, config.options, context)
                .await?
        }
    });
    connections::admit(id, connection.clone(), session_id, cache);
    Ok(connection)
}
