//! Takes a snapshot of a live catalog. Every request to the catalog is a GET.

mod client;
mod crawl;
mod discover;
mod job;

use super::snapshot::{Detailed, Snapshot, Tabular};
use crate::Result;
use crate::base::io::{Io, Task};
use crate::base::order::sort_by;
use crate::base::url::encode_component as encode;
use client::Client;
use crawl::Crawl;

/// Which warehouse to read, and how. Has no `Debug`, since it holds credentials.
pub struct Target {
    /// The server's address, with or without `/catalog`.
    pub url: String,
    /// Its name or id. Empty for a catalog that has only one.
    pub warehouse: String,
    pub project: Option<String>,
    pub credentials: Credentials,
    /// How many requests may be under way at once.
    pub concurrency: usize,
    pub page_size: u32,
    /// Whether to call the driver's `progress` function with `[done, known]` request counts.
    pub report_progress: bool,
}

pub enum Credentials {
    None,
    Bearer(String),
    /// The OAuth2 client credentials grant.
    Client {
        token_url: String,
        id: String,
        secret: String,
        scope: Option<String>,
    },
}

/// Walks the warehouse. What it cannot read ends up in [`Snapshot::unread`]; it fails only if the
/// warehouse cannot be found or listed at all, the credentials stop working, or the server goes away.
pub async fn take(io: &Io, target: &Target) -> Result<Snapshot> {
    Ok(take_detailed(io, target).await?.snapshot)
}

pub async fn take_detailed(io: &Io, target: &Target) -> Result<Detailed> {
    walk(io, target, Extent::Whole).await.map(in_name_order)
}

/// How much of a catalog to read.
#[cfg_attr(not(all(target_arch = "wasm32", feature = "whole")), expect(dead_code))]
pub(crate) enum Extent {
    Whole,
    /// Enough to tell where the warehouse is: its profile or, without one, all of it.
    Place,
    /// Only these tabulars, in this order.
    Again(Vec<Tabular>),
}

pub(crate) fn walk<'a>(io: &'a Io, target: &'a Target, extent: Extent) -> Task<'a, Result<Detailed>> {
    Box::pin(crawl(io, target, extent))
}

async fn crawl(io: &Io, target: &Target, extent: Extent) -> Result<Detailed> {
    let mut snapshot = Snapshot { taken_at: Some(io.now()), ..Snapshot::default() };
    let mut client = Client::new(io, &target.credentials);
    let server = discover::discover(&mut client, target, &mut snapshot).await?;
    let mut crawl = match extent {
        Extent::Place if snapshot.storage_profile.is_some() => return Ok(snapshot.into()),
        Extent::Whole | Extent::Place => Crawl::new(server, snapshot, target.page_size),
        Extent::Again(tabulars) => Crawl::again(server, tabulars),
    };
    loop {
        let jobs = crawl.next_jobs(target.concurrency.max(1));
        if jobs.is_empty() {
            return Ok(crawl.into_snapshot());
        }
        let urls: Vec<_> = jobs.iter().map(|job| crawl.url(job)).collect();
        for (job, answer) in jobs.into_iter().zip(client.get_all(&urls).await?) {
            crawl.finish(job, answer)?;
        }
        if target.report_progress {
            io.call("progress", crawl.progress().as_slice().into(), Vec::new()).await?;
        }
    }
}

/// Replies arrive in no fixed order, but two snapshots of one warehouse should differ only where it did.
fn in_name_order(mut taken: Detailed) -> Detailed {
    sort_by(&mut taken.snapshot.namespaces, |left, right| left.path.cmp(&right.path));
    let mut tabulars: Vec<_> = taken.snapshot.tabulars.drain(..).zip(taken.tabulars.drain(..)).collect();
    sort_by(&mut tabulars, |(a, _), (b, _)| {
        (&a.namespace, &a.name, a.uuid).cmp(&(&b.namespace, &b.name, b.uuid))
    });
    (taken.snapshot.tabulars, taken.tabulars) = tabulars.into_iter().unzip();
    taken
}

/// The text at a JSON pointer of a reply.
fn text_at(reply: &serde_json::Value, pointer: &str) -> Option<String> {
    reply.pointer(pointer)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
