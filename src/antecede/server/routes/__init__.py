"""Each route parses, calls the library and presents."""
