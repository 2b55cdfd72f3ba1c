//! The steps that reach the goal of a refused move.

use super::names::{MAX_DEPTH, is_addressable};
use super::step_json as step;
use super::{NamespaceId, ROOT, State, Warehouse};
use crate::layout::{Layout, Refusal};
use serde_json::Value;

/// A longer plan is no help to a reader, and making it would walk the warehouse.
const MAX_ENTRIES: usize = 200;

type Owned = Vec<String>;

struct Planner<'a> {
    warehouse: &'a Warehouse,
    /// The namespace to move, then its descendants, parents first.
    subtree: Vec<NamespaceId>,
    to: &'a [&'a str],
    steps: Vec<Value>,
}

impl Warehouse {
    pub(super) fn with_plan(&self, mut refusal: Refusal, from: &[&str], to: &[&str]) -> Refusal {
        let Some(source) =
            self.find_namespace(from).filter(|&id| id != ROOT && self.check_destination(to).is_ok())
        else {
            return refusal;
        };
        let Some(subtree) = self.small_subtree(source) else {
            return refusal
                .help("move the children out, deepest first, then the namespace, then the children back in");
        };
        let mut planner = Planner { warehouse: self, subtree, to, steps: Vec::new() };
        let help = if let Some(obstacle) = planner.obstacle() {
            obstacle
        } else if planner.layout_permits() {
            planner.move_one_by_one();
            "these steps get there and keep every id; no data moves"
        } else if planner.can_rebuild() {
            planner.rebuild();
            "these steps get there: new namespaces take over the tables, whose files stay; grants and properties are not carried over"
        } else {
            planner.switch_layout(&Layout::Default);
            planner.move_one_by_one();
            planner.switch_layout(self.layout());
            "these steps get there by lifting the guard for a moment; the folders keep their old names, and later children land outside them"
        };
        refusal.plan = planner.steps;
        refusal.help(help)
    }

    fn small_subtree(&self, source: NamespaceId) -> Option<Vec<NamespaceId>> {
        let mut subtree = vec![source];
        let mut visited = 0;
        while let Some(&id) = subtree.get(visited) {
            let children = &self.namespace(id).children;
            if subtree.len() + children.len() > MAX_ENTRIES {
                return None;
            }
            subtree.extend(children);
            visited += 1;
        }
        Some(subtree)
    }
}

impl Planner<'_> {
    fn path(&self, id: NamespaceId) -> &Owned {
        &self.warehouse.namespace(id).path
    }

    fn goal(&self, id: NamespaceId) -> Owned {
        let below = &self.path(id)[self.path(self.subtree[0]).len()..];
        self.to.iter().map(|&part| part.to_owned()).chain(below.iter().cloned()).collect()
    }

    /// Whether a namespace that stays where it is has the destination's first `depth` parts as its path.
    fn stays_at(&self, depth: usize) -> bool {
        self.warehouse.find_namespace(&self.to[..depth]).is_some_and(|id| !self.subtree.contains(&id))
    }

    /// Whether the destination is the source's own place or lies below it.
    fn ends_inside_source(&self) -> bool {
        self.warehouse.find_namespace(self.to.get(..self.path(self.subtree[0]).len()).unwrap_or_default())
            == Some(self.subtree[0])
    }

    fn obstacle(&self) -> Option<&'static str> {
        if self.stays_at(self.to.len()) {
            Some(
                "no steps get there while another namespace has that name: choose another, or move that one first",
            )
        } else if self.subtree.iter().any(|&id| self.goal(id).len() > MAX_DEPTH) {
            Some("no steps get there: its children would be more than 5 levels deep")
        } else {
            None
        }
    }

    fn layout_permits(&self) -> bool {
        let source = self.warehouse.namespace(self.subtree[0]);
        let is_one_move =
            self.subtree.len() == 1 && self.warehouse.check_layout_permits(&source.parts(), self.to).is_ok();
        is_one_move || !self.warehouse.layout().forbids_move(true, true)
    }

    fn create_missing_parents(&mut self) {
        for depth in (1..self.to.len()).filter(|&depth| !self.stays_at(depth)).collect::<Vec<_>>() {
            self.steps.push(step("create-namespace", &[("namespace", self.to[..depth].into())]));
        }
    }

    /// Only a namespace without children can move, so the others wait at the top level meanwhile.
    fn move_one_by_one(&mut self) {
        let source_waits = self.ends_inside_source() && self.to.len() > self.path(self.subtree[0]).len();
        let spare_names = (1..).map(|serial| format!("moving-{serial}"));
        let mut spare_names = spare_names.filter(|name| {
            self.warehouse.child(ROOT, name).is_none() && !super::names::same_name(name, self.to[0])
        });
        let waiting_places: Vec<Option<Owned>> = (0..self.subtree.len())
            .map(|index| spare_names.next().filter(|_| index > 0 || source_waits).map(|name| vec![name]))
            .collect();
        let entries: Vec<_> = self.subtree.iter().copied().zip(waiting_places).collect();
        for (id, place) in entries.iter().rev() {
            if let Some(place) = place {
                self.push_move(*id, self.path(*id).clone(), place.clone());
            }
        }
        self.create_missing_parents();
        for (id, place) in entries {
            self.push_move(id, place.unwrap_or_else(|| self.path(id).clone()), self.goal(id));
        }
    }

    fn push_move(&mut self, id: NamespaceId, from: Owned, to: Owned) {
        let fields = [("namespace", from.into()), ("to", to.into()), ("force", true.into())];
        self.steps
            .push(step("move-namespace", &fields[..2 + usize::from(self.warehouse.namespace(id).protected)]));
    }

    /// Staged and soft-deleted tabulars cannot be renamed, so they would be lost.
    fn can_rebuild(&self) -> bool {
        let namespaces = || self.subtree.iter().map(|&id| self.warehouse.namespace(id));
        !self.ends_inside_source()
            && namespaces().map(|namespace| namespace.tabulars.len()).sum::<usize>() <= MAX_ENTRIES
            && namespaces().all(|namespace| {
                namespace.path.iter().all(|part| is_addressable(part))
                    && namespace.tabulars.iter().all(|&id| self.warehouse.tabular(id).state == State::Live)
            })
    }

    fn rebuild(&mut self) {
        self.create_missing_parents();
        for &id in &self.subtree {
            let (namespace, goal) = (self.warehouse.namespace(id), Value::from(self.goal(id)));
            self.steps.push(step("create-namespace", &[("namespace", goal.clone())]));
            if namespace.protected {
                self.steps.push(step("protect-namespace", &[("namespace", goal.clone())]));
            }
            for &tabular in &namespace.tabulars {
                let op = format!("rename-{}", self.warehouse.tabular(tabular).kind.slug());
                let name = self.warehouse.tabular_name(tabular).into();
                self.steps.push(step(
                    &op,
                    &[
                        ("namespace", namespace.path.clone().into()),
                        ("name", name),
                        ("to-namespace", goal.clone()),
                    ],
                ));
            }
        }
        for namespace in self.subtree.iter().rev().map(|&id| self.warehouse.namespace(id)) {
            let fields = [("namespace", namespace.path.clone().into()), ("force", true.into())];
            self.steps.push(step("drop-namespace", &fields[..1 + usize::from(namespace.protected)]));
        }
    }

    fn switch_layout(&mut self, layout: &Layout) {
        self.steps.push(step("set-layout", &[("storage-layout", layout.to_json())]));
    }
}
