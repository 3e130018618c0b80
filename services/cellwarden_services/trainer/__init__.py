"""The service that trains models on labelled samples."""
