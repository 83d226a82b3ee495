"""Which images a source holds, with their classes, patients, split and masks."""
