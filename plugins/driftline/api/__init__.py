"""The Python front end: the public functions that join several layers."""
