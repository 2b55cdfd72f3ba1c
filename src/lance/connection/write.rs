//! Writing rows and committing them as the next version, whoever else is writing.

use super::feed::Feed;
use super::history::History;
use super::identity::{Identity, Seen};
use super::mode::{Mode, check_same_columns};
use super::upload::Upload;
use super::{Connection, Place, Table};
use crate::base::io::{Io, Retry};
use crate::lance::format::publish::Outcome;
use crate::lance::format::{
    Batch, FileFormat, Manifest, Naming, Schema, Stamp, Version, blank_overwrite, removal,
};
use crate::lance::routing::NewTable;
use crate::{Code, Error, Result, error};

const COMMIT_ATTEMPTS: u64 = 50;
pub(super) const COMMIT_RETRY: Retry = Retry::new(COMMIT_ATTEMPTS - 1, 20).at_most(640);

pub(super) fn outrun(place: &Place) -> Error {
    error!(
        ConcurrentModification,
        "other writers got to {} first {COMMIT_ATTEMPTS} times; try again",
        place.name()
    )
}

/// New-table settings that lakepath can write.
#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    pub format: Option<FileFormat>,
    v1_names: bool,
    stable_row_ids: bool,
}

impl Settings {
    pub(super) fn new(asked: &NewTable) -> Result<Self> {
        let format = asked.data_storage_version.map(FileFormat::parse).transpose();
        Ok(Self {
            format: format.map_err(|error| error.within("new_table_data_storage_version"))?,
            v1_names: asked.enable_v2_manifest_paths == Some(false),
            stable_row_ids: asked.enable_stable_row_ids == Some(true),
        })
    }

    pub(super) fn suited_to(self, batch: &Batch) -> Self {
        Self { format: self.format.or(batch.safer_format()), ..self }
    }
}

pub(super) enum Rows<'a> {
    /// They bring their own schema.
    Decoded(&'a Batch),
    /// They bring this schema, and come as [`Feed::Parts`].
    Typed(&'a Schema),
    /// These and the following must fit the table's, and are decoded once that is known.
    Raw(&'a [u8]),
    Fed(Feed),
    /// Of adds that share the commit. One that does not fit is left out.
    Each(&'a [&'a [u8]]),
}

impl Rows<'_> {
    fn own_schema(&self) -> Option<&Schema> {
        match self {
            Self::Decoded(batch) => Some(batch.schema()),
            Self::Typed(schema) => Some(schema),
            _ => None,
        }
    }
}

pub(super) struct Write<'a> {
    mode: Mode,
    settings: Settings,
    rows: Rows<'a>,
    /// Whether `exist_ok` refuses a table with other columns.
    pub compares_schema: bool,
    /// Whether a first version waits for the catalog to confirm that the folder is still the table's.
    pub confirms_place: bool,
    /// How many rows each add brings, once they are decoded.
    pub counts: Vec<Result<u64>>,
    /// In storage, and named by no version yet.
    uploaded: Option<Upload>,
    /// Whose table it last built on.
    identity: Identity,
}

impl Connection {
    /// Commits the write and shows the table at the resulting version.
    pub(super) async fn write(&self, io: &Io, table: &mut Table, write: &mut Write<'_>) -> Result<()> {
        let history = History::open_to_write(self, io, &mut table.place).await?;
        let outcome = write.commit(io, &history, table.seen.as_ref()).await;
        let is_gone = outcome.as_ref().is_err_and(|error| error.code() == Code::TableNotFound);
        write.discard(io, &history, is_gone).await;
        if is_gone {
            self.forget_dropped(io, &table.place.id).await;
        }
        match write.identity {
            Identity::Same => table.show(io, &outcome?.manifest),
            // An append must not entitle the handle to overwrite or clean up what may be another table.
            _ => table.show_unverified(io, &outcome?.manifest),
        }
        self.note_change(io, &table.place.id);
        Ok(())
    }

