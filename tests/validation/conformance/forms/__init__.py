"""The conformance suite's instruction forms, by group."""
