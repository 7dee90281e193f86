"""Conversion of user-defined names to file names."""

import hashlib
import re


def to_file_name(name: str) -> str:
    """Return `name` if it is a safe file name, or else a sanitized form with a hash of `name`."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]*", name):
        return name
    sanitized = re.sub(r"[^A-Za-z0-9+]+", "_", name).strip("_+")[:60]
    return f"{sanitized or 'x'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
