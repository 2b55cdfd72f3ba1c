//! Writing rows and committing them as the next version, whoever else is writing.

use super::history::{History, Version};
use crate::io::Io;
use crate::lance_format::{Batch, FileFormat, Manifest, Naming, NewFragment, Schema, Stamp};
use crate::routing::{Address, NewTable};
use crate::{Result, error};

const COMMIT_ATTEMPTS: u64 = 50;

/// What a write does about the version it finds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Create,
    ExistOk,
    /// Replaces rows and schema.
    Overwrite,
    Append,
    /// Replaces the rows and keeps the schema.
    Replace,
}

/// New-table settings that lakepath can write.
#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    format: Option<FileFormat>,
    v1_names: bool,
    stable_row_ids: bool,
}

impl Settings {
    pub fn new(asked: &NewTable) -> Result<Self> {
        let format = asked.data_storage_version.map(FileFormat::parse).transpose();
        Ok(Self {
            format: format.map_err(|error| error.within("new_table_data_storage_version"))?,
            v1_names: asked.enable_v2_manifest_paths == Some(false),
            stable_row_ids: asked.enable_stable_row_ids == Some(true),
        })
    }
}

pub(super) struct Write<'a> {
    mode: Mode,
    settings: Settings,
    /// Undecoded rows that must fit the table's schema, for the modes that keep it.
    input: Option<&'a [u8]>,
    batch: Option<Batch>,
    /// The data file in storage that no version names yet.
    uploaded: Option<(NewFragment, FileFormat)>,
}

impl<'a> Write<'a> {
    pub fn of_new_table(mode: Mode, settings: Settings, batch: Batch) -> Self {
        Self { mode, settings, input: None, batch: Some(batch), uploaded: None }
    }

    pub fn to_existing_table(mode: Mode, input: &'a [u8]) -> Self {
        Self { mode, settings: Settings::default(), input: Some(input), batch: None, uploaded: None }
    }

    /// The version that the table is at afterwards.
    pub async fn commit(mut self, io: &Io, history: &History<'_>) -> Result<Manifest> {
        if history.address.has_commit_engine() {
            return Err(error!(NotSupported, "cannot write: {}", Address::NEEDS_COMMIT_ENGINE));
        }
        let mut attempt = 0;
        let outcome = loop {
            match self.prepare(io, history).await {
                Ok(Prepared::Next(next)) if history.publish(&next).await? => return Ok(next.manifest),
                Ok(Prepared::Next(_)) if attempt < COMMIT_ATTEMPTS => attempt += 1,
                Ok(Prepared::Next(_)) => {
                    let name = history.place.name();
                    break Err(error!(
                        ConcurrentModification,
                        "other writers won {attempt} times over for {name}"
                    ));
                }
                Ok(Prepared::Unchanged(current)) => break Ok(current),
                Err(error) => break Err(error),
            }
            io.sleep((io.random() % (10 << attempt.min(6))) as u32).await?;
        };
        self.discard(history).await;
        outcome
    }

    async fn prepare(&mut self, io: &Io, history: &History<'_>) -> Result<Prepared> {
        let base =
            if self.input.is_some() { Some(history.require(None).await?) } else { history.latest().await? };
        let Some(Version { manifest: base, naming }) = base else {
            let Settings { format, v1_names, stable_row_ids } = self.settings;
            let format = format.unwrap_or_default();
            let (schema, fragment) = self.upload(io, history, None, format).await?;
            let manifest = Manifest::create(schema, format, stable_row_ids, fragment, Stamp::new(io))?;
            return Ok(Prepared::Next(Version {
                manifest,
                naming: if v1_names { Naming::V1 } else { Naming::V2 },
            }));
        };
        let manifest = match self.mode {
            Mode::Create => return Err(already_exists(history)),
            Mode::ExistOk => return Ok(Prepared::Unchanged(base)),
            Mode::Overwrite | Mode::Replace => {
                let format = self.settings.format.or(base.file_format().ok()).unwrap_or_default();
                let (schema, fragment) = self.upload(io, history, Some(&base.schema), format).await?;
                base.overwrite(schema, format, fragment, Stamp::new(io))?
            }
            Mode::Append => {
                base.check_appendable()?;
                match self.upload(io, history, Some(&base.schema), base.file_format()?).await? {
                    (_, Some(fragment)) => base.append(fragment, Stamp::new(io))?,
                    (_, None) => return Ok(Prepared::Unchanged(base)),
                }
            }
        };
        Ok(Prepared::Next(Version { manifest, naming }))
    }

    /// Stores the rows once, and again only if a rival changed the table's schema or format meanwhile.
    async fn upload(
        &mut self,
        io: &Io,
        history: &History<'_>,
        table_schema: Option<&Schema>,
        format: FileFormat,
    ) -> Result<(&Schema, Option<&NewFragment>)> {
        let kept =
            self.batch.take().filter(|batch| self.input.is_none() || Some(batch.schema()) == table_schema);
        if kept.is_none() || self.uploaded.as_ref().is_some_and(|(_, written)| *written != format) {
            self.discard(history).await;
        }
        let batch = kept.map_or_else(|| Batch::decode(self.input.unwrap_or_default(), table_schema), Ok)?;
        let batch = self.batch.insert(batch);
        if self.uploaded.is_none()
            && let Some((fragment, bytes)) = batch.to_data_file(format, io.uuid())
        {
            let key = self.uploaded.insert((fragment, format)).0.key();
            history.store.put(io, &key, bytes, false).await?;
        }
        Ok((batch.schema(), self.uploaded.as_ref().map(|(fragment, _)| fragment)))
    }

    async fn discard(&mut self, history: &History<'_>) {
        if let Some((fragment, _)) = self.uploaded.take() {
            history.discard(fragment.key()).await;
        }
    }
}

enum Prepared {
    Next(Version),
    Unchanged(Manifest),
}

pub(super) fn already_exists(history: &History) -> crate::Error {
    error!(TableAlreadyExists, "{} already exists", history.place.name())
}
