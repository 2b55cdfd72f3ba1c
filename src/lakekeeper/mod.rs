//! What a Lakekeeper server would answer.

pub mod lint;
pub mod plan;
pub mod report;
pub mod scenario;
pub mod warehouse;
