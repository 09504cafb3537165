"""The accidents that happen to a file, by name."""

import os
from pathlib import Path

DAMAGES = {
    "missing": Path.unlink,
    "empty": lambda path: os.truncate(path, 0),
    "cut_in_header": lambda path: os.truncate(path, 11),
    "cut_in_half": lambda path: os.truncate(path, path.stat().st_size // 2),
    "last_byte_lost": lambda path: os.truncate(path, path.stat().st_size - 1),
    "web_page": lambda path: path.write_text("<!DOCTYPE html><html><body>404 Not Found</body></html>\n" * 20),
}
