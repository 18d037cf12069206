"""The built-in plugins. Each module here is a plugin, found and registered like any other.

A module holds only its hooks, and names its factories by reference so that it imports at once.
"""
