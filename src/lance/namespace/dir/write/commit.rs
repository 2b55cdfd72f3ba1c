//! The commit protocol.

use super::draft::EncodedVersion;
use super::plan::{AfterCommit, Change, Intent, Plan};
use crate::base::io::{Io, Retry, Task, each, join_all};
use crate::lance::format::publish::{self, Created, Standing};
use crate::lance::format::{Stamp, Version, VersionFile};
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::dir::catalog::Catalog;
use crate::lance::namespace::dir::clones::Survey;
use crate::lance::namespace::dir::placement::Placement;
use crate::lance::namespace::dir::storage::mark;
use crate::lance::namespace::reply::{Reply, StoredLayout};
use crate::lance::namespace::request::{Request, SetLayout, required};
use crate::lance::side_files::{marker::RESERVED, root_note};
use crate::{Result, error};
use serde_json::Value;
use std::collections::BTreeSet;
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
    ) -> Task<'a, Result<Vec<Result<Reply>>>> {
        Box::pin(async move {
            self.check_may_write()?;
            let mut held = BTreeSet::new();
            let mut survey = None;
            let outcome = self.commit_with_retries(io, changes, atomic, &mut held, &mut survey).await;
            // A reservation that cannot be withdrawn is litter that `doctor` reports, and no worse.
            let unused =
                held.iter().flat_map(|folder| [format!("{folder}/{RESERVED}"), format!("{folder}/")]);
            self.store.delete(io, &unused.collect::<Vec<_>>()).await.ok();
            let (mut results, after_commit) = outcome?;
            for (change, error) in self.finish(io, after_commit, survey).await {
                results[change] = Err(error);
            }
            Ok(results)
        })
    }

    /// Leaves in `held` the reservations that no row can need.
    async fn commit_with_retries(
        &self,
        io: &Io,
        changes: &[Change],
        atomic: bool,
        held: &mut BTreeSet<String>,
        survey: &mut Option<Survey>,
    ) -> Result<(Vec<Result<Reply>>, AfterCommit)> {
        let retries = self.settings.commit_retries;
        let mut retry = None;
        loop {
            let lock = self.writing.take(io).await?;
            let started = io.now();
            let mut plan =
                Plan::new(self, io, self.latest_catalog(io).await?, changes.len() > 1, held, survey);
            plan.keep_reservations_of_rows();
            plan.apply_all(changes, atomic).await?;
            if !self.settings.manifest || !plan.draft.is_changed() || plan.write().await? {
                plan.keep_reservations();
                return Ok((plan.results, plan.after_commit));
            }
            drop(lock);
            // Pauses of some rounds' length spread the writers out, however slow the store is.
            let round = (io.now() - started).clamp(SHORTEST_ROUND_MS, LONGEST_ROUND_MS) as u64;
            if !retry.get_or_insert(Retry::new(retries.into(), round).at_most(8 * round)).wait(io).await? {
                return Err(error!(
                    ConcurrentModification,
                    "other writers kept changing the catalog through {retries} retries; nothing was changed"
                ));
            }
        }
    }
}

