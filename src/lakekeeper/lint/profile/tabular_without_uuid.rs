use crate::lakekeeper::lint::Finding;
use crate::lakekeeper::lint::witness::Witness;
use crate::lakekeeper::warehouse::Settings;
use crate::layout::Profile;

lint! {
    /// The tabular template has no `{uuid}`, so a name can be used only once.
    ///
    /// A renamed or soft-deleted table keeps its folder, and a new table of the old name is refused
    /// with `LocationAlreadyTaken`. That breaks tools that build under a temporary name and swap,
    /// such as dbt, on their second run.
    ///
    /// Use `{name}-{uuid}`.
    "tabular-without-uuid", Warning, Layout(check)
}

fn check(profile: &Profile, settings: &Settings) -> Option<Finding> {
    let template = Some(profile.layout().tabular_template()).filter(|template| !template.has_uuid())?;
    let rename =
        [("namespace", ["sales"][..].into()), ("name", "orders".into()), ("to-name", "orders_old".into())];
    let witness = Witness::new(profile, settings).namespace(&["sales"]).table(&["sales"], "orders");
    let witness = witness.step("rename-table", &rename).table(&["sales"], "orders");
    let message = "without {uuid}, a table cannot be created under a name that a renamed or soft-deleted table once had";
    let fixed = template.with_uuid();
    let finding = Finding::new(
        "storage-layout.tabular",
        message.to_owned(),
        "add {uuid}, so that every table gets a folder of its own",
    );
    Some(
        finding
            .fix(format!("Use {fixed}"), &fixed)
            .witness(witness.ending_in_refusal("rename a table, then create it again")),
    )
}
