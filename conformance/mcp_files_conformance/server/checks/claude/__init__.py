"""The group that `--host claude` adds."""
