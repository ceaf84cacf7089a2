"""What pigiron runs. Even a Python too old for the worker can parse this file, and say so."""

import os
import sys

OLDEST = (3, 9)

if sys.version_info < OLDEST:
    sys.exit("pigiron needs Python 3.9 or later, and " + sys.executable + " is " + sys.version.split()[0])

# First, so that a copy of Pig's own `pig_util` beside the user's file does not stand in for ours.
sys.path.insert(0, os.path.dirname(__file__))

if __name__ == "__main__":
    from pigiron_worker.serve import serve

    serve()
