"""Seeds that derive from what a job is, never from when it runs."""

import hashlib


def seed_for(*name: object) -> int:
    """A 31-bit seed for a name such as `(study seed, "train", run, model)`."""
    return int.from_bytes(hashlib.sha256("/".join(map(str, name)).encode()).digest()[:4]) >> 1
