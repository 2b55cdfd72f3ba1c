//! The answers behind `check`, `preview`, `move`, `compare` and `simulate`.
