"""A study as a whole: its parameters, its folder, and the presets that `synthtrial init` offers."""
