//! The stages of a sweep, in the order that makes it safe.

use super::choice::choose;
use super::record::{is_id, is_under, new_id};
use super::report::{File, Report, Why};
use super::reuse::is_found_by_name;
use super::run::Run;
use super::settings::Options;
use super::trash::Trash;
use crate::audit::orphans::{self, CatalogSource, Inbox, Search};
use crate::audit::storage::shown;
use crate::audit::{Catalog, Settings, Storage, caveat};
use crate::base::io::{Io, Object, Task};
use crate::iceberg::walk::{Extent, Target, walk};
use crate::{Code, Result, error};
use serde_json::{Value, json};

/// Each file that is put back can name others: metadata, then a list, a manifest and data.
const MAX_SEARCHES: usize = 8;
/// How many files of earlier runs are held in memory between a search and the emptying.
const MAX_HELD_FILES: usize = 250_000;

/// A run that was in the trash when a search ended.
struct Stored<'a> {
    trash: &'a Trash,
    id: String,
    /// `None` if it was too large to hold, and must be loaded again.
    run: Option<Run<'a>>,
}

/// What it takes to search, as often as a sweep needs to.
pub(crate) struct Searcher<'a> {
    pub io: &'a Io,
    /// Without one, the driver's `catalog` function gives a saved catalog.
    pub server: Option<&'a Target>,
    pub settings: Settings,
    pub options: orphans::Options,
    pub storage: Storage,
    pub inbox: &'a Inbox,
}

/// Once it may have written, a failure ends up in [`Report::stopped`], beside the run's id.
pub(crate) async fn sweep(mut searcher: Searcher<'_>, options: &Options) -> Result<Report> {
    let mut report = Report { dry_run: !options.yes, ..Report::default() };
    options.max_share()?;
    options.keep_ms()?;
    let io = searcher.io;
    let place = searcher.place().await?;
    let trashes = Trash::all(io, &searcher.storage, &place, options.trash.as_deref()).await?;
    drop(place);
    let outcome = match &options.undo {
        Some(id) => undo(io, &trashes, id, &mut report).await,
        None => clear(&mut searcher, &trashes, options, &mut report).await,
    };
    if let Err(cause) = outcome {
        let has_written = report.run.is_some() || !report.restored.is_empty() || !report.emptied.is_empty();
        if !has_written && cause.code() != Code::InvalidTableState {
            return Err(cause);
        }
        report.stopped = Some(cause.message().to_owned());
    }
    Ok(report)
}

async fn clear(
    searcher: &mut Searcher<'_>,
    trashes: &[Trash],
    options: &Options,
    report: &mut Report,
) -> Result<()> {
    let io = searcher.io;

    // An earlier run may have died before it put back what a table needs.
    let (mut search, mut stored) = search_and_repair(searcher, trashes, report).await?;

    let id = new_id(io);
    let mut runs = choose(io, &mut search, trashes, &id, options, report).await?;
    if report.dry_run {
        let files = runs.iter().flat_map(|run| &run.files);
        report.moved.extend(files.map(|file| File::new(&file.key, file.size)));
    } else if !runs.is_empty() {
        drop((search, stored));
        let mut moving = Ok(());
        for run in &mut runs {
            if moving.is_ok() {
                moving = run.save_and_check_clock(io).await;
                if moving.is_err() {
                    // It has moved nothing. A record that stays is emptied like any other.
                    run.forget(io).await.ok();
                }
            }
            if moving.is_ok() {
                report.run = Some(id.clone());
                moving = run.move_files(io, report).await;
            }
        }

        // A table may have taken a file into use meanwhile. If that cannot be told, every file goes back.
        (search, stored) = match search_and_repair(searcher, trashes, report).await {
            Ok(found) => found,
            Err(cause) if report.run.is_none() => return Err(cause),
            Err(cause) => {
                let fate = match restore_run(io, trashes, &id, false, report).await {
                    Ok(()) => "so it was put back",
                    Err(_) => "and putting it back failed, so undo the run",
                };
                return Err(error!(Storage, "what was moved could not be checked, {fate}: {cause}"));
            }
        };
        moving?;
        for run in &mut runs {
            run.record.finished = Some(io.now());
            run.save(io).await?;
        }
    }

    for earlier in stored.into_iter().filter(|earlier| earlier.id != id) {
        let run = match earlier.run {
            None => trusted(io, earlier.trash, &earlier.id, report).await?,
            held => held,
        };
        if let Some(run) = run {
            empty(io, &run, &mut search, options, report).await?;
        }
    }
    Ok(())
}

