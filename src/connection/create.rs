//! Creating a table: declare, write, commit.

use super::history::History;
use super::place::Place;
use super::write::{Mode, Settings, Write, already_exists};
use super::{Connection, Table, split, unless};
use crate::io::Io;
use crate::lance_format::{Batch, Schema};
use crate::namespace::Action;
use crate::routing::{Fields, NewTable, names};
use crate::{Code, Result, error};
use serde_json::{Value, json};

const OPTIONS: &str = "mode existOk storageOptions dataStorageVersion enableV2ManifestPaths";

/// A request that has passed every check that needs no IO.
struct Creation {
    place: Place,
    mode: Mode,
    new_table: NewTable,
}

impl Mode {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::ExistOk => "exist_ok",
            Self::Overwrite | Self::Replace => "overwrite",
            Self::Append => "append",
        }
    }
}

impl Connection {
    /// `rows` is JSON Lines or Arrow IPC, from which the schema is inferred.
    pub async fn create_table(
        &self,
        io: &Io,
        id: Vec<String>,
        rows: &[u8],
        options: &Value,
    ) -> Result<Table> {
        self.create_table_from(io, id, Batch::decode(rows, None)?, options).await
    }

    pub async fn create_table_from(
        &self,
        io: &Io,
        id: Vec<String>,
        batch: Batch,
        options: &Value,
    ) -> Result<Table> {
        let Creation { place, mode, new_table } = self.check_creation(id, options)?;
        if let Some(remote) = self.remote() {
            if new_table != NewTable::default() {
                return Err(error!(NotSupported, "a remote database chooses its tables' settings itself"));
            }
            return remote.create(io, place, mode, &batch).await;
        }
        let settings = Settings::new(&new_table)?;
        let schema = batch.schema().clone();
        let history = self.declare(io, &place, mode).await?;
        let manifest = Write::of_new_table(mode, settings, batch).commit(io, &history).await?;
        // As in LanceDB, only the listing route compares schemas.
        if self.listed(split(&place.id).1).is_some() {
            check_same_columns(&place, &schema, &manifest.schema)?;
        }
        self.note_change(io, &place.id);
        Ok(Table::at(io, history.place, &manifest))
    }

    /// Declares the table, then has the driver's function `writer` put a Lance dataset at its location.
    pub async fn create_table_with_writer(&self, io: &Io, id: Vec<String>, options: &Value) -> Result<Table> {
        let Creation { place, mode, .. } = self.check_creation(id, options)?;
        if self.remote().is_some() {
            return Err(error!(
                NotSupported,
                "a remote database takes rows; it declares no location to write at"
            ));
        }
        let history = self.declare(io, &place, mode).await?;
        let before = history.latest().await?.map(|version| version.manifest);
        match (&before, mode) {
            (Some(_), Mode::Create) => return Err(already_exists(&history)),
            (Some(manifest), Mode::ExistOk) => return Ok(Table::at(io, history.place, manifest)),
            _ => {}
        }
        let mut target = json!(history.place);
        target["mode"] = if before.is_some() { Mode::Overwrite } else { Mode::Create }.name().into();
        io.call("writer", target, Vec::new()).await?;
        self.note_change(io, &place.id);

        let history = History::open(self, io, history.place).await?;
        let is_new = |number| Some(number) > before.map(|manifest| manifest.version);
        match history.latest().await?.filter(|after| is_new(after.manifest.version)) {
            Some(after) => Ok(Table::at(io, history.place, &after.manifest)),
            None => Err(error!(InvalidTableState, "the writer committed no version of {}", place.name())),
        }
    }

    fn check_creation(&self, id: Vec<String>, options: &Value) -> Result<Creation> {
        self.check_writable()?;
        names::check_table_name(split(&id).0)?;
        let options = Fields::new(options, OPTIONS)?;
        let mode = match options.choice("mode", &["create", "exist_ok", "overwrite"])? {
            Some("overwrite") => Mode::Overwrite,
            mode if mode == Some("exist_ok") || options.flag("existOk")? == Some(true) => Mode::ExistOk,
            _ => Mode::Create,
        };
        let mut storage_options = options.storage_options()?;
        if let Some(version) = options.text("dataStorageVersion")? {
            storage_options.insert("new_table_data_storage_version".into(), version.into());
        }
        let mut new_table = self.new_table.take_from(&mut storage_options)?;
        if let Some(enable) = options.flag("enableV2ManifestPaths")? {
            new_table.enable_v2_manifest_paths = Some(enable);
        }
        Ok(Creation { place: self.unplaced(id, storage_options)?, mode, new_table })
    }

    /// Reserves the name, or finds its place if it is taken. Whether a table is there is for its versions to
    /// say, which is what lets a name be created again after a failure halfway.
    async fn declare<'a>(&'a self, io: &'a Io, place: &Place, mode: Mode) -> Result<History<'a>> {
        let describe =
            async || unless(Code::TableNotFound, self.locate(io, Action::DescribeTable, place).await);
        let known = if mode == Mode::Create { None } else { describe().await? };
        let located = match known {
            Some(known) => known,
            None => match self.locate(io, Action::DeclareTable, place).await {
                Err(taken)
                    if matches!(taken.code(), Code::TableAlreadyExists | Code::ConcurrentModification) =>
                {
                    describe().await?.ok_or(taken)?
                }
                declared => declared?,
            },
        };
        History::open(self, io, located).await
    }
}

pub(super) fn check_same_columns(place: &Place, given: &Schema, existing: &Schema) -> Result<()> {
    match given.same_columns(existing) {
        true => Ok(()),
        false => Err(error!(Schema, "{} exists with other columns than those given", place.name())),
    }
}
