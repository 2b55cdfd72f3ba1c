//! Asks again about needed files that the listing lacks or shows too short. They may have been committed after it, or expired since.

use super::files::File;
use super::memo::Question;
use super::needs::{Needs, Unlisted};
use super::paths::hash;
use super::search::Search;
use super::tracer::Tracer;
use crate::Result;
use crate::audit::Storage;
use crate::base::io::{Io, PARALLEL};
use crate::base::order::sort_by;
use crate::iceberg::snapshot::Tabular;
use crate::iceberg::walk::{Extent, Target, walk};

impl Search {
    /// With the `server` of a live catalog, a file is missing only if its table still names it afterwards.
    pub(crate) async fn confirm(
        &mut self,
        io: &Io,
        storage: &Storage,
        server: Option<&Target>,
    ) -> Result<()> {
        self.places.settle(&self.audit.counter.index, &self.needs.tables);
        self.ask_for_unlisted(io, storage).await;
        if let Some(server) = server {
            self.confirm_unclaimed(io, server).await?;
        }

        let mut damaged: Vec<_> = self.findings.missing.iter().map(|file| file.table).collect();
        sort_by(&mut damaged, Ord::cmp);
        damaged.dedup();
        let snapshot = &self.audit.counter.index.catalog.snapshot;
        let before: Vec<Tabular> = damaged.iter().map(|&table| snapshot.tabulars[table].clone()).collect();
        let starts: Vec<_> = match server {
            _ if snapshot.lance.is_some() => {
                damaged.into_iter().zip(before.into_iter().map(|table| table.location)).collect()
            }
            Some(server) if !damaged.is_empty() => {
                let after = walk(io, server, Extent::Again(before)).await?.tabulars;
                let starts = damaged.into_iter().zip(after.into_iter().map(|table| table.metadata_location));
                starts
                    .filter(|(table, start)| *start != snapshot.tabulars[*table].metadata_location)
                    .collect()
            }
            _ => Vec::new(),
        };
        self.needs.is_incomplete = self.is_incomplete();
        self.trace_again(io, storage, &starts).await
    }

    async fn ask_for_unlisted(&mut self, io: &Io, storage: &Storage) {
        let mut unlisted = std::mem::take(&mut self.needs.unlisted).into_iter().peekable();
        while unlisted.peek().is_some() {
            let batch: Vec<_> = unlisted.by_ref().take(PARALLEL).collect();
            let asked = batch.iter().filter(|_| !self.memo.is_replaying()).map(|file| &file.path[..]);
            let mut heads = storage.heads(io, &asked.collect::<Vec<_>>()).await.into_iter();
            for file in batch {
                let key = hash(file.path.as_bytes());
                let size = match heads.next() {
                    Some(head) => {
                        self.memo.keep(Question::Size, &file.path, head.map(|head| Some(head?.size)))
                    }
                    None => self.memo.recall(Question::Size, &file.path),
                };
                match size {
                    Ok(Some(size)) => {
                        if self.needs.files.entry(key).mark(File::COUNTED) {
                            self.findings.unlisted += 1;
                            self.count_needed(key, size);
                        }
                        if size < file.least_bytes {
                            self.findings.missing.push(Unlisted { bytes: Some(size), ..file });
                        }
                    }
                    Ok(None) => self.findings.missing.push(file),
                    Err(_) => self.needs.unconfirmed += 1,
                }
            }
        }
    }

    /// `starts` has each table that has changed, in order, and what to read it from if that is known.
    async fn trace_again(
        &mut self,
        io: &Io,
        storage: &Storage,
        starts: &[(usize, Option<String>)],
    ) -> Result<()> {
        let index = &self.audit.counter.index;
        let mut now = Needs::default();
        let known: Vec<_> =
            starts.iter().filter_map(|(table, start)| Some((*table, start.as_deref()?))).collect();
        let mut tracer = Tracer::new(io, storage, index, &mut now);
        match index.catalog.snapshot.lance {
            _ if self.memo.is_replaying() => {}
            Some(_) => tracer.lance(&known).await?,
            None => tracer.iceberg(&known).await?,
        }
        self.findings.missing.retain(|file| {
            let Ok(at) = starts.binary_search_by_key(&file.table, |start| start.0) else { return true };
            let is_named =
                now.files.holders(hash(file.path.as_bytes())).any(|holder| holder.table == file.table);
            let is_read = starts[at].1.is_some() && now.tables[file.table].unreadable.is_none();
            let subject = format!("{} {}", file.table, file.path);
            let answer = match self.memo.is_replaying() {
                true => self.memo.recall(Question::StillNamed, &subject),
                false => self.memo.keep(Question::StillNamed, &subject, Ok((is_named, is_read))),
            };
            let (is_named, is_read) = answer.unwrap_or_default();
            self.needs.unconfirmed += u64::from(!is_named && !is_read);
            is_named
        });
        Ok(())
    }
}
