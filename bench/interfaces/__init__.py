"""Every feature through every interface, in homes of several sizes."""
