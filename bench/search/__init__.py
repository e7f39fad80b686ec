"""The speed of recall, and of becoming searchable, beside Chroma and mem0 with the same model.

Every store embeds inside the timing. `search` checks that no hit is outside the filter, and reports
how often the fact behind a question was found and the overlap with exact search. Lorelog's recall
also ranks by keyword, and its write is also signed, screened and flushed to disk.
"""
