"""A workspace under load: many connected devices, while it extracts facts and answers recalls."""

CONNECTING = "All connecting at once, and catching up"
