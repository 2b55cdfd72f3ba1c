//! Finishes a search from what its shards handed over, by the stages of a search without shards.

use super::files::File;
use super::handover::{Handover, Held, Inputs};
use super::memo::{Answers, Memo};
use super::needs::Need;
use super::search::Search;
use super::settings::Options;
use super::spool::{Record, each_record};
use super::wire::Wire;
use crate::audit::{Catalog, Settings, Storage};
use crate::base::io::{Io, Operation, Step};
use crate::{Error, Result, error};
use std::mem::take;

/// A finished search, and the chunks whose files [`Search::rows`] lists.
pub(crate) struct Replayed {
    pub search: Box<Search>,
    pub unneeded: Vec<Vec<u8>>,
}

fn misfit() -> Error {
    error!(InvalidInput, "the shards do not fit their catalog")
}

/// `shards` are all of one search, in order.
pub(super) fn replay(mut shards: Vec<Handover>) -> Result<Replayed> {
    let mut search = Box::new(begin(&mut shards)?);
    let mut answers = Answers::new();
    for shard in &mut shards {
        search.take_over(shard)?;
        for (question, mut given) in take(&mut shard.answers) {
            answers.entry(question).or_default().append(&mut given);
        }
    }
    search.memo = Memo::Replaying(answers);
    for Need { holder, path, role, size } in shards.iter_mut().flat_map(|shard| take(&mut shard.borrowed)) {
        search.needs.add_sized(&search.audit.counter.index, holder, &path, role, size);
    }
    search.claim_named_folders()?;
    for shard in &mut shards {
        each_held(&take(&mut shard.held), &mut |file| search.count_settled(file))?;
    }
    let listed = shards.into_iter().flat_map(|shard| shard.files).collect();
    let step = Operation::new([0; 4], async |io| search.finish(&io, listed).await).step(Vec::new(), 0);
    match step {
        Step::Done(unneeded) => Ok(Replayed { unneeded: unneeded?, search }),
        Step::Requests(_) => Err(error!(Internal, "a merge asked for storage")),
    }
}

/// The search is as of its earliest shard.
fn begin(shards: &mut [Handover]) -> Result<Search> {
    let as_of = shards.iter().filter_map(|shard| shard.catalog_time).min();
    let first = shards.first_mut().ok_or_else(misfit)?;
    let Inputs { catalog, is_table_list, settings, older_than_ms, skip } =
        first.inputs.take().ok_or_else(misfit)?;
    let catalog = Catalog::read(catalog.into_bytes()).map_err(|cause| cause.within("the shards' catalog"))?;
    let catalog = Catalog { is_table_list, ..catalog };
    let settings = Settings { as_of, now: first.now, ..settings };
    let mut search = Search::new(catalog, &settings, Options { older_than_ms, skip, ..Options::default() })?;
    search.audit.notes = first.notes.clone();
    search.prepare_tables()?;
    Ok(search)
}

fn each_held(bytes: &[u8], take: &mut dyn FnMut(&Held)) -> Result<()> {
    let mut wire = Wire::Reading(bytes);
    while wire.has_more() {
        take(&wire.read());
    }
    if matches!(wire, Wire::Broken) { Err(misfit()) } else { Ok(()) }
}

impl Search {
    fn take_over(&mut self, shard: &mut Handover) -> Result<()> {
        self.listed_by(shard.listed_at);
        self.audit.notes.partial |= shard.notes.partial;
        shard.warnings.iter().for_each(|warning| self.audit.notes.warn(warning));
        self.audit.counter.used_base |= shard.used_base;
        self.findings.has_uncounted_versions |= shard.has_uncounted_versions;
        self.findings.doubted.extend(take(&mut shard.doubted));

        let needs = &mut self.needs;
        for chunk in &shard.files {
            each_record(chunk, &mut |Record { path, size, .. }| {
                self.objects += 1;
                needs.list(path, size);
            })?;
        }
        for (position, table) in take(&mut shard.tables) {
            *needs.tables.get_mut(position).ok_or_else(misfit)? = table;
        }
        let named = shard.borrowed.iter().map(|need| need.holder.table);
        let mut highest = named.chain(shard.unlisted.iter().map(|file| file.table)).max();
        each_held(&shard.held, &mut |file| {
            for &holder in &file.holders {
                highest = highest.max(Some(holder.table));
                needs.files.hold(file.key, holder);
            }
            file.settled_bytes.into_iter().for_each(|size| needs.files.list(file.key, size));
        })?;
        needs.unlisted.append(&mut shard.unlisted);
        needs.unconfirmed = needs.unconfirmed.saturating_add(shard.unconfirmed);
        needs.likenesses.extend(take(&mut shard.likenesses));
        needs.has_blobs |= shard.has_blobs;
        needs.has_sizes |= shard.has_sizes;
        if highest >= Some(needs.tables.len()) { Err(misfit()) } else { Ok(()) }
    }

    fn count_settled(&mut self, file: &Held) {
        let Some(size) = file.settled_bytes else { return };
        self.objects += 1;
        self.needs.files.entry(file.key).mark(File::COUNTED);
        self.findings.needed.add(1, size);
        self.count_needed(file.key, size);
    }

    /// The memo answers for storage, so nothing waits.
    async fn finish(&mut self, io: &Io, mut chunks: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let storage = Storage::default();
        self.trace_siblings(io, &storage).await?;
        chunks.iter().try_for_each(|chunk| self.find_strays(chunk))?;
        self.follow_strays(io, &storage, None).await?;
        for chunk in &mut chunks {
            *chunk = self.keep_unneeded(chunk)?;
        }
        self.confirm(io, &storage, None).await?;
        chunks.iter().try_for_each(|chunk| self.count(chunk))?;
        Ok(chunks)
    }
}
