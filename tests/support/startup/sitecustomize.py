"""On the path of every process that a test starts. A password's million rounds of hashing would only cost time."""

import hashlib

in_full = hashlib.pbkdf2_hmac
hashlib.pbkdf2_hmac = lambda name, password, salt, rounds, length=None: in_full(name, password, salt, 1, length)
