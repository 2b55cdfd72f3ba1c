//! Writing rows and committing them as the next version, whoever else is writing.

use super::history::History;
use super::identity::{Identity, Seen};
use super::mode::{Mode, check_same_columns};
use super::{Connection, Place, Table};
use crate::base::io::{Io, Retry};
use crate::lance::format::publish::Outcome;
use crate::lance::format::{
    Batch, FileFormat, Manifest, Naming, NewFragment, Schema, Stamp, Version, removal,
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

enum Rows<'a> {
    /// They bring their own schema.
    Decoded(&'a Batch),
    /// They must fit the table's, and are decoded once that is known.
    Raw(&'a [u8]),
}

/// The rows as a data file, which suits any version that has this schema and format.
struct DataFile {
    schema: Schema,
    format: FileFormat,
    /// `None` if there are no rows.
    fragment: Option<NewFragment>,
}

pub(super) struct Write<'a> {
    mode: Mode,
    settings: Settings,
    rows: Rows<'a>,
    /// Whether `exist_ok` refuses a table with other columns.
    pub compares_schema: bool,
    /// Whether a first version waits for the catalog to confirm that the folder is still the table's.
    pub confirms_place: bool,
    /// How many rows it brings, once they are decoded.
    pub count: u64,
    /// In storage, and named by no version yet.
    uploaded: Option<DataFile>,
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
    fn new(mode: Mode, settings: Settings, rows: Rows<'a>) -> Self {
        Self {
            mode,
            settings,
            rows,
            compares_schema: false,
            confirms_place: false,
            count: 0,
            uploaded: None,
            identity: Identity::Same,
        }
    }

    pub(super) fn of_new_table(mode: Mode, settings: Settings, batch: &'a Batch) -> Self {
        Self::new(mode, settings.suited_to(batch), Rows::Decoded(batch))
    }

    pub(super) fn to_existing_table(mode: Mode, rows: &'a [u8]) -> Self {
        Self::new(mode, Settings::default(), Rows::Raw(rows))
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
            if !self.is_uploaded(io, history, schema, format).await? {
                self.discard(io, history, false).await;
                if let Some((key, bytes)) = self.encode(io, schema, format)? {
                    history.store.put_with_retries(io, &key, &bytes).await?;
                }
            }
            let Some(next) = self.next_version(io, base.as_deref())? else {
                return base.ok_or_else(|| history.place.not_found());
            };
            if base.is_none() && self.confirms_place {
                history.confirm_place().await?;
            }
            if history.prepare(base.as_deref(), &next).await? {
                // Unless the commit is known to have failed, a version may name the file, which must then stay.
                let uploaded = self.uploaded.take();
                let outcome = history.publish(base.as_deref(), &next).await?;
                if outcome == Outcome::Committed {
                    return Ok(next);
                }
                self.uploaded = uploaded;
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
        match (base.map(|base| &base.manifest), self.mode, &self.rows) {
            (None, _, Rows::Raw(_)) => Err(history.place.not_found()),
            (None, ..) => Ok(Some(self.settings.format.unwrap_or_default())),
            (Some(_), Mode::Create, _) => Err(history.place.already_exists()),
            (Some(base), Mode::ExistOk, Rows::Decoded(batch)) if self.compares_schema => {
                check_same_columns(history.place, batch.schema(), &base.schema).map(|()| None)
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

    /// False at first, and again if a rival has changed the table's schema or format, or dropped it with the file.
    async fn is_uploaded(
        &self,
        io: &Io,
        history: &History<'_>,
        table_schema: Option<&Schema>,
        format: FileFormat,
    ) -> Result<bool> {
        let fits = |file: &&DataFile| {
            file.format == format
                && (matches!(self.rows, Rows::Decoded(_)) || Some(&file.schema) == table_schema)
        };
        match self.uploaded.as_ref().filter(fits) {
            Some(DataFile { fragment: Some(fragment), .. }) => {
                Ok(history.store.head(io, &fragment.key()).await?.is_some())
            }
            file => Ok(file.is_some()),
        }
    }

    /// The key and bytes of the data file to store, if there are rows.
    fn encode(
        &mut self,
        io: &Io,
        table_schema: Option<&Schema>,
        format: FileFormat,
    ) -> Result<Option<(String, Vec<u8>)>> {
        let (batch, schema) = match (&self.rows, table_schema) {
            (&Rows::Decoded(batch), _) => batch.check_format(format).map(|()| (batch, batch.schema()))?,
            (Rows::Raw(rows), Some(schema)) => (&Batch::decode_for_table(rows, schema, format)?, schema),
            (Rows::Raw(_), None) => return Ok(None),
        };
        self.count = batch.rows();
        let (fragment, bytes) = batch.to_data_file(format, io.uuid()).unzip();
        let file = self.uploaded.insert(DataFile { schema: schema.clone(), format, fragment });
        Ok(file.fragment.as_ref().map(NewFragment::key).zip(bytes))
    }

    /// `None` if there is nothing to append.
    fn next_version(&self, io: &Io, base: Option<&Version>) -> Result<Option<Box<Version>>> {
        let Some(DataFile { schema, format, fragment }) = &self.uploaded else { return Ok(None) };
        let (fragment, stamp) = (fragment.as_ref(), Stamp::new(io));
        let manifest = match (base, self.mode, fragment) {
            (None, ..) => Manifest::create(schema, *format, self.settings.stable_row_ids, fragment, stamp),
            (Some(_), Mode::Append, None) => return Ok(None),
            (Some(base), Mode::Append, Some(fragment)) => base.manifest.append(fragment, stamp),
            (Some(base), ..) => base.manifest.overwrite(schema, *format, fragment, stamp),
        };
        let first_naming = if self.settings.v1_names { Naming::V1 } else { Naming::V2 };
        Ok(Some(Box::new(Version::unwritten(manifest?, base.map_or(first_naming, |base| base.file.naming)))))
    }

    /// Deletes the file that no version names. If that fails it only takes up space.
    async fn discard(&mut self, io: &Io, history: &History<'_>, is_dropped: bool) {
        let Some(file) = self.uploaded.take() else { return };
        let key = file.fragment.map(|fragment| fragment.key());
        match is_dropped {
            true => removal::tidy(io, &history.store, key).await.ok(),
            false => history.store.delete(io, key.as_slice()).await.ok(),
        };
    }
}
