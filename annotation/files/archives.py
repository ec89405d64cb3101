import zlib
from zipfile import BadZipFile

# What reading a damaged zip, or the wrong one, can raise.
UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError)
