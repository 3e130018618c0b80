"""The paper's recipe as it is written, and its studies."""
