//! Advice on what Lakekeeper accepts but users come to regret.
