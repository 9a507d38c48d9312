"""Where the source and the build under test lie. CTest names the program."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["KITH_PROGRAM"])
BUILD = PROGRAM.parent
