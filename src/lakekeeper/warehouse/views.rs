//! Views' default namespaces. The server stores them by id, so they follow a move and hold off a drop.

use super::names::dotted;
use super::{Map, NamespaceId, ROOT, State, TabularId, Warehouse};
use crate::layout::Refusal;

#[derive(Clone, Default)]
pub(super) struct Defaults {
    /// Of each version, the current one last. [`ROOT`] is none.
    by_view: Map<TabularId, Vec<NamespaceId>>,
    /// Every view that has ever named the namespace.
    by_namespace: Map<NamespaceId, Vec<TabularId>>,
}

impl Warehouse {
    /// Gives a view a new current version. A path that leads nowhere is stored as none.
    pub(crate) fn add_view_version(&mut self, view: TabularId, default_namespace: &[&str]) {
        let namespace = self.find_namespace(default_namespace).unwrap_or(ROOT);
        let versions = self.defaults.by_view.entry(view).or_default();
        if !versions.contains(&namespace) {
            self.defaults.by_namespace.entry(namespace).or_default().push(view);
        }
        versions.retain(|&earlier| earlier != namespace);
        versions.push(namespace);
    }

    pub(crate) fn trim_view_history(&mut self, view: TabularId) {
        self.defaults.by_view.get_mut(&view).map(|versions| versions.drain(..versions.len() - 1));
    }

    pub(crate) fn default_namespace(&self, view: TabularId) -> NamespaceId {
        self.defaults.by_view.get(&view).and_then(|versions| versions.last().copied()).unwrap_or(ROOT)
    }

    /// The views of which any version has this default namespace, soft-deleted ones too. One may come twice.
    pub(crate) fn views_on(&self, namespace: NamespaceId) -> impl Iterator<Item = TabularId> {
        let views = self.defaults.by_namespace.get(&namespace).into_iter().flatten().copied();
        views.filter(move |view| {
            self.tabular(*view).state != State::Gone && self.defaults.by_view[view].contains(&namespace)
        })
    }

    /// `subtree` is all that a drop takes, and the views inside it go with it.
    pub(super) fn check_no_view_on(&self, subtree: &[NamespaceId]) -> Result<(), Refusal> {
        let is_outside = |&view: &TabularId| {
            let home = self.tabular(view).namespace;
            let mut above =
                std::iter::successors(Some(home), |&id| (id != ROOT).then(|| self.namespace(id).parent));
            !above.any(|id| Some(&id) == subtree.last())
        };
        let Some((id, view)) = subtree.iter().find_map(|&id| Some((id, self.views_on(id).find(is_outside)?)))
        else {
            return Ok(());
        };
        let message = format!(
            "{} is the default namespace of a version of the view {}",
            dotted(&self.namespace(id).path),
            self.full_name(view)
        );
        let help =
            "commit that view with another \"default-namespace\" and \"trim-history\": true, or drop it";
        Err(self.blamed_on_tabular(Refusal::new(409, "NamespaceNotEmptyException", message), view).help(help))
    }
}
