"""Are the synthetic images any good, and are they copies?"""
