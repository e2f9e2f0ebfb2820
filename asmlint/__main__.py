"""`python -m asmlint`."""

import sys

from asmlint.cli import main

sys.exit(main())
