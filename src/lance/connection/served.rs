//! What a server does to tables for its clients, on the directory that it serves.

use super::history::History;
use super::mode::Mode;
use super::write::{Rows, Settings, Write};
use super::{Backend, Connection, Context, Table};
use crate::Result;
use crate::base::io::{Io, Properties};
use crate::lance::format::{Batch, RowCounter};
use crate::lance::namespace::Action;
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::json::to_value;
use crate::lance::routing::NewTable;
use serde_json::Value;

impl Connection {
    pub(crate) fn serving(
        directory: DirectoryNamespace,
        mut storage_options: Properties,
        decoded_mib: u64,
    ) -> Result<Self> {
        Ok(Self {
            backend: Backend::Directory(directory),
            context: Context::default(),
            new_table: NewTable::default().take_from(&mut storage_options)?,
            storage_options,
            interval: None,
            read_only: None,
            pushes_down_queries: false,
            is_served: true,
            decoded_mib,
            row_cache: Default::default(),
        })
    }

    /// A table of which only the place is known.
    pub(crate) async fn located(&self, io: &Io, id: &[String]) -> Result<Table> {
        let mut table = self.unplaced(id, Properties::new())?;
        self.locate(io, Action::DescribeTable, &mut table.place).await?;
        // The server is the namespace, so it commits to storage itself.
        table.place.managed_versioning = false;
        Ok(table)
    }

    /// Of a client's storage options only those for new tables count: the rest could send the server elsewhere.
    pub(crate) fn check_new_table(&self, batch: &Batch, options: &Properties) -> Result<()> {
        self.settings_for(batch, options).map(drop)
    }

    fn settings_for(&self, batch: &Batch, options: &Properties) -> Result<Settings> {
        let settings = Settings::new(&self.new_table.take_from(&mut options.clone())?)?.suited_to(batch);
        batch.check_format(settings.format.unwrap_or_default()).map(|()| settings)
    }

    /// Creates a table that has been declared. `mode` is `create`, `exist_ok` or `overwrite`.
    pub(crate) async fn fill(
        &self,
        io: &Io,
        table: &mut Table,
        batch: &Batch,
        mode: &str,
        options: &Properties,
    ) -> Result<()> {
        let mode = [Mode::ExistOk, Mode::Overwrite].into_iter().find(|known| known.name() == mode);
        let mut write =
            Write::of_new_table(mode.unwrap_or(Mode::Create), self.settings_for(batch, options)?, batch);
        write.confirms_place = true;
        self.write(io, table, &mut write).await
    }

    /// Adds rows, or creates a table that is only declared. Gives their number.
    pub(crate) async fn insert(
        &self,
        io: &Io,
        table: &mut Table,
        rows: &[u8],
        overwrites: bool,
    ) -> Result<u64> {
        if self.is_only_declared(io, table).await? {
            let batch = Batch::decode_within(rows, None, self.decoded_mib)?;
            let created = self.fill(io, table, &batch, Mode::Create.name(), &Properties::new()).await;
            if super::unless(crate::Code::TableAlreadyExists, created)?.is_some() {
                return Ok(batch.rows());
            }
        }
        let mode = if overwrites { Mode::Replace } else { Mode::Append };
        let mut write = Write::to_existing_table(mode, Rows::Raw(rows));
        self.write(io, table, &mut write).await?;
        write.counts.pop().unwrap_or(Ok(0))
    }

    /// Appends the rows of several requests. Gives the number of each one's rows and the version that has them.
    pub(crate) async fn insert_each(
        &self,
        io: &Io,
        id: &[String],
        inserts: &[&[u8]],
    ) -> Result<Vec<Result<(u64, u64)>>> {
        let table = &mut self.located(io, id).await?;
        let mut outcomes = Vec::new();
        // The first rows that can be written give a table that is only declared its columns.
        let mut is_only_declared = self.is_only_declared(io, table).await?;
        while let Some(rows) = inserts.get(outcomes.len()).filter(|_| is_only_declared) {
            let count = self.insert(io, table, rows, false).await;
            is_only_declared = count.is_err();
            outcomes.push(count.map(|count| (count, table.version)));
        }
        if outcomes.len() < inserts.len() {
            let mut write = Write::to_existing_table(Mode::Append, Rows::Each(&inserts[outcomes.len()..]));
            match self.write(io, table, &mut write).await {
                Ok(()) => outcomes.extend(write.counts.into_iter().map(|count| Ok((count?, table.version)))),
                Err(error) => outcomes.resize(inserts.len(), Err(error)),
            }
        }
        Ok(outcomes)
    }

    async fn is_only_declared(&self, io: &Io, table: &mut Table) -> Result<bool> {
        Ok(History::open(self, io, &mut table.place).await?.files(1).await?.is_empty())
    }

    /// Has the table show this version, or else the latest.
    pub(crate) async fn show_version(&self, io: &Io, table: &mut Table, version: Option<u64>) -> Result<()> {
        self.load(io, table, version).await.map(drop)
    }

    pub(crate) async fn stats(&self, io: &Io, table: &mut Table) -> Result<Value> {
        let history = History::open(self, io, &mut table.place).await?;
        let latest =
            RowCounter::new(io, &history.store).correct(&history.require(None).await?.manifest).await?;
        Ok(to_value(&latest.stats(io, &history.store).await?))
    }
}