impl Plan<'_> {
    async fn apply_all(&mut self, changes: &[Change], atomic: bool) -> Result<()> {
        if !changes.iter().any(|change| matches!(change.intent, Intent::Request(Request::SetLayout(_)))) {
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
        let has_aftermath = !self.after_commit.steps.is_empty() || !self.after_commit.removals.is_empty();
        if self.draft.is_changed() || self.namespace.settings.migration && has_aftermath {
            self.migrate_once().await?;
            if let Some(layout) = &self.layout {
                layout.store(&mut self.draft.metadata);
            }
        }
        Ok(())
    }

    fn apply<'b>(&'b mut self, Change { intent, uuid }: &'b Change) -> Task<'b, Result<Reply>> {
        Box::pin(async move {
            let request = match intent {
                Intent::Request(request) => request,
                Intent::DropFolder { id, force } => return self.drop_folder(id, *force, *uuid).await,
                Intent::DropTables { namespace, names, by_folder } => {
                    return self.drop_tables(namespace, names, *by_folder).await;
                }
                Intent::Forget { id, even_if_empty } => return self.forget(id, *even_if_empty).await,
                Intent::Refused(error) => return Err(error.clone()),
            };
            match request {
                Request::CreateNamespace(request) => self.create_namespace(request, *uuid).await,
                Request::DropNamespace(request) => self.drop_namespace(request).await,
                Request::MoveNamespace(request) => self.move_namespace(request).await,
                Request::DeclareTable(request) => self.declare_table(request, *uuid).await,
                Request::RegisterTable(request) => self.register_table(request).await,
                Request::DeregisterTable(request) => self.deregister_table(&request.id).await,
                Request::RenameTable(request) => self.rename_table(request).await,
                Request::DropTable(request) => self.drop_table(request, *uuid).await,
                Request::Migrate(_) => self.migrate().await,
                Request::SetLayout(request) => self.set_layout(request),
                _ => Err(error!(Internal, "the action does not change the catalog")),
            }
        })
    }

    /// Settles the layout in force: the stored one, else the one this instance was given.
    fn choose_layout(&mut self) -> Result<()> {
        let stored = Placement::stored(&self.draft.metadata)?;
        let given = &self.namespace.settings.layout;
        if let (Some(stored), Some(given)) = (&stored, given)
            && stored != given
        {
            let stored = stored.to_json();
            return Err(error!(
                InvalidInput,
                "the catalog stores another layout, {stored}: leave the layout option out, or change the stored one with setLayout"
            ));
        }
        self.layout = stored.or_else(|| given.clone());
        Ok(())
    }

    fn set_layout(&mut self, request: &SetLayout) -> Result<Reply> {
        self.namespace.require_manifest("a layout")?;
        let layout = match required("layout", &request.layout)? {
            Value::String(text) => Placement::parse(text)?,
            value => Placement::from_json(value)?,
        };
        layout.store(&mut self.draft.metadata);
        Ok(StoredLayout { layout: layout.to_json() }.into())
    }

    fn keep_reservations(&mut self) {
        self.held.retain(|folder| !self.reserved.contains(folder));
    }

    /// A rival that could not tell whose reservation it found may have committed a row on ours.
    fn keep_reservations_of_rows(&mut self) {
        let held = std::mem::take(self.held);
        *self.held = held.into_iter().filter(|folder| self.holder_of(folder).is_none()).collect();
    }

    /// Writes the draft as the next version. False if another writer took that number.
    async fn write(&mut self) -> Result<bool> {
        let io = self.io;
        let namespace = self.namespace;
        let stamp = Stamp::new(self.io);
        let EncodedVersion { data, mut version, columns } =
            self.draft.encode(stamp).map_err(|error| error.within(&namespace.table.full_key("")))?;
        let dropped = self.after_commit.removals.iter().map(|(_, removal)| removal);
        let notes = dropped.filter(|removal| !removal.is_listed && !removal.is_resumed);
        let notes =
            notes.map(|removal| (removal.note.clone(), removal.note_for(version.file.version, stamp.uuid)));
        let notes: Vec<_> = notes.collect();

        let created = match self.stage(&data, &notes).await {
            Ok(()) => publish::create(io, &namespace.table, version.key(), &version.manifest.encode()).await,
            Err(error) => Ok(Created::Refused(error)),
        };
        let refusal = match created.inspect_err(|_| self.keep_reservations())? {
            Created::Ours => {
                let confirmed = Retry::STORAGE.run(io, async || self.confirm(&version).await).await;
                let confirmed = confirmed
                    .map_err(|cause| publish::unknown_outcome(&namespace.table, version.key(), cause));
                if let Some(file) = confirmed.inspect_err(|_| self.keep_reservations())? {
                    version.file = file;
                    namespace.remember(
                        &Rc::new(Catalog::written(version, columns)),
                        Some(&self.draft.base),
                        io.now(),
                    );
                    return Ok(true);
                }
                None
            }
            Created::Theirs => None,
            Created::Refused(error) => Some(error),
        };
        namespace.table.delete(io, data.map(|(key, _)| key).as_slice()).await.ok();
        if !notes.is_empty() {
            let keys: Vec<_> =
                notes.into_iter().map(|(key, _)| key).chain([root_note::FOLDER.into()]).collect();
            namespace.store.delete(io, &keys).await.ok();
        }
        refusal.map_or(Ok(false), Err)
    }

    /// Puts the data file, the new reservations and the notes of drops, side by side.
    async fn stage(&mut self, data: &Option<(String, Vec<u8>)>, notes: &[(String, Vec<u8>)]) -> Result<()> {
        let new: Vec<_> = self.reserved.difference(self.held).cloned().collect();
        self.held.extend(new.iter().cloned());
        let (io, DirectoryNamespace { store, table, root, .. }) = (self.io, self.namespace);
        let reserve = async |folder: &String| mark(io, store, folder, RESERVED).await;
        let note = async |(key, bytes): &(String, Vec<u8>)| store.put_with_retries(io, key, bytes).await;
        let mut puts: Vec<Task<Result<()>>> = vec![
            Box::pin(async { each(&new, reserve).await.map(drop) }),
            Box::pin(async { each(notes, note).await.map(drop) }),
        ];
        if let Some((key, bytes)) = data {
            puts.push(Box::pin(table.put_with_retries(io, key, bytes)));
        }
        if root.has_version_hints() && self.draft.base.version.is_some() {
            puts.push(Box::pin(publish::remove_hint(io, table)));
        }
        join_all(puts).await.into_iter().collect()
    }

    /// The file of the version that was just created, unless its number had been used and pruned before.
    async fn confirm(&self, ours: &Version) -> Result<Option<VersionFile>> {
        let io = self.io;
        let table = &self.namespace.table;
        let next = match publish::standing(io, table, self.draft.base.version.as_ref(), ours).await? {
            Standing::Latest(file) => return Ok(Some(file)),
            Standing::Followed { has_base: true, .. } => return Ok(Some(ours.file.clone())),
            Standing::Followed { next, .. } => Catalog::read(io, table, next).await?,
            Standing::Dropped => return Ok(None),
        };
        let next = next.ok_or_else(|| error!(Storage, "the versions after it keep disappearing"))?;
        if self.draft.is_part_of(&next) {
            return Ok(Some(ours.file.clone()));
        }
        publish::withdraw(io, table, ours).await.map(|()| None)
    }
}
