"""Stores what a user of one release would keep, for `test_released.py` to read with every later release.

Run it with the release whose format is to be stored, checked out beside this one, and commit the new folder:

    PYTHONPATH=../release python tests/released/store.py tests/released/format_2

A stored folder is never edited or made again. The loans are synthetic, and the signing key is thrown away.
"""

import lzma
import os
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tomlkit
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12
from scipy.special import expit

PASSPHRASE = "throwaway"
SIGNER = "Test validation unit"
ROOT = "Throwaway root"
KEPT = ["bank.toml", "bank_checks.py", "build", "dossier", "loans.csv.gz", "recipe.toml", "root.crt", "scores.csv.gz"]
# The results for their size; the check so that no formatter or renaming tool can change a file whose hash is recorded.
PACKED = ["dossier/results.json", "bank_checks.py"]

RECIPE = """\
title = "Prêts à la consommation — потребительские кредиты"
policy = "bank.toml"
replicates = 200

[data]
path = "loans.csv.gz"
synthetic = true
target = "bad"
id = "loan"
date = "issued"
amount = "principal"
term_months = "months"
segments = ["branch"]
features = ["burden", "tenure", "housing"]

[split]
shares = { train = 0.5, validation = 0.25, test = 0.25 }

[models.points]
kind = "scorecard"
master_scale = { I = 0.1, II = 0.25, III = 1 }

[models.modules]
kind = "modular"

[models.blend]
kind = "stack"
members = ["points", "modules"]

[models.trees]
kind = "lightgbm"
max_trees = 12
leaves = 4
learning_rate = 0.2

[models.woods]
kind = "random_forest"
trees = [4]
depths = [3]
feature_shares = [0.5]

[economics]
interest_rate = 0.3
funding_rate = 0.07
lgd = 0.55

[rule]
kind = "approval_rate"
rate = 0.65
"""

POLICY = """\
[limits.gini]
amber = 0.72
red = 0.15
source = "Règlement intérieur, § 7"

[limits.long_terms]
title = "Share of loans that run for over two years"
unit = "percent"
amber = 0.1
red = 0.2
source = "Кредитная политика, § 2"
"""

CHECK = '''\
import numpy as np

from validator.declaration import AMOUNTS, check
from validator.results import Table, Unit, lead, say
from validator.study import Concern, Trial

TOO_LONG = Concern(
    limit="long_terms",
    title=say("Too many loans run for long"),
    observation=say("Long terms make up {value} of {sample}."),
    action=say("Lengthen the outcome window."),
)


@check("data.long_terms", say("Long terms"), needs=[AMOUNTS], limits=["long_terms"])
def long_terms(study):
    """The share of loans with a term over 24 months, and figures of extreme size."""
    loans = study.populations[study.headline]
    value = np.average(study.portfolio.term_months[loans.rows] > 24, weights=loans.weight)
    share = study.measure("long_share", value, Unit.PERCENT, sample=study.headline, trial=Trial(TOO_LONG))
    yield lead(say("{share} of the loans run for over two years.", share=share))
    rows = [
        ["Over two years", share],
        ["Très petit", study.measure("very_small", 1.25e-300, Unit.INDEX)],
        ["Petit", study.measure("small", 3e-7, Unit.INDEX)],
        ["Très grand", study.measure("very_large", 7.5e21, Unit.MONEY)],
    ]
    yield Table(title=say("Long terms in figures"), columns=[say("Figure"), say("Value")], rows=rows)
'''

OPINION = {
    "decision": "approve_with_conditions",
    "by": SIGNER,
    "date": date(2026, 12, 1),
    "text": "The scorecard may be used in Zürich and Казань.",
    "conditions": ["Report long terms every quarter."],
}
ANSWER = {
    "severity": "high",
    "status": "disputed",
    "owner": "Test modelling unit",
    "due": date(2999, 6, 30),
    "response": "Long terms are the purpose of this product.",
    "waiver": {"approver": "Test committee", "reason": "A réserve covers long terms.", "expires": date(2999, 12, 31)},
}
OWN_FINDING = {
    "title": "Нет журнала изменений",
    "observation": "Changes to the cut-off are not logged.",
    "severity": "low",
    "action": "Keep a log.",
}


