"""The model that a study hands over: saving it whole, and using it with no study and no network."""
