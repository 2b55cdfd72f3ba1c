use crate::lakekeeper::lint::Finding;
use crate::lakekeeper::lint::witness::Witness;
use crate::lakekeeper::warehouse::Settings;
use crate::layout::Profile;

lint! {
    /// The layout is sound, but forbids some namespace moves.
    ///
    /// Under `full-hierarchy` no namespace can change its parent. If the namespace template holds
    /// `{name}`, none can be renamed either. Tables can always be renamed and moved.
    ///
    /// Use `{uuid}` as the namespace template to allow renames, or `tabular-only` to allow both.
    "forbidden-moves", Note, Layout(check)
}

fn check(profile: &Profile, settings: &Settings) -> Option<Finding> {
    profile.layout().namespace_template().filter(|template| template.has_uuid())?;
    let witness = Witness::new(profile, settings).namespace(&["sales"]);
    let (message, witness) = match profile.layout().forbids_move(true, false) {
        true => (
            "namespaces can be neither renamed nor moved under this layout",
            witness.move_namespace(&["sales"], &["revenue"]),
        ),
        false => {
            let witness = witness.namespace(&["sales", "eu"]).move_namespace(&["sales", "eu"], &["eu"]);
            ("namespaces can be renamed, but not given another parent under this layout", witness)
        }
    };
    let finding = Finding::new(
        "storage-layout.namespace",
        message.to_owned(),
        "tables can still be renamed and moved; under a flat layout, so can namespaces without children",
    );
    Some(finding.witness(witness.ending_in_refusal("a move that the layout forbids")))
}
