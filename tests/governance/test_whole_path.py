import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

import validator
from tests.governance.certificates import PASSPHRASE
from tests.governance.project import ONLY, OPINION, WAIVER, files, flip, page, review, write_project


def test_from_the_developer_to_the_committee_and_on_to_next_year(cli, authority):
    write_project("developer")
    assert cli(f"run developer/spec.toml -o developer/dossier --only {ONLY} --format html").code == 0
    assert "Draft" in page("developer/dossier", "cover")

    Path("vault/2026").mkdir(parents=True)
    shutil.move("developer/dossier", "received")
    shutil.move("developer/loans.csv", "vault/2026")
    shutil.rmtree("developer")
    assert cli("reproduce received --inputs vault").code == 0

    shutil.rmtree("vault")
    review("received", {"response": "A rebuild is planned.", "owner": "Modelling", "waiver": WAIVER}, opinion=OPINION)
    assert cli("verify received").code == 1
    assert cli("render received --format html,pdf")[::2] == (0, "")
    pdf = PdfReader("received/dossier.pdf")
    text = " ".join(" ".join(one.extract_text() for one in pdf.pages).split())
    assert all(words in text for words in ("FINAL", "A rebuild is planned.", "In force until", "It is fit for use."))
    assert "Draft" not in text
    assert set(pdf.attachments) == {"results.json", "spec.toml", "policy.toml", "review.toml"}
    assert pdf.attachments["results.json"] == [Path("received/results.json").read_bytes()]
    assert sha256(pdf.attachments["policy.toml"][0]).hexdigest() in text

    authority.signer("first"), authority.signer("second")
    assert cli("sign received --certificate first.p12 --role validator --decision approve").code == 0
    assert cli("sign received --certificate second.p12 --role head-of-risk --decision reject").code == 0
    code, out, _ = cli("verify received --trust root.pem")
    assert code == 0
    assert "first (Independent validator: Approve)" in out
    assert "second (Head of risk: Reject)" in out
    assert "Intact and trusted" in out

    for name in files("received"):
        flip(f"received/{name}")
        code, out, _ = cli("verify received --trust root.pem")
        assert (code, name in out) == (1, True)
        flip(f"received/{name}")

    write_project("next", pd_scale=1, seed=1, top='previous = "../received"\n')
    assert cli(f"run next/spec.toml -o next/dossier --only {ONLY} --format html").code == 0
    code, out, _ = cli("diff received next/dossier")
    assert code == 0
    for report in (out, page("next/dossier", "changes")):
        assert "0 new, 0 still open, 1 closed" in report
        assert "Waived until 2999-12-31" in report
    assert cli("verify received --trust root.pem").code == 0


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not installed")
def test_the_pdf_is_pdf_a_3_with_a_logo_and_after_signing(dossier, authority):
    Image.new("RGBA", (60, 20), (200, 0, 0, 128)).save("logo.png")
    Path("brand.toml").write_text('logo = "logo.png"')
    validator.rerender(dossier, "pdf", brand="brand.toml")
    shutil.copy(dossier / "dossier.pdf", "unsigned.pdf")
    for role in ("validator", "Internal audit"):
        validator.sign(dossier, authority.signer(role), PASSPHRASE, role=role, decision="approve")
    command = ["verapdf", "-f", "3b", "--format", "text", "-v", "unsigned.pdf", "dossier/dossier.pdf"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert report.count("PASS") == 2, report
