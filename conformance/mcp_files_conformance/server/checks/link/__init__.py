"""Upload links. No text defines them, so other servers answer only to the base protocol's rules for round trips."""
