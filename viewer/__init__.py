"""Everything that people look at: the window, videos, learning curves and the progress display."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
