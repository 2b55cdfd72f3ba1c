//! What the fuzz targets share.

use lakepath::internals::format::{Fragment, Manifest, Naming};
use lakepath::internals::io::Memory;
use lakepath::internals::io::{HttpResponse, Reply, Request};

/// Separates the files of an input that holds several. seeds.mjs writes it too.
const SEPARATOR: &[u8] = b"\n--8<--\n";

/// The files of an input: at least one.
pub fn parts(mut input: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(end) = input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR) {
        parts.push(&input[..end]);
        input = &input[end + SEPARATOR.len()..];
    }
    parts.push(input);
    parts
}

/// A Lance table in `folder`: the first part is its version file, and the others are the files that it names.
pub fn stored_table(input: &[u8], folder: &str) -> Option<(Manifest, Memory)> {
    let files = parts(input);
    let manifest = Manifest::decode(files[0]).ok()?;
    let keys = manifest.fragments.iter().flat_map(Fragment::keys);
    let mut memory = Memory::default();
    for (key, file) in [Naming::V2.key(manifest.version)].into_iter().chain(keys).zip(files) {
        memory.insert(&format!("{folder}/{key}"), file);
    }
    Some((manifest, memory))
}

/// The first line, and the bytes after it.
pub fn first_line(input: &[u8]) -> (String, &[u8]) {
    let end = input.iter().position(|&byte| byte == b'\n').unwrap_or(input.len());
    (String::from_utf8_lossy(&input[..end]).into_owned(), input.get(end + 1..).unwrap_or_default())
}

/// A result as the package would see it. Serialising is part of what must not fail.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("every result is JSON")
}

/// A URL's path and parameters, less those that a server may ignore.
fn route(url: &str) -> Vec<String> {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let matters =
        |pair: &&str| !pair.is_empty() && !pair.starts_with("pageSize") && !pair.starts_with("return");
    let mut route: Vec<String> = query.split('&').filter(matters).map(str::to_owned).collect();
    route.push(path.trim_start_matches("http://server").to_owned());
    route.sort();
    route
}

/// Plays `http://server`. Each part is `STATUS URL`, a line break and a body; the last also answers the rest.
pub fn server(input: &[u8]) -> Memory {
    let reply = |part| {
        let (line, body) = first_line(part);
        let (status, url) = line.split_once(' ').unwrap_or_default();
        (
            route(url),
            HttpResponse { status: status.parse().unwrap_or(200), body: body.to_vec(), ..Default::default() },
        )
    };
    let replies: Vec<_> = parts(input).into_iter().map(reply).collect();
    let mut memory = Memory::default();
    memory.responder = Some(Box::new(move |request| {
        let Request::Http(request) = request else { return Reply::Returned(Default::default()) };
        let wanted = route(&request.url);
        let found = replies.iter().find(|(route, _)| *route == wanted).or(replies.last());
        Reply::Http(found.map(|(_, response)| response.clone()).unwrap_or_default())
    }));
    memory
}