/// Searches, and puts back what the tables need, until none misses a file of the trash. The search is then complete.
fn search_and_repair<'a, 't: 'a>(
    searcher: &'a mut Searcher,
    trashes: &'t [Trash],
    report: &'a mut Report,
) -> Task<'a, Result<(Box<Search>, Vec<Stored<'t>>)>> {
    Box::pin(async move {
        let io = searcher.io;
        for _ in 0..MAX_SEARCHES {
            let mut search = searcher.search().await?;
            let restored = report.restored.len();
            let mut has_failed = false;
            let mut stored = Vec::new();
            let mut files = 0;
            for trash in trashes {
                for id in trash.runs(io).await? {
                    let Some(run) = trusted(io, trash, &id, report).await? else { continue };
                    let mut needed = needed_copies(io, &run, &mut search).await?;
                    needed.retain(|copy| run.is_recorded(copy));
                    has_failed |= run.restore(io, &needed, report).await.contains(&Some(Why::Failed));
                    files += run.files.len().max(run.record.files.len());
                    stored.push(Stored { trash, id, run: (files <= MAX_HELD_FILES).then_some(run) });
                }
            }
            if report.restored.len() > restored && !report.dry_run {
                continue;
            }
            let found = search.report();
            found.warnings.into_iter().for_each(|warning| report.warn(warning));
            report.damaged = found.damaged;
            let unread = found.unreadable.into_iter().filter(|table| !table.skipped);
            let unread =
                caveat::examples(unread.map(|table| format!("{} ({})", table.table, table.cause)).collect());
            return match () {
                () if has_failed => {
                    Err(error!(InvalidTableState, "a file that a table needs could not be put back"))
                }
                () if !found.incomplete => Ok((search, stored)),
                () if found.listing.partial => Err(error!(InvalidTableState, "the listing is incomplete")),
                () => Err(error!(
                    InvalidTableState,
                    "the search is incomplete; --skip takes a table that borrows from no other. Could not read {unread}"
                )),
            };
        }
        Err(error!(InvalidTableState, "tables keep taking files of the trash into use"))
    })
}

/// A run whose record is damaged, or is another warehouse's, is left as it is.
async fn trusted<'a>(io: &Io, trash: &'a Trash, id: &str, report: &mut Report) -> Result<Option<Run<'a>>> {
    match Run::load(io, trash, id).await {
        Err(cause) if cause.code() == Code::Corrupt => {
            report.warn(format!("{}{id} is left alone: {cause}.", shown(&trash.folder)));
            Ok(None)
        }
        run => run,
    }
}

/// A new table in a dropped one's folder needs only what it names.
async fn needed_copies<'a>(io: &Io, run: &'a Run<'_>, search: &mut Search) -> Result<Vec<&'a Object>> {
    let mut needed = Vec::from_iter(&run.files);
    needed.retain(|copy| {
        run.trash.covers(&copy.key) && search.may_need(&copy.key, run.record.was_unclaimed(&copy.key))
    });
    let reused = run.reused_folders(io, &needed).await?;
    needed.retain(|copy| {
        !is_under(&reused, &copy.key) || !is_found_by_name(&copy.key) && search.may_need(&copy.key, false)
    });
    Ok(needed)
}

/// Deletes a run's copies if it is due by the time that `search` shows, except those that a table may miss.
async fn empty(
    io: &Io,
    run: &Run<'_>,
    search: &mut Search,
    options: &Options,
    report: &mut Report,
) -> Result<()> {
    let keep_ms = options.keep_ms()?;
    let is_due = run.record.is_due(keep_ms, search.as_of().min(options.catalog_expiry()));
    if !is_due && run.record.is_due(keep_ms, io.now()) {
        report.warn(format!("Run {} is not emptied until the catalog and the listing are newer.", run.id));
    }
    let mut gone = Vec::new();
    let mut kept = Vec::new();
    let needed = if is_due { needed_copies(io, run, search).await? } else { Vec::new() };
    let mut needed = needed.into_iter().peekable();
    for copy in &run.files {
        let is_needed = needed.next_if(|next| next.key == copy.key).is_some();
        let stays = !is_due
            || search.is_out_of_sight(&copy.key)
            || !run.record.was_unclaimed(&copy.key) && search.is_in_unlisted_table(&copy.key)
            || search.names(&run.path_of_copy(&copy.key))
            || is_needed && !run.is_in_place(io, copy).await?;
        if stays { &mut kept } else { &mut gone }.push(copy);
    }
    if !gone.is_empty() && !report.dry_run {
        run.save_and_check_clock(io).await?;
    }
    report.emptied.extend((!gone.is_empty()).then(|| run.summary(&gone)));
    report.kept.extend((!kept.is_empty()).then(|| run.summary(&kept)));
    if is_due && !kept.is_empty() {
        report.warn(format!(
            "Run {} keeps files that a table misses, or whose table is skipped or not live in the catalog.",
            run.id
        ));
    }
    if is_due && !report.dry_run {
        run.discard(io, &gone).await?;
        if kept.is_empty() {
            run.forget(io).await?;
        }
    }
    Ok(())
}

