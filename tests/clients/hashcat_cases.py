"""Has hashcat crack known passwords, in several hash and attack modes."""

import base64
import hashlib
import subprocess
from collections.abc import Callable
from pathlib import Path

from report_case import report_case

FILES = {"words": "tin\nindium\nzinc\nlead\n", "rules": ":\nc $7\nr\n"}
SALT = b"gallium"


def plain(algorithm: str) -> Callable[[bytes], str]:
    return lambda password: hashlib.new(algorithm, password).hexdigest()


def with_salt(prefix: str, key: bytes) -> str:
    return ":".join([prefix, base64.b64encode(SALT).decode(), base64.b64encode(key).decode()])


def pbkdf2(password: bytes) -> str:
    return with_salt("sha1:200", hashlib.pbkdf2_hmac("sha1", password, SALT, 200))


def scrypt(password: bytes) -> str:
    key = hashlib.scrypt(password, salt=SALT, n=1024, r=1, p=1, dklen=32)
    return with_salt("SCRYPT:1024:1:1", key)


# A name, the options, what follows the hashes, the hash function and the passwords.
CASES: list[tuple[str, str, str, Callable[[bytes], str], list[str]]] = [
    ("MD5 by mask", "-m 0 -a 3 -O", "?u?l?l?d?d", plain("md5"), ["Ind49", "Tin50", "Zzz99"]),
    ("SHA-1 by rules", "-m 100 -a 0 -r rules", "words", plain("sha1"), ["Indium7", "cniz"]),
    ("SHA-256 of pairs", "-m 1400 -a 1 -O", "words words", plain("sha256"), ["tinlead", "zinctin"]),
    ("SHA3-512, hybrid", "-m 17600 -a 6", "words ?d?d", plain("sha3_512"), ["lead82", "zinc30"]),
    ("PBKDF2", "-m 12000 -a 0", "words", pbkdf2, ["indium", "lead"]),
    ("scrypt", "-m 8900 -a 0", "words", scrypt, ["tin", "zinc"]),
]


def main() -> None:
    for name, text in FILES.items():
        Path(name).write_text(text)
    for name, options, candidates, digest, passwords in CASES:
        expected = {f"{digest(password.encode())}:{password}" for password in passwords}
        # With one hash that it cannot crack, hashcat tries every candidate.
        hashes = [digest(password.encode()) for password in [*passwords, "absent"]]
        Path("hashes").write_text("\n".join(hashes) + "\n")
        command = f"hashcat --quiet --potfile-disable {options} hashes {candidates}"
        output = subprocess.run(command.split(), stdout=subprocess.PIPE, text=True).stdout
        report_case(name, len(set(output.split()) ^ expected), 0)


if __name__ == "__main__":
    main()
