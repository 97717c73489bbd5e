"""One module a subcommand, each with a `main`, so that a command loads only what it needs."""
