//! `simulate`: runs each scenario of a document.

use super::Document;
use super::checked_profile::{CheckedProfile, Fragments, forgiven};
use super::contents::Contents;
use super::discover::{Form, FoundProfile, each_profile};
use super::session::{AnswerSize, Progress, Session, steps_of};
use crate::Result;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::input::Parsed;
use crate::iceberg::snapshot::Snapshot;
use crate::lakekeeper::lint::Finding;
use crate::lakekeeper::scenario::{FORMAT_VERSION, Outcome, invalid, json_with_variables, stray_key};
use serde::Serialize;
use serde_json::Value;

/// A larger warehouse is not drawn.
const MAX_ENTRIES_DRAWN: usize = 500;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ScenarioReport {
    pub name: Option<String>,
    #[cfg_attr(test, ts(type = "ProfileResult"))]
    pub result: Outcome,
    /// Every `expect` is met, and no step without one is refused.
    pub passed: bool,
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub contents: Option<Contents>,
}

impl std::ops::Deref for ScenarioReport {
    type Target = Progress;

    fn deref(&self) -> &Progress {
        &self.progress
    }
}

/// With `from`, each scenario starts from that snapshot. `describe` adds step titles and the final contents.
pub fn simulate(document: &Document, from: Option<&Document>, describe: bool) -> Result<Vec<ScenarioReport>> {
    simulate_within(document, from, describe, AnswerSize::default().limit_mib)
}

/// As [`simulate`], with a lower limit on the size of all answers together.
pub(crate) fn simulate_within(
    document: &Document,
    from: Option<&Document>,
    describe: bool,
    limit_mib: usize,
) -> Result<Vec<ScenarioReport>> {
    let start = from.map(|from| CheckedProfile::single(from, None)).transpose()?;
    document.read(|parsed| {
        let mut reports: Vec<ScenarioReport> = Vec::new();
        each_profile(parsed, &mut |found| {
            let answers = reports.last().map_or(AnswerSize { bytes: 0, limit_mib }, |report| report.answers);
            let progress = Progress { titles: describe.then(Vec::new), answers, ..Progress::default() };
            reports.push(run_scenario(&found, start.as_ref(), document, parsed, progress)?);
            Ok(())
        })?;
        if let Some(first) = reports.first_mut() {
            first.progress.diagnostics.extend(forgiven(document, parsed));
        }
        Ok(reports)
    })
}

fn run_scenario(
    found: &FoundProfile,
    start: Option<&CheckedProfile>,
    document: &Document,
    parsed: &Parsed,
    mut progress: Progress,
) -> Result<ScenarioReport> {
    if start.is_none() && found.form == Form::NoProfile && !found.holder.is_some_and(Snapshot::is_one) {
        return Err(invalid(
            found.node.span,
            "\"storage-profile\" is missing; only steps that run on a snapshot need none".to_owned(),
        ));
    }
    let site = found.site(document, parsed);
    let own = CheckedProfile::new(found, site, Fragments::Refused)?;
    let opened = start.unwrap_or(&own);
    progress.diagnostics.clone_from(&opened.diagnostics);
    if let (Some(Ok(stored)), Ok(ignored)) = (start.map(|start| &start.profile), &own.profile)
        && !stored.changes(ignored).is_empty()
    {
        let help = "to rehearse a change, use a set-layout or update-profile step";
        let finding = Finding::general(
            Severity::Warning,
            "profile-replaced",
            "",
            "the snapshot's profile is used, not this one".to_owned(),
            help,
        );
        progress.diagnostics.push(site.place(finding));
    }

    if let Some(stray) = found.holder.map(stray_key).transpose()?.flatten() {
        progress.diagnostics.push(document.locate(stray));
    }

    let mut settings = opened.settings.clone();
    if own.has_version && !opened.has_version {
        settings.context.version = own.settings.context.version;
        progress.diagnostics.retain(|diagnostic| diagnostic.code != "assumed-version");
    } else if own.has_version && own.settings.context.version != settings.context.version {
        let message = format!("the snapshot's version, {}, is used, not this one", settings.context.version);
        let help = "to rehearse an upgrade, use an upgrade step";
        progress.diagnostics.push(site.place(Finding::general(
            Severity::Warning,
            "profile-replaced",
            "",
            message,
            help,
        )));
    }
    let warehouse = opened.warehouse_with(settings);
    let result = warehouse
        .as_ref()
        .map_or_else(|refusal| refusal.clone().into(), |warehouse| Outcome::from(warehouse.profile()));
    let expect = found.holder.and_then(|holder| holder.get("expect"));
    if expect.is_some() {
        progress.diagnostics.retain(|diagnostic: &Diagnostic| {
            result.refusal().is_none_or(|refusal| refusal.error != diagnostic.code)
        });
    }
    progress.judge(&result, expect, site, None)?;
    let steps = steps_of(found.holder)?;
    let mut contents = None;
    if let Ok(warehouse) = warehouse {
        let mut session = Session::new(warehouse);
        session.run_all(steps, document, parsed, &mut progress)?;
        contents = (progress.titles.is_some() && session.warehouse.entries_made() <= MAX_ENTRIES_DRAWN)
            .then(|| session.contents());
    }
    Ok(ScenarioReport {
        name: own.name,
        result,
        passed: progress.refused + progress.failed_expectations == 0,
        progress,
        contents,
    })
}

/// The document's first scenario or profile as strict JSON, in the current format. Of a credential it keeps only
/// the type, without which some profiles are refused.
pub(crate) fn clean_scenario(document: &Document) -> Result<Value> {
    const KEPT: [&str; 7] = [
        "name",
        "storage-validation",
        "delete-profile",
        "lakekeeper-version",
        "reserved-namespaces",
        "expect",
        "steps",
    ];
    let document = Document::new(document.name(), document.source().without_secrets().into_bytes())?;
    document.read(|parsed| {
        let mut scenario = Value::Null;
        each_profile(parsed, &mut |found| {
            if scenario.is_null() {
                let opened =
                    CheckedProfile::new(&found, found.site(&document, parsed), Fragments::Completed)?;
                scenario["lakepath-scenario"] = FORMAT_VERSION.into();
                scenario["storage-profile"] = opened.profile.map_or(opened.json, |profile| profile.to_json());
                for (key, node) in KEPT
                    .iter()
                    .filter_map(|key| Some((*key, crate::lakekeeper::scenario::child(found.holder?, key)?)))
                {
                    scenario[key] = json_with_variables(node);
                }
                if let Some(kind) = found.holder.and_then(crate::lakekeeper::scenario::credential_type) {
                    scenario["storage-credential"]["credential-type"] = kind.into();
                }
            }
            Ok(())
        })?;
        Ok(scenario)
    })
}
