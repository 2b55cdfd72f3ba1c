//! Attribution of a bucket listing to the tables of a catalog.
