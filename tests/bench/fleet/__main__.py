"""`python -m tests.bench.fleet`"""

import signal
import sys

from tests.bench.fleet.run import main

signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that this too stops the servers.
sys.exit(main())