    /// A migration may have taken a version that was just withdrawn for a table.
    pub(super) async fn forget_dropped(&self, io: &Io, id: &[String]) {
        if let (Some(directory), [_]) = (self.directory(), id) {
            directory.forget_dropped(io, vec![id.into()]).await.ok();
        }
    }
}

impl<'a> Write<'a> {
    pub(super) fn new(mode: Mode, settings: Settings, rows: Rows<'a>) -> Self {
        Self {
            mode,
            settings,
            rows,
            compares_schema: false,
            confirms_place: false,
            counts: Vec::new(),
            uploaded: None,
            identity: Identity::Same,
        }
    }

    pub(super) fn of_new_table(mode: Mode, settings: Settings, batch: &'a Batch) -> Self {
        Self::new(mode, settings.suited_to(batch), Rows::Decoded(batch))
    }

    pub(super) fn to_existing_table(mode: Mode, rows: Rows<'a>) -> Self {
        Self::new(mode, Settings::default(), rows)
    }

    async fn commit(&mut self, io: &Io, history: &History<'_>, seen: Option<&Seen>) -> Result<Box<Version>> {
        if let (Mode::Replace, Rows::Raw(rows)) = (self.mode, &self.rows) {
            Batch::check_replacement(rows)?;
        }
        let (mut retry, mut had_table) = (COMMIT_RETRY, false);
        loop {
            let base = history.latest().await?;
            if std::mem::replace(&mut had_table, base.is_some()) && base.is_none() {
                return Err(history.place.dropped());
            }
            if let Some(base) = &base {
                self.identity = history.identify(seen, base).await?;
                match self.identity {
                    // An append destroys nothing, and must outlast LanceDB's compactions and cleanups.
                    Identity::Unknown if self.mode == Mode::Append => {}
                    identity => history.require_same(identity)?,
                }
            }
            let Some(format) = self.format(history, base.as_deref())? else {
                return base.ok_or_else(|| history.place.not_found());
            };
            let schema = base.as_ref().map(|base| &base.manifest.schema);
            if !self.is_uploaded(history, schema, format).await? {
                self.discard(io, history, false).await;
                Box::pin(self.upload(history, schema, format)).await?;
            }
            let Some(next) = self.next_version(io, base.as_deref())? else {
                return base.ok_or_else(|| history.place.not_found());
            };
            if base.is_none() && self.confirms_place {
                history.confirm_place().await?;
            }
            if base.is_some()
                && let Some(upload) = self.unguarded()
                && !Box::pin(upload.guard(history, &next)).await?
            {
                self.discard(io, history, false).await;
            } else if history.prepare(base.as_deref(), &next).await? {
                // Unless the commit is known to have failed, a version may name the files, which must then stay.
                let fragments = self.uploaded.as_mut().map(|upload| std::mem::take(&mut upload.fragments));
                let outcome = history.publish(base.as_deref(), &next).await?;
                if outcome == Outcome::Committed {
                    return Ok(next);
                }
                if let Some((upload, fragments)) = self.uploaded.as_mut().zip(fragments) {
                    upload.fragments = fragments;
                }
                match outcome {
                    Outcome::Dropped => return Err(history.place.dropped()),
                    Outcome::Withdrawn => self.discard(io, history, false).await,
                    _ => {}
                }
            }
            if !retry.wait(io).await? {
                return Err(outrun(history.place));
            }
        }
    }

    /// The format to write in, or `None` if the table stays as it is.
    fn format(&self, history: &History, base: Option<&Version>) -> Result<Option<FileFormat>> {
        match (base.map(|base| &base.manifest), self.mode, self.rows.own_schema()) {
            (None, _, None) => Err(history.place.not_found()),
            (None, ..) => Ok(Some(self.settings.format.unwrap_or_default())),
            (Some(_), Mode::Create, _) => Err(history.place.already_exists()),
            (Some(base), Mode::ExistOk, Some(schema)) if self.compares_schema => {
                check_same_columns(history.place, schema, &base.schema).map(|()| None)
            }
            (Some(_), Mode::ExistOk, _) => Ok(None),
            (Some(base), Mode::Append, _) => {
                base.check_appendable().and_then(|()| base.file_format()).map(Some)
            }
            (Some(base), ..) => {
                Ok(Some(self.settings.format.or(base.file_format().ok()).unwrap_or_default()))
            }
        }
    }

