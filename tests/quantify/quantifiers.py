"""Create a quantifier without a config."""

from spikebench.config.programs import Programs
from spikebench.quantify.programs import configure_quantifier


def locate_quantifier(name, path=None, threads=1):
    return configure_quantifier(name, Programs(**{name: path} if path else {}), threads)
