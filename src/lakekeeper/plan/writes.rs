//! Each request that changes the server: a move's actions, and what the simulator does not keep.

use super::effects::{counted, tag_text};
use super::state::{MARKER, State};
use crate::base::io::Properties;
use crate::iceberg::snapshot::{Grant, Tag};
use crate::lakekeeper::warehouse::{Action, Course, Ends, Map, NamespaceId, TabularId};
use crate::layout::Location;

type Path = Vec<String>;

/// The server takes no more in one request.
const GRANTS_AT_ONCE: usize = 100;

pub enum Write {
    Create {
        path: Path,
        properties: Properties,
    },
    Tag(Path, Tag),
    Grant(Path, Vec<Grant>),
    /// Gives a view back the limit on its history that trimming replaced.
    Untrim {
        view: TabularId,
        namespace: Path,
        entries: Option<String>,
    },
    Unmark(Path),
    /// One that is a request as it stands.
    Plain(Action),
}

impl Write {
    /// Neighbours with the same number do not depend on each other.
    pub fn group(&self) -> Option<u8> {
        Some(match self {
            Self::Tag(..) | Self::Grant(..) | Self::Plain(Action::Protect(_)) => 0,
            Self::Plain(Action::Rename { .. }) => 1,
            Self::Plain(Action::Repoint { .. }) => 2,
            Self::Untrim { .. } | Self::Unmark(_) => 3,
            _ => return None,
        })
    }

    /// The same whichever state it is told in.
    pub fn sentence(&self, state: &State) -> String {
        let view = |namespace: &Path, view: &TabularId| {
            format!("{}.{}", namespace.join("."), state.warehouse.tabular_name(*view))
        };
        match self {
            Self::Create { path, .. }
            | Self::Plain(Action::CreateParent(path) | Action::Copy { path, .. }) => {
                format!("Create the namespace {}.", path.join("."))
            }
            Self::Tag(path, tag) => format!("Give {} {}.", path.join("."), tag_text(tag)),
            Self::Grant(path, grants) => {
                format!("Copy {} to {}.", counted(grants.len(), "grant"), path.join("."))
            }
            Self::Untrim { view: id, namespace, .. } => {
                format!("Let the view {} keep a history again.", view(namespace, id))
            }
            Self::Unmark(path) => format!("Mark {} as finished.", path.join(".")),
            Self::Plain(Action::Protect(path)) => format!("Protect {}.", path.join(".")),
            Self::Plain(Action::Rename { tabular, to }) => {
                format!("Rename {} to {}.", state.tabular_name(*tabular), view(to, tabular))
            }
            Self::Plain(Action::Repoint { view: id, namespace, default }) => {
                let default = if default.is_empty() { "none".to_owned() } else { default.join(".") };
                format!(
                    "Leave the view {} one version, with the default namespace {default}.",
                    view(namespace, id)
                )
            }
            Self::Plain(Action::Drop { path, .. }) => format!("Drop the empty namespace {}.", path.join(".")),
            Self::Plain(Action::Move { from, to, .. }) => {
                format!("Move {} to {}.", from.join("."), to.join("."))
            }
            Self::Plain(Action::SetLayout(layout)) => format!("Switch the warehouse to the layout {layout}."),
        }
    }
}

/// The folder to ask for when an old namespace is made again, unless the layout gives it that one.
fn former_location(tree: &State, id: NamespaceId) -> Option<String> {
    let (namespace, warehouse) = (tree.warehouse.namespace(id), &tree.warehouse);
    let location = namespace.location.clone()?;
    let has_id = location.contains(&namespace.uuid.to_string());
    let is_admitted = Location::parse(&format!("{}/", location.trim_end_matches('/')))
        .is_ok_and(|each| warehouse.profile().admit(each).is_ok());
    (is_admitted && (has_id || location != warehouse.folder_by_layout(id))).then_some(location)
}

/// `actions` lead from `state`, in which the members of `tree` are at `ends`, to `side`.
pub fn writes(
    tree: &State,
    state: &State,
    course: &Course,
    ends: &[Ends],
    actions: Vec<Action>,
    side: usize,
) -> Vec<Write> {
    let (mut all, mut last) = (Vec::new(), Vec::new());
    let (mut members, mut repointed, mut homes) = (Map::default(), Map::default(), Map::default());
    for (member, ends) in course.members.iter().zip(ends) {
        members.extend(ends[1 - side].map(|source| (source, member)));
        last.extend(
            ends[side]
                .filter(|&copy| state.marker(copy).is_some())
                .map(|_| Write::Unmark(member.paths[side].clone())),
        );
    }
    for action in actions {
        match action {
            Action::Copy { source, copy, path } => {
                if let (None, Some(member)) = (copy, members.get(&source)) {
                    let mut properties = state.details(source).properties.clone().unwrap_or_default();
                    properties.insert(MARKER.to_owned(), member.uuid.to_string());
                    properties.extend(
                        former_location(tree, member.id)
                            .filter(|_| side == 0)
                            .map(|folder| ("location".to_owned(), folder)),
                    );
                    all.push(Write::Create { path: path.clone(), properties });
                    last.push(Write::Unmark(path.clone()));
                }
                // A namespace without the mark is whole, and may have been changed on purpose.
                if copy.is_none_or(|copy| state.marker(copy).is_some()) {
                    furnish(state, source, copy, &path, &mut all);
                }
            }
            action => {
                match &action {
                    Action::Rename { tabular, to } => drop(homes.insert(*tabular, to.clone())),
                    Action::Repoint { view, .. } => drop(repointed.insert(*view, ())),
                    _ => {}
                }
                all.push(Write::Plain(action));
            }
        }
    }
    let mut untrimmed = Vec::new();
    for (view, tabular) in (0..).zip(&state.taken.snapshot.tabulars) {
        let planned = tabular
            .uuid
            .and_then(|uuid| tree.tabulars.get(&uuid))
            .map(|&id| tree.view(id))
            .filter(|view| view.sql.is_some());
        let now = &state.view(view).history_entries;
        let is_trimmed = repointed.contains_key(&view) || planned.is_some() && now.as_deref() == Some("1");
        let entries =
            planned.filter(|_| now.as_deref() == Some("1")).map_or(now, |planned| &planned.history_entries);
        if is_trimmed && entries.as_deref() != Some("1") {
            let namespace = homes.remove(&view).unwrap_or_else(|| tabular.namespace.clone());
            untrimmed.push(Write::Untrim { view, namespace, entries: entries.clone() });
        }
    }
    all.into_iter().chain(untrimmed).chain(last).collect()
}

fn furnish(
    state: &State,
    source: NamespaceId,
    copy: Option<NamespaceId>,
    path: &Path,
    writes: &mut Vec<Write>,
) {
    let (wanted, present) = (state.details(source), copy.map(|copy| state.details(copy)));
    let lacks_tag =
        |tag: &&Tag| !present.and_then(|copy| copy.tags.as_ref()).is_some_and(|tags| tags.contains(tag));
    writes.extend(
        wanted.tags.iter().flatten().filter(lacks_tag).map(|tag| Write::Tag(path.clone(), tag.clone())),
    );
    let lacks_grant = |grant: &&Grant| {
        !present.and_then(|copy| copy.grants.as_ref()).is_some_and(|grants| grants.contains(grant))
    };
    let grants: Vec<_> = wanted.grants.iter().flatten().filter(lacks_grant).cloned().collect();
    writes.extend(grants.chunks(GRANTS_AT_ONCE).map(|grants| Write::Grant(path.clone(), grants.to_vec())));
}
