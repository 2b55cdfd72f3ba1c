//! Attributes each object of a bucket listing to the table that owns it.
//!
//! An [`Audit`] is fed listings as byte chunks and keeps only totals per folder, so its memory does
//! not grow with the listing. A folder that anything in the catalog could own is reported as
//! unknown, not as unclaimed.
//!
//! ```
//! use lakepath::internals::audit::{Audit, Catalog, Settings};
//!
//! let catalog = Catalog::read(b"name,location\nsales.orders,s3://lake/wh/orders\n".to_vec())?;
//! let mut audit = Audit::new(catalog, &Settings::default())?;
//! let mut listing = audit.open("keys.txt", None)?;
//! audit.feed(&mut listing, b"wh/orders/data/0.parquet\nwh/orders_2/data/0.parquet\n")?;
//! audit.close(listing)?;
//!
//! let report = audit.report();
//! assert_eq!(report.tabulars[0].tally.objects, 1);
//! assert_eq!(report.unclaimed[0].prefix, "s3://lake/wh/orders_2/");
//! # Ok::<(), lakepath::Error>(())
//! ```

mod authorities;
mod bases;
mod catalog;
mod caveat;
mod copy;
mod counter;
mod finding;
mod hadoop;
mod index;
mod lance;
pub(crate) mod listing;
mod mentions;
pub(crate) mod orphans;
mod overlaps;
mod partial;
mod reason;
mod recent;
mod registration;
mod report;
mod scan;
mod storage;
pub(crate) mod sweep;
mod tally;
mod trash;
mod tree;
mod uri;
mod uuids;
mod verdicts;
mod which;

pub use catalog::Catalog;
pub(crate) use caveat::Caveat;
pub(crate) use copy::Probes;
pub(crate) use finding::Finding;
pub(crate) use hadoop::take_folder;
pub(crate) use lance::take_lance;
pub use mentions::which;
pub(crate) use mentions::which_in_log;
pub(crate) use reason::Reason;
pub(crate) use registration::preflight;
pub(crate) use report::{Folder, TabularRow};
pub(crate) use storage::{Given, Storage};
pub(crate) use tally::{Count, Tally};
pub(crate) use which::Which;
#[cfg(test)]
pub(crate) use {mentions::Mention, report::Report};

use crate::Result;
use counter::Counter;
use index::Index;
use listing::{ListedObject, Manifest, Notes, Reader, Sink};
use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The URI that relative keys start from. By default the catalog's bucket.
    pub base: Option<String>,
    /// The folder in which objects can be unclaimed. By default the storage profile's base location.
    pub warehouse_base: Option<String>,
    /// When a catalog that does not say so was exported. Times are milliseconds since 1970.
    pub as_of: Option<i64>,
    /// A UUID that claims to be from after this tells no time.
    pub now: i64,
    /// How far ahead of UTC the times are that name no zone.
    pub utc_offset_minutes: i32,
    /// How many folders that no table claims are told apart. The rest are counted together.
    pub max_folders: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base: None,
            warehouse_base: None,
            as_of: None,
            now: i64::MAX,
            utc_offset_minutes: 0,
            max_folders: 200_000,
        }
    }
}

pub struct Audit {
    counter: Counter,
    notes: Notes,
    /// What the report says of the listings if they held nothing.
    empty_notes: OnceLock<Notes>,
    settings: Settings,
}

impl Audit {
    pub fn new(mut catalog: Catalog, settings: &Settings) -> Result<Self> {
        catalog.snapshot.taken_at = settings.as_of.or(catalog.snapshot.taken_at);
        let counter = Counter::new(Index::new(catalog, settings)?, settings);
        Ok(Self {
            counter,
            notes: Notes::default(),
            empty_notes: OnceLock::new(),
            settings: settings.clone(),
        })
    }

    /// Starts on a listing. `schema` is [`Manifest::schema`], for a file of an inventory.
    pub fn open(&self, name: &str, schema: Option<&str>) -> Result<Reader> {
        Reader::new(name, schema, i64::from(self.settings.utc_offset_minutes) * 60_000)
    }

    /// Takes the listing's next bytes, cut anywhere and no longer compressed.
    pub fn feed(&mut self, listing: &mut Reader, chunk: &[u8]) -> Result<()> {
        listing
            .feed(chunk, &mut Sink { notes: &mut self.notes, entry: &mut |entry| self.counter.record(entry) })
    }

    /// If the listing was an inventory's manifest, gives the files to read next.
    pub fn close(&mut self, listing: Reader) -> Result<Option<Manifest>> {
        listing.finish(&mut Sink { notes: &mut self.notes, entry: &mut |entry| self.counter.record(entry) })
    }

    /// Counts one object that came from elsewhere than a listing's text.
    pub fn record(&mut self, entry: &ListedObject) {
        self.counter.record(entry);
    }

    pub(crate) fn warn(&mut self, warning: &str) {
        self.notes.warn(warning);
    }

    /// The canonical folder that relative keys start from.
    pub fn base(&self) -> &str {
        &self.counter.index.base
    }

    pub fn objects_seen(&self) -> u64 {
        self.counter.total.objects
    }
}
