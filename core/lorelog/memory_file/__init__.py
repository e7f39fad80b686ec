"""Personal entries as a text file that stays current, and that any editor may change.

An editor may save a copy that it loaded long ago, so the file says what it was made from. Its first
line numbers the copy, and each entry's line ends in a mark that names the entry and its version.
A save is compared with that, never with the present, and applying it twice changes nothing.

    file             `Memory.file`: turning it on and off
    watch            looks before and after each call; all that a home without the file loads
    file_sync        one round: apply what was saved, then write what is current
    lines            the format
    layout           the user's order and comments
    folder           replacing the file without losing a save, and erasing beside it
    erasure          finding what is forgotten in comments and editors' files
    encodings        searching those files, whatever they were saved as
    table            which entries have a line, and what each copy has saved; it holds no text
    line_projection  keeps that table up with the entries
    saving           what a saved copy asks for
    edits            its changed lines
    additions        its new lines
    removals         the lines that it lacks
"""
