//! Writing rows as an Arrow IPC stream or file.

use super::flatbuffer::Item::{self, Pairs, Scalar, Table, Triples};
use super::ipc::{CONTINUATION, DICTIONARY_BATCH, FILE_MAGIC, RECORD_BATCH, SCHEMA};
use crate::lance::format::array::{Array, Kind};
use crate::lance::format::bytes::{pack_bits, pad, put};
use crate::lance::format::column::{Column, View};
use crate::lance::format::data_type::Shape;
use crate::lance::format::dictionary::Nulls;
use crate::lance::format::{DataType, Schema, dictionary, jsonb};
use crate::{Error, Result, error};

pub(crate) const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];
const METADATA_V5: u64 = 4;
/// Arrow asks for eight, but some readers use decimals in place, and fail unless those are aligned too.
const ALIGNMENT: usize = 16;

/// Gives the message's position, and the sizes of its head and body, as a file's footer lists them.
fn write_message(out: &mut Vec<u8>, case: u64, header: Item, body: &[u8]) -> [u64; 3] {
    let start = out.len();
    let mut message =
        Table(vec![Scalar(METADATA_V5), Scalar(case), header, Scalar(body.len() as u64)]).encode();
    message.resize((message.len() + 8).next_multiple_of(ALIGNMENT) - 8, 0);
    out.extend_from_slice(&CONTINUATION);
    put(out, message.len(), 4);
    out.extend_from_slice(&message);
    let head = out.len() - start;
    out.extend_from_slice(body);
    [start as u64, head as u64, body.len() as u64]
}

#[derive(Default)]
struct Body {
    bytes: Vec<u8>,
    /// Each array's length and null count.
    nodes: Vec<[u64; 2]>,
    /// Each buffer's position and size.
    buffers: Vec<[u64; 2]>,
    /// In the order of their ids.
    dictionaries: Vec<Body>,
}

impl Body {
    fn of(rows: &Array) -> Result<Self> {
        let mut body = Self::default();
        body.bytes.reserve(rows.size());
        rows.children.iter().try_for_each(|column| body.array(column)).map(|()| body)
    }

    fn buffer(&mut self, bytes: &[u8]) {
        self.buffers.push([self.bytes.len() as u64, bytes.len() as u64]);
        self.bytes.extend_from_slice(bytes);
        pad(&mut self.bytes, ALIGNMENT);
    }

    fn node(&mut self, values: View) {
        let nulls = values.nulls.iter().filter(|&&null| null).count();
        self.nodes.push([values.rows() as u64, nulls as u64]);
        self.buffer(&if nulls == 0 { Vec::new() } else { values.validity() });
    }

    fn offsets(&mut self, values: View, width: usize) {
        let mut offsets = Vec::new();
        (0..values.rows() + 1).for_each(|row| put(&mut offsets, values.start(row), width));
        self.buffer(&offsets);
    }

    fn plain(&mut self, shape: Shape, values: View) {
        self.node(values);
        match shape {
            Shape::Bit => return self.buffer(&pack_bits(&mut values.bytes.iter().map(|&byte| byte != 0))),
            Shape::Scalar { .. } => {}
            Shape::Vector { dimension, .. } => {
                self.nodes.push([(values.rows() * dimension) as u64, 0]);
                self.buffer(&[]);
            }
            Shape::Variable { offset_width } => self.offsets(values, offset_width),
        }
        self.buffer(values.bytes);
    }

    fn array(&mut self, array: &Array) -> Result<()> {
        let values = array.view();
        match (&array.kind, array.kind.shape()) {
            (Kind::Scalar(DataType::Json), _) => {
                self.plain(Shape::Variable { offset_width: 4 }, as_text(values)?.view())
            }
            (Kind::Dictionary { key, value }, _) => {
                let numbered = dictionary::number(values, 0..values.rows(), key, Nulls::InKeys);
                if !numbered.fits {
                    return Err(too_many_values(array));
                }
                let mut dictionary = Self::default();
                dictionary.plain(value.shape(), numbered.values.view());
                self.dictionaries.push(dictionary);
                self.plain(key.shape(), numbered.keys.view());
            }
            (_, Some(shape)) => self.plain(shape, values),
            (Kind::Null, _) => self.nodes.push([values.rows() as u64; 2]),
            (Kind::Struct, _) => self.node(values),
            (kind, _) => {
                self.node(values);
                self.offsets(values, if *kind == (Kind::List { large: true }) { 8 } else { 4 });
            }
        }
        array.children.iter().try_for_each(|child| self.array(child))
    }

