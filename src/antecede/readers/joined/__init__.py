"""Databases that come as many tables, joined on disk."""
