//! A LanceDB connection: table and namespace calls, dispatched as each route does.
