//! The HTTP API of the edge function: routing, access rules and error mapping.
