"""Recognises credentials in text, so that they never enter a log.

A result is the name of a rule and never the text that matched. Importing this package loads
nothing outside it, not even `re`, because agent hooks import it on every event.

    rules        the table: what each kind of secret looks like
    find         picks the few rules worth trying on a text
    matching     runs one rule
    lookalikes   tells a secret from a placeholder or a name of the same shape
    randomness   tells generated strings from written ones
    mask         replaces secrets in text that is recorded
    screen       a bulk filter over raw bytes, built from the same table
"""

from lorelog.secrets.find import find_secret, find_secret_in
from lorelog.secrets.mask import mask_secrets
from lorelog.secrets.rules import RULES_VERSION

__all__ = ["RULES_VERSION", "find_secret", "find_secret_in", "mask_secrets"]
