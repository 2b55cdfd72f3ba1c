//! The commit protocol.

use super::plan::{Change, Effect, Plan, Step};
use crate::io::{Io, Task, join_all};
use crate::lance_format::Stamp;
use crate::namespace::Action;
use crate::namespace::dir::DirectoryNamespace;

use crate::namespace::dir::storage::{
    DEREGISTERED, Published, RESERVED, ask_each, mark, publish, put_patiently, remove_folder, reserve,
};
use crate::{Result, error};
use serde_json::Value;
use std::rc::Rc;

const SHORTEST_ROUND_MS: i64 = 10;
const LONGEST_ROUND_MS: i64 = 1000;

impl DirectoryNamespace {
    /// One result for each change. With `atomic`, the first refusal fails them all.
    pub(super) fn commit<'a>(
        &'a self,
        io: &'a Io,
        changes: &'a [Change],
        atomic: bool,
    ) -> Task<'a, Result<Vec<Result<Value>>>> {
        Box::pin(async move {
            self.check_may_write()?;
            let mut held = Vec::new();
            let outcome = self.commit_with_retries(io, changes, atomic, &mut held).await;
            // A reservation that cannot be withdrawn is litter that `doctor` reports, and no worse.
            let unused: Vec<_> = held
                .iter()
                .flat_map(|folder| [format!("{folder}/{RESERVED}"), format!("{folder}/")])
                .collect();
            self.store.delete(io, &unused).await.ok();
            let (mut results, effects) = outcome?;
            for effect in effects {
                if let Err(error) = self.finish(io, &effect).await {
                    results[effect.change] = Err(error.within(&format!(
                        "the catalog was changed, but not yet the folder {}",
                        effect.folder
                    )));
                }
            }
            Ok(results)
        })
    }

    /// Leaves in `held` the reservations that no row can need.
    async fn commit_with_retries(
        &self,
        io: &Io,
        changes: &[Change<'_>],
        atomic: bool,
        held: &mut Vec<String>,
    ) -> Result<(Vec<Result<Value>>, Vec<Effect>)> {
        let retries = self.settings.commit_retries;
        for attempt in 0..=retries {
            let turn = self.writing.take(io).await?;
            let started = io.now();
            let mut plan = Plan::new(self, io, self.latest_catalog(io).await?, held);
            plan.apply_all(changes, atomic).await?;
            if !self.settings.manifest || !plan.draft.is_changed() || plan.write().await? {
                plan.keep_reservations();
                return Ok((plan.results, plan.effects));
            }
            drop(turn);
            // A random share of some rounds' length spreads the writers out, however slow the store is.
            let round = (io.now() - started).clamp(SHORTEST_ROUND_MS, LONGEST_ROUND_MS) as u32;
            io.sleep(io.random() as u32 % (round * (attempt.min(7) + 1))).await?;
        }
        Err(error!(
            ConcurrentModification,
            "other writers kept changing the catalog through {retries} retries; nothing was changed"
        ))
    }

    async fn finish(&self, io: &Io, Effect { step, folder, .. }: &Effect) -> Result<()> {
        match step {
            // The row is what declares the table; the marker only follows LanceDB's custom.
            Step::Reserve => mark(io, &self.store, folder, RESERVED).await.map(drop).or(Ok(())),
            Step::Hide => mark(io, &self.store, folder, DEREGISTERED).await.map(drop),
            Step::Reveal => self.store.delete(io, &[format!("{folder}/{DEREGISTERED}")]).await,
            Step::Prune => self.store.delete(io, &[format!("{folder}/")]).await.or(Ok(())),
            Step::Remove => remove_folder(io, &self.store, folder).await,
        }
    }
}

impl Plan<'_> {
    async fn apply_all(&mut self, changes: &[Change<'_>], atomic: bool) -> Result<()> {
        if !changes.iter().any(|change| change.action == Action::SetLayout) {
            self.choose_layout()?;
        }
        for change in changes {
            match self.apply(change).await {
                Err(error) if atomic => {
                    return Err(error.within(&format!("operation {}", self.results.len() + 1)));
                }
                result => self.results.push(result),
            }
        }
        // What a first write brings along never makes a write out of a refusal.
        if self.draft.is_changed() || self.namespace.settings.migration && !self.effects.is_empty() {
            self.migrate_once().await?;
            if let Some(layout) = &self.layout {
                layout.store(&mut self.draft.metadata);
            }
        }
        Ok(())
    }

    fn keep_reservations(&mut self) {
        self.reserved.sort_unstable();
        self.held.retain(|folder| self.reserved.binary_search(folder).is_err());
    }

    /// Writes the draft as the next version. False if another writer took that number.
    async fn write(&mut self) -> Result<bool> {
        let (io, namespace) = (self.io, self.namespace);
        let mut next =
            self.draft.encode(Stamp::new(io)).map_err(|error| error.within(&namespace.table.full_key("")))?;
        let data = std::mem::take(&mut next.data);
        let published = match self.stage(next.data_key.as_ref().map(|key| (key, data))).await {
            Ok(()) => publish(io, &namespace.table, &next.key, &next.bytes).await,
            Err(error) => Ok(Published::Refused(error)),
        };
        let refusal = match published.inspect_err(|_| self.keep_reservations())? {
            Published::Ours => {
                namespace.remember(&Rc::new(next.into_catalog(io.now())), Some(&self.draft.base), io.now());
                return Ok(true);
            }
            Published::Theirs => None,
            Published::Refused(error) => Some(error),
        };
        namespace.table.delete(io, next.data_key.as_slice()).await.ok();
        refusal.map_or(Ok(false), Err)
    }

    /// Puts the data file and the new reservations, side by side.
    async fn stage(&mut self, data: Option<(&String, Vec<u8>)>) -> Result<()> {
        self.held.sort_unstable();
        let new: Vec<_> =
            self.reserved.iter().filter(|folder| self.held.binary_search(folder).is_err()).cloned().collect();
        self.held.extend_from_slice(&new);
        let (io, namespace) = (self.io, self.namespace);
        let reserve_new = |index: usize| reserve(io, &namespace.store, &new[index]);
        let mut puts: Vec<Task<Result<bool>>> =
            vec![Box::pin(async { ask_each(new.len(), &reserve_new).await.map(|_| true) })];
        puts.extend(data.map(|(key, bytes)| put_patiently(io, namespace.table.clone(), key, bytes, false)));
        join_all(puts).await.into_iter().try_for_each(|put| put.map(drop))
    }
}
