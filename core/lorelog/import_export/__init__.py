"""Imports entries from files, ours and other tools', and exports them. Start with `importer`.

sources                 reads all that is to be imported, before anything is stored
paths                   which files of a folder are read, and which are excluded
source_files            what a file is called in its entries, and which repository it belongs to
documents               a file or a stream, as text
detect                  which format each document is in
formats                 one module a format, which turns a document into findings
rows, json_rows, notes  what several formats are made of: named values, JSON, Markdown
blocks, pieces          cut Markdown into entries, each with the lines that govern it
results                 what a format gives: records, problems, rows left out, remarks
importer                checks the records and stores those that `dedupe` finds new
reimport                what a file gave before: which of that was forgotten, and which to retire
exporter                writes every entry in one of our own formats
"""
