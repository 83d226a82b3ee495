"""Where and how work runs: hardware settings, cached jobs and workers. Nothing here is a study parameter."""
