"""The service that owns the records and answers over HTTP."""
