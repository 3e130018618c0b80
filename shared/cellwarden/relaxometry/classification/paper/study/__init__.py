"""The paper's studies, repeated on any labelled samples."""
