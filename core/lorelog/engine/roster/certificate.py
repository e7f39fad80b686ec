"""A device's self-signed TLS certificate, made from its signing key."""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from lorelog.engine.log.keys import Key


def certificate_of(key: Key) -> bytes:
    """In DER. The same key always gives the same bytes, and no clock is too wrong for them."""
    private = Ed25519PrivateKey.from_private_bytes(key.seed)
    # OpenSSL finds a trusted certificate by its subject, so no two may share one.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, key.public.hex()[:32])])
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(private.public_key())
        .serial_number(1)
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(private, algorithm=None)
        .public_bytes(serialization.Encoding.DER)
    )