    /// False at first, and again if a rival has changed the table's schema or format, or deleted the files.
    async fn is_uploaded(
        &self,
        history: &History<'_>,
        table: Option<&Schema>,
        format: FileFormat,
    ) -> Result<bool> {
        let fits = |upload: &&Upload| {
            upload.format == format && Some(&upload.schema) == self.rows.own_schema().or(table)
        };
        match self.uploaded.as_ref().filter(fits) {
            Some(upload) => upload.is_whole(history).await,
            None => Ok(false),
        }
    }

    async fn upload(
        &mut self,
        history: &History<'_>,
        table: Option<&Schema>,
        format: FileFormat,
    ) -> Result<()> {
        if matches!(self.rows, Rows::Fed(Feed::Stream)) && !self.counts.is_empty() {
            return Err(error!(
                ConcurrentModification,
                "{} was given other columns, or cleaned up, while the stream was read; nothing was added",
                history.place.name()
            ));
        }
        let Some(schema) = self.rows.own_schema().or(table) else { return Ok(()) };
        let upload = self.uploaded.insert(Upload::new(schema, format));
        match self.rows {
            Rows::Each(adds) => {
                return upload.put_each(history, adds).await.map(|counts| self.counts = counts);
            }
            Rows::Decoded(batch) => upload.put_decoded(history, batch).await?,
            _ => {
                let whole = if let Rows::Raw(rows) = self.rows { Some(rows) } else { None };
                if !upload.put_raw(history, whole).await? && self.mode == Mode::Replace {
                    return Err(blank_overwrite());
                }
            }
        }
        self.counts = vec![Ok(upload.fragments.iter().map(|fragment| fragment.rows).sum())];
        Ok(())
    }

    /// The files, if some have waited for others or for a stream, and no cleanup knows of them yet.
    fn unguarded(&mut self) -> Option<&mut Upload> {
        let is_stream = matches!(self.rows, Rows::Fed(Feed::Stream));
        let has_waited = |upload: &Upload| upload.fragments.len() > usize::from(!is_stream);
        self.uploaded.as_mut().filter(|upload| upload.guard.is_none() && has_waited(upload))
    }

    /// `None` if there is nothing to append.
    fn next_version(&self, io: &Io, base: Option<&Version>) -> Result<Option<Box<Version>>> {
        let Some(Upload { schema, format, fragments, .. }) = &self.uploaded else { return Ok(None) };
        let stamp = Stamp::new(io);
        let manifest = match (base, self.mode) {
            (None, _) => Manifest::create(schema, *format, self.settings.stable_row_ids, fragments, stamp),
            (Some(_), Mode::Append) if fragments.is_empty() => return Ok(None),
            (Some(base), Mode::Append) => base.manifest.append(fragments, stamp),
            (Some(base), _) => base.manifest.overwrite(schema, *format, fragments, stamp),
        };
        let first_naming = if self.settings.v1_names { Naming::V1 } else { Naming::V2 };
        Ok(Some(Box::new(Version::unwritten(manifest?, base.map_or(first_naming, |base| base.file.naming)))))
    }

    /// Deletes the files that no version names. If that fails they only take up space.
    async fn discard(&mut self, io: &Io, history: &History<'_>, is_dropped: bool) {
        let Some(upload) = self.uploaded.take() else { return };
        let mut keys = upload.keys();
        keys.extend(upload.guard);
        match is_dropped {
            true => removal::tidy(io, &history.store, keys).await.ok(),
            false => history.store.delete(io, &keys).await.ok(),
        };
    }
}
