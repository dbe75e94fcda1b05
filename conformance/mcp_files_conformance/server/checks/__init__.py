"""Server checks and probes. Every module here is imported, and so registered, by `registry.all_cases`."""
