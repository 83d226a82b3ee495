"""A controlled trial of whether synthetic images give a better medical image classifier."""
