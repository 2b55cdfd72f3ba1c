//! The stages of a search for orphans, in the order that makes it safe.
//!
//! Memory holds only a hash of each path. The driver keeps the paths themselves, in a [`Spool`].

use super::report::Report;
use super::search::Search;
use super::settings::{Options, Shard};
use super::spool::Spool;
use crate::audit::{Catalog, Settings, Storage};
use crate::base::io::Io;
use crate::iceberg::walk::{Extent, Target, walk, walk_with_siblings};
use crate::{Result, error};
use serde_json::json;
use std::cell::RefCell;

pub(crate) enum CatalogSource<'a> {
    Saved(Box<Catalog>),
    Live(&'a Target),
}

/// Where a search lies while the driver feeds it the listing.
pub(crate) type Inbox = RefCell<Option<Box<Search>>>;

/// Gives the finished search. [`Search::report`] sums it up, and [`Search::rows`] lists the files of each chunk
/// of [`Spool::Unneeded`].
pub(crate) async fn orphans(
    io: &Io,
    catalog: CatalogSource<'_>,
    settings: &Settings,
    options: Options,
    storage: &mut Storage,
    inbox: &Inbox,
) -> Result<Box<Search>> {
    if options.shard.is_some() {
        return Err(error!(InvalidInput, "one shard cannot tell what is an orphan: search without shards"));
    }
    let (catalog, server) = match catalog {
        CatalogSource::Saved(catalog) => (*catalog, None),
        CatalogSource::Live(server) => (Catalog::from(walk(io, server, Extent::Place).await?), Some(server)),
    };

    // The listing comes first, so that whatever was committed before it began is in the catalog that is read after it.
    let mut search = list(io, Search::new(catalog, settings, options)?, storage, inbox).await?;
    if let Some(server) = server {
        announce(io, "catalog", 0).await?;
        search.replace_catalog(Catalog::from(walk_with_siblings(io, server, Extent::Locations).await?))?;
    }

    // Every file that a table's metadata names is needed.
    announce(io, "metadata", 0).await?;
    search.trace(io, storage).await?;

    // So may be those of metadata that the catalog does not lead to, and those that a live catalog has gained since.
    announce(io, "comparing", search.objects_seen()).await?;
    Spool::Listed.each(io, async |chunk| search.find_strays(chunk)).await?;
    search.follow_strays(io, storage, server).await?;

    // What is left needs a verdict.
    Spool::Listed.each(io, async |chunk| Spool::Unneeded.add(io, search.keep_unneeded(chunk)?).await).await?;
    if !search.options.is_for_sweep {
        Spool::Listed.discard(io).await?;
    }

    // Storage is asked about needed files that the listing lacks, and a live catalog about unclaimed folders.
    search.confirm(io, storage, server).await?;
    Spool::Unneeded.each(io, async |chunk| search.count(chunk)).await?;
    Ok(search)
}

/// Gives a report that offers nothing, and holds what [`super::merge()`] needs.
pub(crate) async fn shard(
    io: &Io,
    catalog: Option<Catalog>,
    settings: &Settings,
    shard: Shard,
    options: Options,
    storage: &mut Storage,
    inbox: &Inbox,
) -> Result<Report> {
    let catalog = catalog.ok_or_else(|| {
        error!(InvalidInput, "shards must share one catalog: save it with lakepath snapshot first")
    })?;
    let mut search = list(io, Search::new(catalog, settings, options)?, storage, inbox).await?;
    announce(io, "metadata", 0).await?;
    search.run_shard(io, storage, shard).await
}

/// The driver reads the listings into the `inbox`, and what it takes back from there into [`Spool::Listed`].
async fn list(io: &Io, search: Search, storage: &mut Storage, inbox: &Inbox) -> Result<Box<Search>> {
    let place = json!({ "base": search.base(), "folders": search.warehouse_bases() });
    storage.base = search.base().to_owned();
    inbox.replace(Some(Box::new(search)));
    let is_a_copy = io.call("list", place, Vec::new()).await?.value;
    storage.has_copy = is_a_copy == true;
    inbox.take().ok_or_else(|| error!(Internal, "the listing took the search away"))
}

pub(crate) async fn announce(io: &Io, stage: &str, done: u64) -> Result<()> {
    io.call("stage", json!({ "stage": stage, "done": done }), Vec::new()).await.map(drop)
}
