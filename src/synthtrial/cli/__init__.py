"""The `synthtrial` command: one file a subcommand, each importing its libraries only when called."""
