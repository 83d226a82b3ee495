"""What the stages hand each other: one type for each stage's output, with its paths and columns."""
