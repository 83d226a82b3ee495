"""One study at several values of its parameters, as DVC experiments."""
