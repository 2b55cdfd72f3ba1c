//! Writing an Arrow IPC stream of one batch.

use super::flatbuffer::Item::{self, Absent, Pairs, Scalar, Table, Tables, Text};
use super::ipc::{CONTINUATION, RECORD_BATCH, SCHEMA};
use super::kind::*;
use crate::lance::format::bytes::{pack_bits, pad, put};
use crate::lance::format::column::View;
use crate::lance::format::data_type::Shape;
use crate::lance::format::{DataType, Field, Metadata, Schema};

fn text(text: &str) -> Item {
    Text(text.as_bytes().to_vec())
}

fn metadata(metadata: &Metadata) -> Item {
    Tables(metadata.iter().map(|(key, value)| Table(vec![text(key), Text(value.clone())])).collect())
}

fn field(field: &Field, data_type: &DataType) -> Item {
    let mut children = Vec::new();
    let (kind, details) = match *data_type {
        DataType::Bool => (BOOL, vec![]),
        DataType::Int { width, signed } => (INT, vec![Scalar(width as u64 * 8), Scalar(signed.into())]),
        DataType::Float { width } => (FLOAT, vec![Scalar(width as u64 / 4)]),
        DataType::Text { large } => (if large { LARGE_UTF8 } else { UTF8 }, vec![]),
        DataType::Binary { large } => (if large { LARGE_BINARY } else { BINARY }, vec![]),
        DataType::Date32 => (DATE, vec![Scalar(0)]),
        DataType::Date64 => (DATE, vec![Scalar(1)]),
        DataType::Timestamp { unit, ref zone } => {
            (TIMESTAMP, vec![Scalar(unit as u64), zone.as_deref().map_or(Absent, text)])
        }
        DataType::Vector { width, dimension } => {
            children.push(self::field(&Field::new("item", "", true), &DataType::Float { width }));
            (FIXED_SIZE_LIST, vec![Scalar(dimension as u64)])
        }
    };
    let nullable = Scalar(field.nullable.into());
    Table(vec![
        text(&field.name),
        nullable,
        Scalar(kind),
        Table(details),
        Absent,
        Tables(children),
        metadata(&field.metadata),
    ])
}

fn write_message(out: &mut Vec<u8>, case: u64, header: Item, body: &[u8]) {
    const METADATA_V5: u64 = 4;
    let message = Table(vec![Scalar(METADATA_V5), Scalar(case), header, Scalar(body.len() as u64)]).encode();
    out.extend_from_slice(&CONTINUATION);
    put(out, message.len(), 4);
    out.extend_from_slice(&message);
    out.extend_from_slice(body);
}

#[derive(Default)]
struct Body {
    bytes: Vec<u8>,
    /// Each array's length and null count.
    nodes: Vec<[u64; 2]>,
    /// Each buffer's position and size.
    buffers: Vec<[u64; 2]>,
}

impl Body {
    fn buffer(&mut self, bytes: &[u8]) {
        self.buffers.push([self.bytes.len() as u64, bytes.len() as u64]);
        self.bytes.extend_from_slice(bytes);
        pad(&mut self.bytes, 8);
    }

    fn column(&mut self, shape: Shape, values: View) {
        self.nodes.push([values.rows() as u64, values.nulls.iter().filter(|&&null| null).count() as u64]);
        self.buffer(&values.validity());
        match shape {
            Shape::Bit => return self.buffer(&pack_bits(&mut values.bytes.iter().map(|&byte| byte != 0))),
            Shape::Scalar { .. } => {}
            Shape::Vector { dimension, .. } => {
                self.nodes.push([(values.rows() * dimension) as u64, 0]);
                self.buffer(&[]);
            }
            Shape::Variable { offset_width } => {
                let mut offsets = Vec::new();
                (0..values.rows() + 1).for_each(|row| put(&mut offsets, values.start(row), offset_width));
                self.buffer(&offsets);
            }
        }
        self.buffer(values.bytes);
    }
}

pub fn write_stream(schema: &Schema, rows: usize, columns: &[(&DataType, View)]) -> Vec<u8> {
    let (mut out, mut fields, mut body) = (Vec::new(), Vec::new(), Body::default());
    for (lance, &(data_type, values)) in schema.fields.iter().zip(columns) {
        fields.push(field(lance, data_type));
        body.column(data_type.shape(), values);
    }
    write_message(&mut out, SCHEMA, Table(vec![Absent, Tables(fields), metadata(&schema.metadata)]), &[]);
    if rows > 0 {
        let header = Table(vec![Scalar(rows as u64), Pairs(body.nodes), Pairs(body.buffers)]);
        write_message(&mut out, RECORD_BATCH, header, &body.bytes);
    }
    out.extend_from_slice(&CONTINUATION);
    put(&mut out, 0, 4);
    out
}
