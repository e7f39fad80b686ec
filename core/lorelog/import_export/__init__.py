"""Imports entries from files, ours and other tools', and exports them. Start with `importer`.

sources                 reads all that is to be imported, before anything is stored
documents               a file, a stream or a folder, as text
detect                  which format each document is in
formats                 one module a format, which turns a document into findings
rows, json_rows, notes  what several formats are made of: named values, JSON, Markdown
results                 what a format gives: records, problems, rows left out, remarks
importer                checks the records and stores those that `dedupe` finds new
exporter                writes every entry in one of our own formats
"""
