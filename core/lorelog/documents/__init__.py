"""What a repository's own files say, searched in place: instructions, rules and decision records.

Nothing here becomes an entry or is synced, and no text is stored. Read `documents.py` first. Below
it, `listing.py` finds the files that `kinds.py` names, `document.py` reads one into parts with the
help of `sections.py`, and `index.py` keeps the parts' terms and vectors in step with the files.
"""
