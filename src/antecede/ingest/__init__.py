"""Turning what readers yield into changes to a store."""