async fn undo(io: &Io, trashes: &[Trash], id: &str, report: &mut Report) -> Result<()> {
    if !is_id(id) {
        return Err(error!(InvalidInput, "a run's id is like 20270102T094231Z-1a2b3c4d"));
    }
    restore_run(io, trashes, id, true, report).await
}

/// Puts back all of a run. With `is_undo`, the copies that are then of no more use go.
fn restore_run<'a>(
    io: &'a Io,
    trashes: &'a [Trash],
    id: &'a str,
    is_undo: bool,
    report: &'a mut Report,
) -> Task<'a, Result<()>> {
    Box::pin(async move {
        let mut has_failed = false;
        for trash in trashes {
            let Some(mut run) = Run::load(io, trash, id).await.map_err(|cause| cause.within(id))? else {
                continue;
            };
            report.run = Some(id.to_owned());
            let is_finished = run.record.finished.is_some();

            // A file without a copy must be in its place.
            let mut copies = std::mem::take(&mut run.files);
            copies.retain(|copy| run.is_recorded(copy));
            let versions = Vec::from_iter(copies.iter().filter(|copy| is_found_by_name(&copy.key)));
            let reused = run.reused_folders(io, &versions).await?;
            copies.iter().for_each(|copy| _ = run.record.files.remove(&copy.key));
            for copy in copies.extract_if(.., |copy| is_under(&reused, &copy.key)) {
                report.leave(&copy.key, copy.size, Why::Differs, "another table is in its folder");
            }
            let stored = copies.len();
            let others = run.record.files.iter().filter(|_| is_undo);
            copies.extend(others.map(|(path, &size)| Object {
                key: path.clone(),
                size,
                ..Object::default()
            }));

            let copies = Vec::from_iter(&copies);
            let outcomes = run.restore(io, &copies, report).await;
            has_failed |= outcomes.contains(&Some(Why::Failed));
            let mut restored = Vec::new();
            for (copy, why) in copies[..stored].iter().zip(outcomes) {
                match why {
                    None => restored.push(*copy),
                    Some(Why::Exists) if is_finished => report.leave(
                        &copy.key,
                        copy.size,
                        Why::Exists,
                        "a file of the same size is in its place",
                    ),
                    Some(_) => {}
                }
            }
            if is_undo && !is_finished {
                report.warn("The run never finished, so its copies stay in the trash. If it is still running, undo it again when it ends.".to_owned());
            } else if is_undo && !report.dry_run {
                run.discard(io, &restored).await?;
            }
        }
        match report.run {
            None => Err(error!(
                InvalidInput,
                "the trash has no run {id}: it was emptied, or made with another --trash"
            )),
            Some(_) if has_failed => {
                Err(error!(Storage, "some files could not be put back; undo the run again"))
            }
            Some(_) => Ok(()),
        }
    })
}

impl Searcher<'_> {
    async fn saved_catalog(&self) -> Result<Catalog> {
        let file = self.io.call("catalog", Value::Null, Vec::new()).await?;
        Catalog::read(file.bytes).map_err(|cause| cause.within("the catalog"))
    }

    /// A search that has listed nothing, and knows where the warehouse is.
    async fn place(&mut self) -> Result<Box<Search>> {
        let catalog = match self.server {
            Some(server) => Catalog::from(walk(self.io, server, Extent::Place).await?),
            None => self.saved_catalog().await?,
        };
        let search = Box::new(Search::new(catalog, &self.settings, self.options.clone())?);
        let place = json!({ "base": search.base(), "folders": search.warehouse_bases() });
        self.storage.base = search.base().to_owned();
        self.storage.has_copy = self.io.call("open", place, Vec::new()).await?.value == true;
        Ok(search)
    }

    async fn search(&mut self) -> Result<Box<Search>> {
        let catalog = match self.server {
            Some(server) => CatalogSource::Live(server),
            None => CatalogSource::Saved(Box::new(self.saved_catalog().await?)),
        };
        let options = orphans::Options { is_for_sweep: true, ..self.options.clone() };
        orphans::orphans(self.io, catalog, &self.settings, options, &mut self.storage, self.inbox).await
    }
}
