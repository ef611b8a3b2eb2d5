"""`python3 -m nest`, and the script that the launcher, the steward and the status line run."""

import os
import sys

if not __package__:
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from nest.cli import main

sys.exit(main())
