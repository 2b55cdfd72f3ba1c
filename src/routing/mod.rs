//! From a connection string and options to a plan.
