//! Makes one report of its shards.

use super::handover::Handover;
use super::needs::Role;
use super::replay::{Replayed, replay};
use super::report::{Report, SHARD_VERSION, ShardNote, Summary, TabularBytes, is_doubted};
use crate::audit::{Caveat, Count, Reason};
use crate::base::order::sort_by;
use crate::{Result, error};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Merged {
    report: Report,
    /// Shards of versions 1 and 2 have none, and their own lists of single files need only be joined.
    #[serde(skip)]
    pub replayed: Option<Replayed>,
    /// If there is one, those shards' orphans are unknown files, for this reason.
    withheld: Option<Withheld>,
}

#[derive(Serialize)]
struct Withheld {
    reason: Reason,
    explanation: &'static str,
}

struct StoredShard {
    report: Report,
    note: ShardNote,
    handover: Option<Handover>,
}

impl StoredShard {
    fn read(json: &str) -> Option<Self> {
        let mut report: Report = serde_json::from_str(json).ok()?;
        let mut note = report.shard.take().filter(|note| (1..=SHARD_VERSION).contains(&note.version))?;
        // Version 1 names neither the warehouse nor the damaged tables.
        if note.version == 1 {
            let damaging = report.missing.iter().filter(|file| file.role != Role::EarlierMetadata);
            report.damaged = damaging.map(|file| file.table.clone()).collect();
            report.warehouse = report.base.clone();
        }
        let handover = match note.version {
            ..3 => None,
            _ => Some(Handover::from_text(&note.handover.take()?, &note.label())?),
        };
        Some(Self { report, note, handover })
    }

    fn is_of_the_same_search(&self, other: &Self) -> bool {
        self.note.run == other.note.run
            && self.handover.is_some() == other.handover.is_some()
            && self.note.count == other.note.count
            && self.report.base == other.report.base
    }
}

/// Every shard of one search, once and in order.
fn read_all(texts: Vec<String>) -> Result<Vec<StoredShard>> {
    let mut shards = Vec::new();
    for (number, text) in (1..).zip(texts) {
        let shard = StoredShard::read(&text).ok_or_else(|| {
            error!(InvalidInput, "report {number} is not what orphans --shard I/N --json prints")
        })?;
        if shards.first().is_some_and(|first| !shard.is_of_the_same_search(first)) {
            return Err(error!(
                InvalidInput,
                "report {number} is of another catalog, listing, base, age, list of skipped tables, release or number of shards"
            ));
        }
        shards.push(shard);
    }
    sort_by(&mut shards, |left, right| left.note.index.cmp(&right.note.index));
    let count = shards.first().map_or(1, |shard| shard.note.count);
    let is_absent =
        |index: &u32| shards.get(*index as usize - 1).is_none_or(|shard| shard.note.index != *index);
    if let Some(index) = (1..=count).find(is_absent) {
        return Err(error!(InvalidInput, "shard {index}/{count} is absent, or one before it is given twice"));
    }
    if shards.len() > count as usize {
        return Err(error!(InvalidInput, "shard {count}/{count} is given twice"));
    }
    Ok(shards)
}

/// Each text is a shard's [`Report`] as JSON.
pub(crate) fn merge(texts: Vec<String>) -> Result<Merged> {
    let mut shards = read_all(texts)?;
    let handovers: Vec<_> = shards.iter_mut().filter_map(|shard| shard.handover.take()).collect();
    if handovers.is_empty() {
        return Ok(add_up(shards));
    }
    let replayed = replay(handovers)?;
    Ok(Merged { report: replayed.search.report(), replayed: Some(replayed), withheld: None })
}

/// A shard of version 1 or 2 read all the tables, and judged a share of the files.
fn add_up(mut shards: Vec<StoredShard>) -> Merged {
    let StoredShard { mut report, mut note, .. } = shards.remove(0);
    for shard in shards {
        report.add(shard.report);
        note.doubted.extend(shard.note.doubted);
    }
    sort_by(&mut report.missing, |left, right| left.location.cmp(&right.location));
    sort_by(&mut report.truncated, |left, right| left.file.location.cmp(&right.file.location));
    report.damaged.sort_unstable();
    report.damaged.dedup();
    report.divide_other();

    // The first shard has all the folders, and any other may have found a doubt about one.
    note.doubted.sort_unstable();
    report.doubt_unclaimed(&|folder| {
        is_doubted(&folder.prefix, &note.doubted).then_some(Reason::NamedLikeANeededFile)
    });
    let withheld = report.incomplete.then(|| report.withhold_orphans());

    report.caveats.retain(|caveat| *caveat != Caveat::OneShard);
    if report.unclaimed.is_empty() {
        report.caveats.retain(|caveat| !note.unclaimed_caveats.contains(caveat));
    }
    report.findings = report.findings();
    Merged { report, replayed: None, withheld }
}

fn add_count(sum: &mut Count, other: Count) {
    sum.add(other.objects, other.bytes);
}

fn add_number(sum: &mut u64, other: u64) {
    *sum = sum.saturating_add(other);
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, mut others: Vec<T>) {
    // Most often the shards say the same, and may say much.
    if *all != others {
        others.retain(|other| !all.contains(other));
        all.append(&mut others);
    }
}

impl Report {
    fn add(&mut self, shard: Self) {
        self.summary.add(&shard.summary);
        add_count(&mut self.totals, shard.totals);
        for (row, other) in self.tabulars.iter_mut().zip(&shard.tabulars) {
            row.add(other);
        }
        // A shard that failed a read has other rows, and then the report is incomplete anyway.
        for (row, other) in self.borrowed.iter_mut().zip(&shard.borrowed) {
            add_number(&mut row.files, other.files);
        }
        self.incomplete |= shard.incomplete;
        if shard.cutoff > self.cutoff {
            self.cutoff = shard.cutoff;
            self.as_of = shard.as_of;
        }
        self.missing.extend(shard.missing);
        self.truncated.extend(shard.truncated);
        self.damaged.extend(shard.damaged);
        add_new(&mut self.unreadable, shard.unreadable);
        add_new(&mut self.caveats, shard.caveats);
        add_new(&mut self.warnings, shard.warnings);
    }

    /// What one shard could not read may need the orphans of another.
    fn withhold_orphans(&mut self) -> Withheld {
        add_count(&mut self.summary.unknown, std::mem::take(&mut self.summary.orphans));
        self.tabulars.iter_mut().for_each(|row| row.orphan_bytes = 0);
        Withheld { reason: Reason::MaybeBorrowed, explanation: Reason::MaybeBorrowed.explanation() }
    }
}

impl Summary {
    fn add(&mut self, other: &Self) {
        add_count(&mut self.needed, other.needed);
        add_count(&mut self.orphans, other.orphans);
        add_count(&mut self.unclaimed, other.unclaimed);
        add_count(&mut self.unknown, other.unknown);
        add_count(&mut self.other, other.other);
        add_count(&mut self.trash, other.trash);
        add_count(&mut self.history, other.history);
        add_number(&mut self.unlisted, other.unlisted);
        add_number(&mut self.unconfirmed, other.unconfirmed);
    }
}

impl TabularBytes {
    fn add(&mut self, other: &Self) {
        add_number(&mut self.current_bytes, other.current_bytes);
        add_number(&mut self.ref_bytes, other.ref_bytes);
        add_number(&mut self.history_bytes, other.history_bytes);
        add_number(&mut self.metadata_bytes, other.metadata_bytes);
        add_number(&mut self.orphan_bytes, other.orphan_bytes);
        add_number(&mut self.other_bytes, other.other_bytes);
        add_number(&mut self.objects, other.objects);
    }
}
