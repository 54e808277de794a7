"""The `isl` command: arguments in, one call, messages out."""
