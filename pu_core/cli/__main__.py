"""python -m pu_core.cli"""

import sys

from pu_core.cli import main

if __name__ == "__main__":
    sys.exit(main())
