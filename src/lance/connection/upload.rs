//! Storing a write's rows as data files, one at a time, and looking after those until a version names them.

use super::feed::Pieces;
use super::history::History;
use crate::Result;
use crate::base::io::{Retry, each};
use crate::lance::format::cleaning::{self, NotesAndHolds};
use crate::lance::format::{
    Batch, FileFormat, Filler, Input, Manifest, NewFragment, Schema, Splitter, Stamp, Version,
};
use std::cell::Cell;

/// The rows as data files, which suit any version that has this schema and format.
pub(super) struct Upload {
    pub schema: Schema,
    pub format: FileFormat,
    pub fragments: Vec<NewFragment>,
    /// The key of the staged version that keeps cleanups off the files.
    pub guard: Option<String>,
}

impl Upload {
    pub(super) fn new(schema: &Schema, format: FileFormat) -> Self {
        Self { schema: schema.clone(), format, fragments: Vec::new(), guard: None }
    }

    pub(super) fn keys(&self) -> Vec<String> {
        self.fragments.iter().map(NewFragment::key).collect()
    }

    async fn put(&mut self, history: &History<'_>, rows: &Batch) -> Result<()> {
        let History { io, store, .. } = history;
        let (format, name) = (self.format, io.uuid());
        let Some((fragment, bytes)) = rows.to_data_file(format, name) else { return Ok(()) };
        let key = fragment.key();
        self.fragments.push(fragment);
        // A second try makes the bytes again, so that the first needs no copy of them.
        let first = Cell::new(Some(bytes));
        let bytes = || first.take().or_else(|| Some(rows.to_data_file(format, name)?.1)).unwrap_or_default();
        Retry::STORAGE.run(io, async || store.put(io, &key, bytes(), false).await).await.map(drop)
    }

    pub(super) async fn put_decoded(&mut self, history: &History<'_>, rows: &Batch) -> Result<()> {
        rows.check_format(self.format)?;
        let count = rows.rows_per_file();
        if count as u64 == rows.rows() {
            return self.put(history, rows).await;
        }
        for positions in Vec::from_iter(0..rows.rows() as u32).chunks(count) {
            self.put(history, &rows.take(positions)).await?;
        }
        Ok(())
    }

    /// Without `whole`, the rows come from the driver. False if they had neither rows nor columns.
    pub(super) async fn put_raw(&mut self, history: &History<'_>, whole: Option<&[u8]>) -> Result<bool> {
        let mut filler = Filler::new(&self.schema, self.format)?;
        let mut pieces = Pieces::default();
        let mut splitter = Splitter::new();
        let mut is_over = whole.is_some();
        let mut has_content = false;
        let mut whole = whole;
        loop {
            let lines_before = splitter.lines();
            let part = splitter.next_part(is_over)?;
            let Some(rows) = whole.take().or(part.as_deref()) else {
                if is_over {
                    break;
                }
                match pieces.next(history.io).await? {
                    Some(piece) => splitter.push(piece)?,
                    None => is_over = true,
                }
                continue;
            };
            let input = Input::sniff(rows, history.connection.decoded_mib)?;
            has_content |= input.is_blank() != Ok(true);
            let mut unread = input.unread(lines_before);
            while filler.read(&mut unread)? {
                self.put(history, filler.rows()?).await?;
                filler.start_next_file();
            }
        }
        // The last file waits for the end of the rows, since a drop knows of a writer by a recent file.
        self.put(history, filler.rows()?).await.map(|()| has_content)
    }

    /// Gives the number of rows in each of several adds, or why that one is left out.
    pub(super) async fn put_each(
        &mut self,
        history: &History<'_>,
        adds: &[&[u8]],
    ) -> Result<Vec<Result<u64>>> {
        let mut filler = Filler::new(&self.schema, self.format)?;
        let mut counts = Vec::new();
        for rows in adds {
            if filler.is_closed() {
                self.put(history, filler.rows()?).await?;
                filler.start_next_file();
            }
            let batch =
                Batch::decode_for_table(rows, &self.schema, self.format, history.connection.decoded_mib);
            counts.push(batch.inspect(|batch| filler.append(batch)).map(|batch| batch.rows()));
        }
        self.put(history, filler.rows()?).await.map(|()| counts)
    }

    pub(super) async fn is_whole(&self, history: &History<'_>) -> Result<bool> {
        let History { io, store, .. } = history;
        let is_there = async |key: String| Ok(store.head(io, &key).await?.is_some());
        Ok(!each(self.keys(), is_there).await?.contains(&false))
    }

    /// Keeps files that have waited a while from a cleanup that deletes those which no version names. False if one
    /// has got to them first.
    ///
    /// A cleanup leaves a note of its files, and then spares what any version names, staged ones too. This stages a
    /// version, and then reads the notes. So at least one of the two sees the other.
    pub(super) async fn guard(&mut self, history: &History<'_>, next: &Version) -> Result<bool> {
        let History { io, store, .. } = history;
        let staged = Manifest::create(&self.schema, self.format, false, &self.fragments, Stamp::new(io))?;
        let key = self.guard.insert(format!("{}-{}", next.key(), io.uuid()));
        store.put_with_retries(io, key, &staged.encode()).await?;
        let notes = cleaning::notes(io, store, &NotesAndHolds::read(io, store).await?.live).await?;
        let keys = self.keys();
        let is_chosen = notes.iter().any(|note| keys.iter().any(|key| note.files.contains(key)));
        Ok(!is_chosen && self.is_whole(history).await?)
    }
}
