"""`python -m aha_plugin`, which `accelerate launch -m aha_plugin` needs."""

import sys

from aha_plugin.cli import main

sys.exit(main())
