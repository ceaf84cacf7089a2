"""Pig's scripting API, on top of pigiron. It runs on both Jython 2.7 and CPython 3."""
