"""What every layer uses: encoding, times, paths, git, HTTP and the operating system."""
