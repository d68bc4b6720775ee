"""The `pyfuthark` command: one module a subcommand."""
