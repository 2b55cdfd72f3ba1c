//! Which of a listing's columns is which.

use super::inventory::Service;
use super::size::parse_formatted_size;
use crate::base::csv;
use crate::base::time::Written;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Bucket,
    Key,
    Size,
    Modified,
    IsLatest,
    IsDeleteMarker,
    /// Filled only for what is not the live object.
    Superseded,
    IsFolder,
    Version,
    Other,
}

/// The headings of each column, the surest first.
const HEADINGS: [(Column, &[&str]); 8] = [
    (Column::Bucket, &["bucket", "bucketname"]),
    (Column::Key, &["key", "objectkey", "uri", "path", "name"]),
    (Column::Size, &["size", "bytes", "sizebytes", "contentlength"]),
    (
        Column::Modified,
        &["lastmodifieddate", "lastmodified", "modified", "modtime", "updated", "timecreated"],
    ),
    (Column::IsLatest, &["islatest", "iscurrentversion"]),
    (Column::IsDeleteMarker, &["isdeletemarker"]),
    (Column::Superseded, &["timedeleted"]),
    (Column::IsFolder, &["hdiisfolder"]),
];

/// Words that mean this only in Azure's inventories.
const AZURE_HEADINGS: [(Column, &[&str]); 3] = [
    (Column::IsDeleteMarker, &["deleted"]),
    (Column::Superseded, &["snapshot"]),
    (Column::Version, &["versionid"]),
];

/// `service` is known if the file came with its manifest.
pub(super) fn named(cells: &[String], service: Option<Service>) -> Vec<Column> {
    let headings: Vec<_> = cells
        .iter()
        .map(|cell| if cell.contains('/') { String::new() } else { csv::heading(cell) })
        .collect();
    let is_azure = service.or(Service::of_headings(cells)) == Some(Service::Azure);
    let mut columns = vec![Column::Other; cells.len()];
    for (column, names) in HEADINGS.into_iter().chain(AZURE_HEADINGS.into_iter().filter(|_| is_azure)) {
        if let Some(position) = csv::column(&headings, names) {
            columns[position] = column;
        }
    }
    columns
}

pub(super) fn known(columns: &[Column]) -> usize {
    columns.iter().filter(|&&column| column != Column::Other).count()
}

/// The columns of a row that came without a header or a manifest.
pub(super) fn guessed(cells: &[String]) -> Option<Vec<Column>> {
    let is_size = |cell: &str| parse_formatted_size(cell.as_bytes()).is_some();
    let is_time = |cell: &str| Written::any(cell.as_bytes()).is_some();
    let is_flag = |cell: &str| cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false");
    let is_bucket = |cell: &str| {
        cell.len() > 2 && cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    let mut columns = match cells {
        [_, _, _, latest, marker, ..] if is_flag(latest) && is_flag(marker) => {
            vec![Column::Bucket, Column::Key, Column::Other, Column::IsLatest, Column::IsDeleteMarker]
        }
        [bucket, key, ..] if is_bucket(bucket) && !key.is_empty() && !is_size(key) && !is_time(key) => {
            vec![Column::Bucket, Column::Key]
        }
        [key, _, ..] if key.contains('/') => vec![Column::Key],
        _ => return None,
    };
    // Size and time are the first optional fields of an inventory, whichever others it has.
    for cell in cells.iter().skip(columns.len()).take(2) {
        columns.push(match cell {
            _ if is_size(cell) && !columns.contains(&Column::Size) => Column::Size,
            _ if is_time(cell) && !columns.contains(&Column::Modified) => Column::Modified,
            _ => Column::Other,
        });
    }
    Some(columns)
}