def synthetic_loans(rows=1200):
    random = np.random.default_rng(1)
    burden, tenure = random.uniform(0, 1, rows).round(2), random.integers(0, 20, rows)
    housing = random.choice(["propriétaire", "аренда", "other"], rows)
    true_pd = expit(-2.6 + 3.5 * burden - 0.12 * tenure + 1.2 * (housing == "аренда"))
    return pd.DataFrame(
        {
            "loan": np.arange(rows),
            "bad": (random.random(rows) < true_pd).astype(int),
            "issued": random.choice([f"2021-{month:02}-15" for month in (1, 4, 7, 10)], rows),
            "principal": random.integers(5, 60, rows) * 100,
            "months": random.choice([12, 24, 36], rows),
            "branch": random.choice(["Zürich", "Казань"], rows),
            "burden": np.where(random.random(rows) < 0.03, np.nan, burden),
            "tenure": tenure,
            "housing": housing,
        }
    )


def certificate(name, key, root_key):
    is_root = key is root_key
    usages = "digital_signature content_commitment key_encipherment data_encipherment key_agreement key_cert_sign"
    usages += " crl_sign encipher_only decipher_only"
    allowed = "key_cert_sign" if is_root else "digital_signature"
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]))
        .issuer_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, ROOT)]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(datetime(2020, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2120, 1, 1, tzinfo=UTC))
        .add_extension(x509.BasicConstraints(ca=is_root, path_length=None), critical=True)
        .add_extension(x509.KeyUsage(**{usage: usage == allowed for usage in usages.split()}), critical=True)
        .sign(root_key, hashes.SHA256())
    )


def write_certificates(folder):
    root_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    (folder / "root.crt").write_bytes(certificate(ROOT, root_key, root_key).public_bytes(serialization.Encoding.PEM))
    locked = serialization.BestAvailableEncryption(PASSPHRASE.encode())
    signer = pkcs12.serialize_key_and_certificates(b"", key, certificate(SIGNER, key, root_key), None, locked)
    (folder / "signer.p12").write_bytes(signer)


def write_review(dossier):
    path = dossier / "review.toml"
    review = tomlkit.parse(path.read_text(encoding="utf-8"))
    review["opinion"].update(OPINION)
    review["commentary"]["summary"] = "The loans are **synthetic**."
    review["findings"]["data.long_terms/long_terms"].update(ANSWER)
    own_findings = tomlkit.dumps({"own_findings": {"change-log": OWN_FINDING}})
    path.write_text(f"{tomlkit.dumps(review)}\n{own_findings}", encoding="utf-8")


def write_project(folder):
    """Goes through a user's steps, from the loans to a signed dossier that follows an earlier one."""
    search_path = os.pathsep.join(str(Path(part).resolve()) for part in os.environ["PYTHONPATH"].split(os.pathsep))
    environment = os.environ | {"PYTHONPATH": search_path, "VALIDATOR_PASSPHRASE": PASSPHRASE}

    def run(line):
        subprocess.run([sys.executable, "-m", "validator", *line.split()], cwd=folder, env=environment, check=True)

    for name, text in {"recipe.toml": RECIPE, "bank.toml": POLICY, "bank_checks.py": CHECK}.items():
        (folder / name).write_text(text, encoding="utf-8")
    synthetic_loans().to_csv(folder / "loans.csv.gz", index=False)
    run("build recipe.toml -o build")
    run("score build loans.csv.gz -o scores.csv")
    pd.read_csv(folder / "scores.csv", dtype=str).to_csv(folder / "scores.csv.gz", index=False)

    spec = (folder / "build/validation.toml").read_text(encoding="utf-8")
    earlier, later = folder / "build/earlier.toml", folder / "build/later.toml"
    earlier.write_text(spec.replace("rate = 0.65", "rate = 0.75"), encoding="utf-8")
    later.write_text(f'previous = "../earlier"\n{spec}', encoding="utf-8")
    run("run build/earlier.toml -o earlier --checks bank_checks.py --format json")
    write_review(folder / "earlier")
    run("run build/later.toml -o dossier --checks bank_checks.py --format json")
    earlier.unlink()
    later.unlink()

    write_review(folder / "dossier")
    run("render dossier --format pdf")
    write_certificates(folder)
    run("sign dossier --certificate signer.p12 --role validator --decision approve-with-conditions")
    run("verify dossier --trust root.crt")


def store(destination):
    if destination.exists():
        sys.exit(f"{destination} exists, and a stored folder is never made again.")
    with TemporaryDirectory() as scratch:
        write_project(Path(scratch))
        destination.mkdir()
        for name in KEPT:
            shutil.move(Path(scratch, name), destination)
    for name in PACKED:
        (destination / f"{name}.xz").write_bytes(lzma.compress((destination / name).read_bytes()))
        (destination / name).unlink()


if __name__ == "__main__":
    store(Path(sys.argv[1]))
