"""Methods, numbers and findings in words, for the terminal, the report and the model card."""
