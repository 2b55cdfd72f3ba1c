//! The simulated Lakekeeper catalog.
