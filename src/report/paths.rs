//! Many locations in one call, as text in and text out.

use super::Document;
use super::opened::Opened;
use crate::layout::{Location, Refusal};
use crate::warehouse::{Kind, Warehouse, check_new_name, names};
use crate::{Result, error};

/// Stands where a line gives no UUID.
const NO_UUID: &str = "{uuid}";

/// Each line of `names` is a namespace, a table and, if known, the table's UUID and then its
/// namespaces' from the outermost in, all separated by tabs. Each line of the result is that table's
/// location in a new warehouse, or `!` and the error type. Lines are not compared with each other.
pub fn preview_paths(document: &Document, names: &str) -> Result<String> {
    let opened = Opened::single(document, None)?;
    let profile = opened
        .profile
        .map_err(|refusal| error!(InvalidInput, "Lakekeeper refuses this profile: {}", refusal.message))?;
    let warehouse = Warehouse::new(profile, opened.settings);
    let template = warehouse.layout().tabular_template();
    let mut output = String::with_capacity(names.len() * 2);
    // Neighbouring lines mostly share their namespace, whose checks and folder are then kept.
    let mut latest = None;
    let mut folder = Ok(String::new());
    for (index, line) in names.lines().enumerate() {
        let (namespace, rest) = next_column(line);
        if namespace.len() == line.len() {
            return Err(error!(
                InvalidInput,
                "line {} needs a namespace, a tab and a table's name",
                index + 1
            ));
        }
        let (name, rest) = next_column(rest);
        let (uuid, namespace_uuids) = next_column(rest);
        if latest.replace((namespace, namespace_uuids)) != Some((namespace, namespace_uuids)) {
            folder = namespace_folder(&warehouse, namespace, namespace_uuids);
        }
        let start = output.len();
        let placed = folder.as_ref().map_err(|refusal| refusal.error.clone()).and_then(|folder| {
            check_new_name(Kind::Table, &[], name).map_err(|refusal| refusal.error.clone())?;
            output.push_str(folder);
            template.append_with(&mut output, name, if uuid.is_empty() { NO_UUID } else { uuid });
            output.truncate(output.trim_end_matches('/').len());
            Location::check_appended(&output[start..], folder.len())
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

fn next_column(line: &str) -> (&str, &str) {
    memchr::memchr(b'\t', line.as_bytes()).map_or((line, ""), |tab| (&line[..tab], &line[tab + 1..]))
}

fn namespace_folder(warehouse: &Warehouse, namespace: &str, uuids: &str) -> Result<String, Refusal> {
    let path: Vec<&str> = namespace.split('.').collect();
    names::check_new_path(&path)?;
    warehouse.settings().check_not_reserved(path[0])?;
    let uuids = uuids.split('\t').filter(|uuid| !uuid.is_empty()).chain(std::iter::repeat(NO_UUID));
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
