"""Ed25519, and the file of private keys."""

import re
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from passdown.private_files import replacing
from passdown_domain.errors import Malformed
from passdown_domain.limits import limit
from passdown_domain.proofs.notes import Sign
from passdown_domain.text import decode_text

KEY_FILE_MAX = limit("signing_key_file_max_bytes", 2**16)

_BLOCK = re.compile(r"-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----", re.DOTALL)


def check_signature(public_key: bytes, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public_key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


class KeyFile:
    """Private keys as PEM, the newest last. Earlier ones stay, since a backup or an imported log may name them.

    The file is read at each use, so that a rotation needs no restart.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def signer(self, public_key: bytes) -> Sign | None:
        return next((key.sign for key in self._keys() if _public(key) == public_key), None)

    def newest(self) -> bytes | None:
        keys = self._keys()
        return _public(keys[-1]) if keys else None

    def add(self) -> bytes:
        """Make a key, and return its public half once the private one is on the disk."""
        keys = [*self._keys(), Ed25519PrivateKey.generate()]
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        with replacing(self.path.resolve()) as file:
            file.writelines(key.private_bytes(*form) for key in keys)
        return _public(keys[-1])

    def _keys(self) -> list[Ed25519PrivateKey]:
        try:
            with self.path.open("rb") as file:
                raw = file.read(KEY_FILE_MAX + 1)
        except FileNotFoundError:
            return []
        if len(raw) > KEY_FILE_MAX:
            raise Malformed(f"{self.path} has more than {KEY_FILE_MAX:,} bytes, so it is not a file of signing keys.")
        text = decode_text(raw, str(self.path))
        keys = [key for block in _BLOCK.findall(text) if (key := _loaded(block))]
        if text.strip() and (not keys or len(keys) != text.count("-----BEGIN")):
            raise Malformed(
                f"{self.path} must hold only Ed25519 private keys, as PEM with no passphrase. "
                "`openssl genpkey -algorithm ed25519` makes one."
            )
        return keys


def _loaded(block: str) -> Ed25519PrivateKey | None:
    try:
        key = serialization.load_pem_private_key("\n".join(map(str.strip, block.split("\n"))).encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, Ed25519PrivateKey) else None


def _public(key: Ed25519PrivateKey) -> bytes:
    return key.public_key().public_bytes_raw()
