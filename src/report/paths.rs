//! Many locations in one call, as text in and text out.

use super::Document;
use super::opened::Opened;
use crate::layout::{Refusal, is_uuid_text};
use crate::warehouse::{Kind, Warehouse, check_new_name, names};
use crate::{Result, error};
use memchr::arch::all::is_equal;

/// Stands where a line gives no UUID.
const NO_UUID: &str = "{uuid}";
const NOT_A_UUID: &str = "has a further column that is not a UUID in lower case with hyphens";

/// Each line of `names` is a namespace, a table and, if known, the table's UUID and then its
/// namespaces' from the outermost in, all separated by tabs. Each line of the result is that table's
/// location in a new warehouse, or `!` and the error type. Lines are not compared with each other.
pub fn preview_paths(document: &Document, names: &str, warehouse: Option<&str>) -> Result<String> {
    let opened = Opened::single(document, warehouse)?;
    let profile = opened
        .profile
        .map_err(|refusal| error!(InvalidInput, "Lakekeeper refuses this profile: {}", refusal.message))?;
    let warehouse = Warehouse::new(profile, opened.settings);
    let template = warehouse.layout().tabular_template();
    let mut output = String::with_capacity(names.len() * 2);
    // Neighbouring lines mostly share their namespace, whose checks and folder are then kept.
    let mut latest: Option<(&str, &str)> = None;
    let mut folder = Ok(String::new());
    for (index, line) in lines(names).enumerate() {
        let fault = |cause: &str| error!(InvalidInput, "line {} {cause}", index + 1);
        let (namespace, rest) = next_column(line);
        if namespace.len() == line.len() {
            return Err(fault("needs a namespace, a tab and a table's name"));
        }
        let (name, rest) = next_column(rest);
        let (uuid, namespace_uuids) = next_column(rest);
        if !latest.is_some_and(|(path, uuids)| {
            is_equal(path.as_bytes(), namespace.as_bytes())
                && is_equal(uuids.as_bytes(), namespace_uuids.as_bytes())
        }) {
            latest = Some((namespace, namespace_uuids));
            let uuids: Option<Vec<&str>> = namespace_uuids.split('\t').map(uuid_text).collect();
            folder = namespace_folder(&warehouse, namespace, &uuids.ok_or_else(|| fault(NOT_A_UUID))?);
        }
        let uuid = uuid_text(uuid).ok_or_else(|| fault(NOT_A_UUID))?;
        let start = output.len();
        let placed = folder.as_ref().map_err(|refusal| refusal.error.clone()).and_then(|folder| {
            check_new_name(Kind::Table, &[], name).map_err(|refusal| refusal.error.clone())?;
            output.push_str(folder);
            template
                .append_checked(&mut output, start, name, uuid)
                .map_err(|_| "InternalParseLocationError".to_owned())
        });
        if let Err(error) = placed {
            output.truncate(start);
            output.extend(["!", &error]);
        }
        output.push('\n');
    }
    Ok(output)
}

/// As `str::lines`, but with a vectorised search.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let unterminated = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).chain(unterminated).map(move |end| {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix('\r').unwrap_or(line)
    })
}

fn next_column(line: &str) -> (&str, &str) {
    memchr::memchr(b'\t', line.as_bytes()).map_or((line, ""), |tab| (&line[..tab], &line[tab + 1..]))
}

/// What stands for the UUID of a column, which may be empty.
fn uuid_text(column: &str) -> Option<&str> {
    match column.as_bytes() {
        [] => Some(NO_UUID),
        bytes => bytes.try_into().is_ok_and(is_uuid_text).then_some(column),
    }
}

fn namespace_folder(warehouse: &Warehouse, namespace: &str, uuids: &[&str]) -> Result<String, Refusal> {
    let path: Vec<&str> = namespace.split('.').collect();
    names::check_new_path(&path)?;
    warehouse.settings().check_not_reserved(path[0])?;
    let uuids = uuids.iter().copied().chain(std::iter::repeat(NO_UUID));
    let levels: Vec<(&str, &str)> = path.into_iter().zip(uuids).collect();
    let mut folder = warehouse.profile().base_location().to_owned();
    if let Some(template) = warehouse.layout().namespace_template() {
        for (name, uuid) in warehouse.layout().levels_with_folders(&levels) {
            template.append_with(&mut folder, name, uuid);
        }
    }
    folder.truncate(folder.trim_end_matches('/').len());
    Ok(folder)
}
