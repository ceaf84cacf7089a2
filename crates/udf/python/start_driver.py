"""Runs a driver. The arguments are two pipes to pigiron, the driver's source, and then the driver's own `sys.argv`."""

import sys

from pigiron_driver.main import main

sys.exit(main(sys.argv[1:]))
