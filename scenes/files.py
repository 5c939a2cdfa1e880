"""Reading a file's bytes or text, whichever editor or platform saved it."""

import codecs
import stat
from pathlib import Path

from .errors import SceneError

MAX_FILE_BYTES = 128 * 2**20

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path) -> bytes:
    """The content of an ordinary file of at most `MAX_FILE_BYTES`; a `SceneError` for anything else."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            cause = "this is a folder, not a file"
        elif not stat.S_ISREG(status.st_mode):
            cause = "this is not an ordinary file"
        elif status.st_size > MAX_FILE_BYTES:
            cause = f"the file has {status.st_size:,} bytes, and the limit is {MAX_FILE_BYTES:,}"
        else:
            return path.read_bytes()
    except FileNotFoundError:
        cause = "no such file"
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    except ValueError:
        cause = "this is not a possible file name"
    raise SceneError(path, "", cause)


def read_text(path: Path) -> str:
    """The text of a file, without a byte order mark and with every line ending as a line feed."""
    return decode(read_bytes(path), path)


def decode(data: bytes, path: Path, encoding: str = "utf-8") -> str:
    """The text in `data`, which is in `encoding` unless a byte order mark says otherwise."""
    if data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"byte 0x{data[error.start]:02x} is not {encoding.upper()} text; save the file as UTF-8"
        raise SceneError(path, f"line {line}", cause) from None
    if "\0" in text:
        raise SceneError(path, "", "this is binary data or UTF-16 with no byte order mark; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def exists(path: Path) -> bool:
    """Whether there is anything at a path that came from a file, and so may be too long or forbidden."""
    try:
        return path.exists()
    except OSError:
        return False
