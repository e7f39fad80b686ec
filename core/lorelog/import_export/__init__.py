"""Entries coming in from files, and going out to them.

documents               a file, a stream or a folder, as text
detect                  which format each document is in
formats                 one module a format, which turns a document into findings
rows, json_rows, notes  what several formats are made of: named values, JSON, Markdown
results                 what a format gives: records, problems, rows left out, remarks
importer                checks the records and stores those that `dedupe` finds new
exporter                the way out
"""
