"""What every stage needs: errors, parameters, files, seeds and progress. Imports no torch."""
