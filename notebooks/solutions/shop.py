"""Let the solved lessons import the shop, which is one folder up."""

import importlib
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
del sys.modules["shop"]  # This file gives up its name, and the real package takes it.
importlib.import_module("shop")
