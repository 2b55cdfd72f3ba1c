//! The layout half, natively: the recorded answers, and properties of random warehouses.

mod lints;
mod overlap;
mod plans;
mod recorded;
mod schemas;
mod simulator;
mod support;
