"""Recognises credentials in text, so that they never enter a log.

A result is the name of a rule and never the text that matched. Importing this package loads
nothing outside it, not even `re`, because agent hooks import it on every event. Start with
`find`, and then read the two tables, `rules` and `forms`.

    find         picks the few rules and forms worth trying on a text
    rules        the table for every text, new or stored: what each kind of secret looks like
    matching     runs one rule or form
    lookalikes   tells a rule's secret from a placeholder or a name of the same shape
    forms        the table for new text only: the places in which people write a credential
    labels       the words for a credential, in many languages
    reading      finds a form's values, and weighs the words around them
    values       says where such a value ends, and whether it is a credential
    randomness   tells generated strings from written ones
    pasted       finds a secret that lies in several lines or rows, each of which would be an entry
    mask         replaces secrets in text that is recorded
    screen       a bulk filter over raw bytes, built from the same tables
"""

from lorelog.secrets.find import find_secret, find_secret_in
from lorelog.secrets.mask import mask_secrets
from lorelog.secrets.rules import RULES_VERSION

__all__ = ["RULES_VERSION", "find_secret", "find_secret_in", "mask_secrets"]
