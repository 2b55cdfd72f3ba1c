//! Tells a listing's format from its first lines.

use super::columns::Columns;
use super::inventory::Service;
use super::json::Json;
use super::lines::{Layout, Lines, dated, has_columns, sized};
use super::parquet::Parquet;
use super::s5cmd::{self, S5cmd};
use crate::base::text::is_compressed;
use crate::{Result, error};

const SAMPLE_LINES: usize = 50;

pub(super) enum Format {
    Lines(Lines),
    Json(Json),
    Manifest(Service),
    Parquet(Box<Parquet>),
}

impl Format {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Lines(lines) => lines.layout.name(),
            Self::Json(_) => "json",
            Self::Parquet(_) => "parquet",
            Self::Manifest(service) => service.format_name(),
        }
    }
}

pub(super) fn refuse_packed(head: &[u8]) -> Result<()> {
    let cause = match head {
        [b'O', b'R', b'C', ..32, ..] => "ORC cannot be read; have the inventory made as Parquet or CSV",
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            "this is Parquet, which is read from its end and not as a stream"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this is UTF-16, which the caller must decode",
        _ if is_compressed(head) => "this is an archive or a workbook; unpack it, or save it as CSV",
        _ => return Ok(()),
    };
    Err(error!(InvalidInput, "{cause}"))
}

pub(super) fn format(head: &[u8]) -> Result<Format> {
    let text = String::from_utf8_lossy(head);
    let is_remark = |line: &str| line.is_empty() || line.starts_with("```") || line.starts_with("// ");
    // `gcloud storage ls -r` heads each folder with its name and a colon.
    let is_remark = |line: &str| is_remark(line) || line.ends_with("/:") || line.starts_with("TOTAL:");
    let lines = text.split(['\n', '\r']).filter(|line| !is_remark(line.trim()));
    let lines: Vec<_> = lines.take(SAMPLE_LINES).collect();
    let start = lines.first().map_or("", |line| line.trim());
    let refuse = |cause: &str| Err(error!(InvalidInput, "{cause}"));
    if head.iter().filter(|&&byte| byte < b'\t').count() * 100 > head.len() {
        return refuse("this is a binary file, not a listing");
    }
    if start.starts_with("[20") {
        return refuse("this is the text output of mc ls; run it with --json");
    }
    if start.starts_with('{') && text.contains("\"lakepath-snapshot\"") {
        return refuse("this is a snapshot, not a listing");
    }
    if let Some(service) = super::manifest::service_of(&text).filter(|_| start.starts_with('{')) {
        return Ok(Format::Manifest(service));
    }
    let is_yaml_list = |line: &&str| {
        let key = line.trim_start_matches(['-', ' ']).trim_end().strip_suffix(':');
        matches!(key, Some("Contents" | "CommonPrefixes" | "Versions" | "DeleteMarkers"))
    };
    if lines.iter().any(is_yaml_list) {
        return refuse("this is YAML, from aws --output yaml; run it with --output json");
    }
    // A notice on standard error may have been saved along with the output.
    let is_json =
        |line: &&str| matches!(line.trim().as_bytes(), [b'{' | b'['] | [b'{', b'"', ..] | [b'[', b'{', ..]);
    if start.starts_with(['{', '[']) || start == "null" || lines.iter().any(is_json) {
        return Ok(Format::Json(Json::default()));
    }
    match layout(&text, &lines) {
        Some(layout) => Ok(Format::Lines(Lines::new(layout, head))),
        None => {
            refuse("the lines have columns of an unknown kind; see lakepath audit --help for the formats")
        }
    }
}

fn layout(text: &str, lines: &[&str]) -> Option<Layout> {
    let count = |fits: &dyn Fn(&str) -> bool| lines.iter().filter(|line| fits(line)).count();
    let most = |fits: &dyn Fn(&str) -> bool| count(fits) * 2 >= lines.len().max(1);
    let is_aws_extra = |line: &str| line.contains("  PRE ") || line.starts_with("Total Objects:");
    if count(&|line| dated(line.as_bytes(), false).is_some() || is_aws_extra(line)) > 0
        || count(&|line| dated(line.as_bytes(), true).is_some()) > 0
    {
        let with_units = count(&|line| dated(line.as_bytes(), true).is_some());
        let has_units = with_units * 2 > count(&|line| dated(line.as_bytes(), false).is_some());
        return Some(Layout::Dated { has_units });
    }
    if count(&|line| s5cmd::row(line.as_bytes()).is_some()) > 0 {
        return Some(Layout::S5cmd(S5cmd::default()));
    }
    if let Some(columns) = Columns::detect(text, lines) {
        return Some(Layout::Columns(Box::new(columns)));
    }
    if most(&|line| sized(line.as_bytes()).is_some()) {
        return Some(Layout::Sized);
    }
    (!most(&|line| has_columns(line.trim().as_bytes()))).then_some(Layout::Keys)
}
