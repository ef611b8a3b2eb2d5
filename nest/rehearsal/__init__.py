"""The real harness against a scripted API in an isolated home: for the demo, doctor and tests."""
