"""What the service keeps in SQLite: one module for each kind of thing."""