    /// Writes the dictionaries and then the rows, and gives the place of each message.
    fn write(self, rows: usize, out: &mut Vec<u8>) -> Vec<[u64; 3]> {
        let batch = |rows, nodes, buffers| Table(vec![Scalar(rows), Pairs(nodes), Pairs(buffers)]);
        let mut places = Vec::new();
        for (id, Self { bytes, nodes, buffers, .. }) in (0..).zip(self.dictionaries) {
            let header = Table(vec![Scalar(id), batch(nodes[0][0], nodes, buffers)]);
            places.push(write_message(out, DICTIONARY_BATCH, header, &bytes));
        }
        places.push(write_message(
            out,
            RECORD_BATCH,
            batch(rows as u64, self.nodes, self.buffers),
            &self.bytes,
        ));
        places
    }
}

fn as_text(documents: View) -> Result<Column> {
    let mut texts = Column::default();
    for (row, &is_null) in documents.nulls.iter().enumerate() {
        if !is_null {
            texts.bytes.extend_from_slice(jsonb::to_text(documents.value(row))?.as_bytes());
        }
        texts.end_row(is_null);
    }
    Ok(texts)
}

fn too_many_values(array: &Array) -> Error {
    error!(
        Unsupported,
        "column \"{}\" has more distinct values than its dictionary's keys can number in one Arrow batch",
        array.path
    )
}

/// The start of a stream.
pub(crate) fn schema_message(schema: &Schema) -> Vec<u8> {
    let mut out = Vec::new();
    write_message(&mut out, SCHEMA, super::schema::encode(schema), &[]);
    out
}

/// The messages of a stream that hold these rows: their dictionaries, which replace earlier ones, and a batch.
/// Rows of several fragments may have more values than one dictionary can number, and then make several batches.
pub(crate) fn batch_message(rows: &Array) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    if rows.len() > 1 && dictionary::overflowing(rows, Nulls::InKeys).is_some() {
        for half in [0..rows.len() / 2, rows.len() / 2..rows.len()] {
            let mut part = rows.empty();
            part.append(rows, half);
            out.append(&mut batch_message(&part)?);
        }
    } else if rows.len() > 0 {
        Body::of(rows)?.write(rows.len(), &mut out);
    }
    Ok(out)
}

pub(crate) fn write_stream(schema: &Schema, rows: &Array) -> Result<Vec<u8>> {
    Ok([&schema_message(schema)[..], &batch_message(rows)?, &END_OF_STREAM].concat())
}

/// A file may not replace a dictionary, so all rows go in one batch.
pub(crate) fn write_file(schema: &Schema, batches: &[Array]) -> Result<Vec<u8>> {
    let mut out = FILE_MAGIC.to_vec();
    pad(&mut out, 8);
    out.append(&mut schema_message(schema));
    let mut places = Vec::new();
    if let Some(first) = batches.first() {
        let mut rows = first.empty();
        batches.iter().for_each(|batch| rows.append(batch, 0..batch.len()));
        places = Body::of(&rows)?.write(rows.len(), &mut out);
    }
    out.extend_from_slice(&END_OF_STREAM);
    let batch = Vec::from_iter(places.pop());
    let footer =
        Table(vec![Scalar(METADATA_V5), super::schema::encode(schema), Triples(places), Triples(batch)])
            .encode();
    out.extend_from_slice(&footer);
    put(&mut out, footer.len(), 4);
    out.extend_from_slice(FILE_MAGIC);
    Ok(out)
}
