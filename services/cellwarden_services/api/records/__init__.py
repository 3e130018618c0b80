"""The database: its tables, its migrations, and each thing that is asked of it."""
