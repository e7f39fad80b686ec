"""The web page of `lorelog ui`.

`server` serves the files in `static` and answers the `calls` that they make. `sign_in` decides
which browsers may call, `change_stream` tells them when to ask again, and `background` embeds
and extracts while a page is open.
"""
