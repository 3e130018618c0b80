"""The `cellwarden` command."""
