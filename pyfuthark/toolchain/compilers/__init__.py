"""Finding, fetching and running Futhark and a C compiler."""
