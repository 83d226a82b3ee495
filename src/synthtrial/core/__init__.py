"""What every stage needs: errors, parameters, files, seeds, progress and jobs. Imports no torch."""
