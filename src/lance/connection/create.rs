//! Creating a table: declare, write, commit.

use super::feed::{check_parts, gather, infer_parts};
use super::history::History;
use super::mode::Mode;
use super::options::{CreateMode, CreateTableOptions};
use super::place::Place;
use super::write::{Rows, Settings, Write};
use super::{Connection, Table, split, unless};
use crate::base::io::Io;
use crate::lance::format::{Batch, Schema};
use crate::lance::namespace::{Action, json};
use crate::lance::routing::{NewTable, names};
use crate::{Code, Result, error};

impl Connection {
    pub async fn create_table(
        &self,
        io: &Io,
        id: &[String],
        batch: &Batch,
        options: CreateTableOptions,
    ) -> Result<Table> {
        self.create(io, id, batch, false, options).await
    }

    /// The same, of objects that come in parts. They are read once for each step, so that only one is in memory.
    pub(crate) async fn create_table_of_parts(
        &self,
        io: &Io,
        id: &[String],
        schema: Option<Schema>,
        options: CreateTableOptions,
    ) -> Result<Table> {
        let is_remote = self.remote().is_some();
        let batch = match schema {
            _ if is_remote => Batch::decode(&gather(io).await?, schema.as_ref())?,
            Some(schema) => Batch::empty(&schema)?,
            None => Batch::empty(&infer_parts(io).await?)?,
        };
        self.create(io, id, &batch, !is_remote, options).await
    }

    /// If the rows `come_in_parts`, the batch has only their schema.
    async fn create(
        &self,
        io: &Io,
        id: &[String],
        batch: &Batch,
        come_in_parts: bool,
        options: CreateTableOptions,
    ) -> Result<Table> {
        let (mut table, mode, new_table) = self.check_creation(id, options)?;
        if mode == Mode::Overwrite {
            batch.check_overwrite()?;
        }
        if let Some(remote) = self.remote() {
            remote.create(io, &mut table, mode, batch).await?;
            return Ok(table);
        }
        let settings = Settings::new(&new_table)?.suited_to(batch);
        batch.check_format(settings.format.unwrap_or_default())?;
        if come_in_parts {
            check_parts(io, batch.schema(), settings.format.unwrap_or_default()).await?;
        }
        let rows = if come_in_parts { Rows::Typed(batch.schema()) } else { Rows::Decoded(batch) };
        let mut write = Write::new(mode, settings, rows);
        // As in LanceDB, only the listing route compares an existing table's schema.
        write.compares_schema = self.listed(split(id).1).is_some();
        let was_found = self.declare(io, &mut table.place, mode).await?;
        write.confirms_place = !write.compares_schema && (was_found || self.directory().is_some());
        self.write(io, &mut table, &mut write).await?;
        Ok(table)
    }

    /// Declares the table, then has the driver's function `writer` put a Lance dataset at its location.
    pub async fn create_table_with_writer(
        &self,
        io: &Io,
        id: &[String],
        options: CreateTableOptions,
    ) -> Result<Table> {
        let (mut table, mode, _) = self.check_creation(id, options)?;
        if self.remote().is_some() {
            return Err(error!(
                NotSupported,
                "a remote database takes rows; it declares no location to write at"
            ));
        }
        self.declare(io, &mut table.place, mode).await?;
        let before = self.look_up_version(io, &mut table).await?;
        match (before, mode) {
            (Some(_), Mode::Create) => return Err(table.place.already_exists()),
            (Some(_), Mode::ExistOk) => return Ok(table),
            _ => {}
        }
        let mut target = json::to_value(&table.place);
        target["mode"] = if before.is_some() { Mode::Overwrite } else { Mode::Create }.name().into();
        io.call("writer", target, Vec::new()).await?;
        self.note_change(io, id);
        if self.look_up_version(io, &mut table).await? <= before {
            return Err(error!(
                InvalidTableState,
                "the writer committed no version of {}",
                table.place.name()
            ));
        }
        Ok(table)
    }

    async fn look_up_version(&self, io: &Io, table: &mut Table) -> Result<Option<u64>> {
        let latest = History::open(self, io, &mut table.place).await?.latest().await?;
        Ok(latest.inspect(|latest| table.show(io, &latest.manifest)).map(|latest| latest.manifest.version))
    }

    /// Every check that needs no IO.
    fn check_creation(&self, id: &[String], options: CreateTableOptions) -> Result<(Table, Mode, NewTable)> {
        self.check_writable()?;
        names::check_table_name(split(id).0)?;
        let mode = match (options.mode, options.exist_ok) {
            (Some(CreateMode::Overwrite), _) => Mode::Overwrite,
            (Some(CreateMode::ExistOk), _) | (_, Some(true)) => Mode::ExistOk,
            _ => Mode::Create,
        };
        let mut storage_options = options.storage_options.unwrap_or_default().0;
        if let Some(version) = options.data_storage_version {
            storage_options.insert("new_table_data_storage_version".into(), version);
        }
        let mut new_table = self.new_table.take_from(&mut storage_options)?;
        if let Some(enable) = options.enable_v2_manifest_paths {
            new_table.enable_v2_manifest_paths = Some(enable);
        }
        if self.remote().is_some() && new_table != NewTable::default() {
            return Err(error!(NotSupported, "a remote database chooses its tables' settings itself"));
        }
        Ok((self.unplaced(id, storage_options)?, mode, new_table))
    }

    /// Reserves the name, or finds its place if it is taken. Whether a table is there is for its versions to
    /// say, which is what lets a name be created again after a failure halfway. True if it was taken.
    async fn declare(&self, io: &Io, place: &mut Place, mode: Mode) -> Result<bool> {
        if mode != Mode::Create && self.find(io, place).await? {
            return Ok(true);
        }
        let Err(error) = self.locate(io, Action::DeclareTable, place).await else { return Ok(false) };
        let is_taken = matches!(error.code(), Code::TableAlreadyExists | Code::ConcurrentModification);
        if is_taken && self.find(io, place).await? { Ok(true) } else { Err(error) }
    }

    async fn find(&self, io: &Io, place: &mut Place) -> Result<bool> {
        Ok(unless(Code::TableNotFound, self.locate(io, Action::DescribeTable, place).await)?.is_some())
    }
}
