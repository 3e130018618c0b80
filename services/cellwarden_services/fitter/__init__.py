"""The service that analyses raw measurements."""
