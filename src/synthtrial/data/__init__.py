"""From the user's files to decoded images, a manifest and an audit. Imports no torch."""
