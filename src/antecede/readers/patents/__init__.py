"""The formats of patent offices and patent databases, one file each."""
