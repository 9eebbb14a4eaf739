"""Throwaway certificates."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

PASSPHRASE = "throwaway"
_USAGES = (
    "digital_signature content_commitment key_encipherment data_encipherment key_agreement key_cert_sign crl_sign "
    "encipher_only decipher_only"
)


class Authority:
    def __init__(self, folder, name="Test root"):
        self._folder, self._name, self._key = folder, name, ec.generate_private_key(ec.SECP256R1())
        self.root = folder / f"{name}.pem"
        self.root.write_bytes(self._issue(name, self._key, "key_cert_sign").public_bytes(serialization.Encoding.PEM))

    def signer(self, name, usage="digital_signature", days=30):
        """The path of a PKCS#12 file."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self._folder / f"{name}.p12"
        locked = serialization.BestAvailableEncryption(PASSPHRASE.encode())
        path.write_bytes(
            pkcs12.serialize_key_and_certificates(b"", key, self._issue(name, key, usage, days), None, locked)
        )
        return path

    def _issue(self, name, key, usage, days=30):
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]))
            .issuer_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, self._name)]))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(days=10))
            .not_valid_after(now + timedelta(days=days))
            .add_extension(x509.BasicConstraints(ca=key is self._key, path_length=None), critical=True)
            .add_extension(x509.KeyUsage(**{one: one == usage for one in _USAGES.split()}), critical=True)
            .sign(self._key, hashes.SHA256())
        )
