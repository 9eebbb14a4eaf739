import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

import validator
from tests.governance.certificates import PASSPHRASE, Authority
from tests.governance.project import OPINION, files, flip, review
from validator.api import validation
from validator.governance.manifest import read_manifest

SIGN = "sign dossier --certificate first.p12 --role validator --decision approve"


@pytest.fixture(scope="module")
def rendered(first_run, tmp_path_factory):
    folder = shutil.copytree(first_run / "dossier", tmp_path_factory.mktemp("rendered") / "dossier")
    review(folder, opinion=OPINION)
    validator.rerender(folder, "html,pdf")
    return folder


@pytest.fixture
def final(rendered, dossier, authority):
    authority.signer("first")
    return shutil.copytree(rendered, dossier, dirs_exist_ok=True)


@pytest.fixture
def signed(final, cli):
    assert cli(SIGN)[::2] == (0, "")
    return final


def test_a_signature_is_pades_and_stands_on_its_line_under_the_opinion(signed):
    (page,) = [one for one in PdfReader(signed / "dossier.pdf").pages if "Head of risk" in one.extract_text()]
    (widget,) = [one.get_object() for one in page["/Annots"] if one.get_object()["/Subtype"] == "/Widget"]
    assert (widget["/V"]["/SubFilter"], widget["/V"]["/Name"]) == ("/ETSI.CAdES.detached", "first")
    assert validator.load(signed).results.fingerprint in widget["/V"]["/Reason"]
    assert widget["/Rect"][2] > widget["/Rect"][0]


def test_intact_is_not_trusted_without_the_right_root(signed, cli, tmp_path):
    (signature,) = validator.verify(signed).signatures
    assert (signature.intact, signature.trusted) == (True, False)
    assert cli("verify dossier").code == 0
    (tmp_path / "other").mkdir()
    Authority(tmp_path / "other", "root")
    code, out, _ = cli("verify dossier --trust other/root.pem")
    assert (code, "intact but not trusted" in out) == (1, True)
    assert validator.verify(signed, ["other/root.pem", "root.pem"]).signatures[0].trusted
    assert cli("verify dossier --trust spec.toml").code == 2


def test_a_name_that_the_typeface_lacks_is_reported(final, cli, authority):
    authority.signer("김민준")
    code, _, err = cli(SIGN.replace("first", "김민준"))
    assert (code, "lacks letters of '김민준'" in err) == (0, True)


def test_trust_needs_a_signature(final, cli):
    code, out, _ = cli("verify dossier --trust root.pem")
    assert (code, "not signed" in out) == (1, True)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("dossier.html", lambda path: flip(path), "not those that first signed"),
        ("review.toml", lambda path: flip(path), "not those that first signed"),
        ("dossier.pdf", lambda path: flip(path, 2000), "is broken"),
        ("dossier.pdf", lambda path: path.write_bytes(path.read_bytes() + b"\n"), "since its last signature"),
    ],
)
def test_a_signature_catches_a_change_that_the_manifest_hides(signed, name, change, said):
    change(signed / name)
    (signed / "manifest.json").write_bytes(read_manifest(signed).with_files({name: files(signed)[name]}).encoded())
    assert said in " ".join(validator.verify(signed).faults)


def test_a_signed_dossier_is_refused_before_any_work_and_can_be_rendered_elsewhere(signed, cli, monkeypatch):
    before = files(signed)
    monkeypatch.setattr(validation, "load_portfolio", lambda *_: pytest.fail("The long work started."))
    for line in ("run spec.toml --format json", "demo -o dossier", "render dossier"):
        code, _, err = cli(line)
        assert (code, "is signed" in err) == (2, True)
    with pytest.raises(validator.InputError, match="is signed"):
        validator.load(signed).write(signed, [])
    assert cli("render dossier -o copy --format json").code == 0
    assert files("copy")["review.toml"] == before["review.toml"]
    assert files(signed) == before


def test_one_person_cannot_sign_in_two_roles(signed, cli):
    code, _, err = cli(SIGN.replace("validator", "developer"))
    assert (code, "first has already signed" in err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("first.p12", "expired.p12", "valid only from"),
        ("first.p12", "cipher.p12", "not meant for signing"),
        ("first.p12", "root.pem", "not a PKCS#12 file"),
        ("first.p12", "absent.p12", "cannot be read"),
        ("approve", "aprove", "Did you mean 'approve'"),
        ("approve", "reject", "cannot sign as reject"),
        ("validator --decision approve", "Independent-validator --decision reject", "cannot sign as reject"),
        ("approve", "approve --passphrase x", "No such option"),
    ],
)
def test_bad_input_signs_nothing(final, cli, authority, old, new, said):
    authority.signer("expired", days=-1), authority.signer("cipher", usage="key_agreement")
    before = files(final)
    code, _, err = cli(SIGN.replace(old, new))
    assert (code, said in err) == (2, True)
    assert files(final) == before


def test_the_passphrase_comes_from_the_environment_or_a_prompt(final, cli, monkeypatch):
    monkeypatch.setenv("VALIDATOR_PASSPHRASE", "mistyped")
    assert "wrong passphrase" in cli(SIGN).err
    monkeypatch.delenv("VALIDATOR_PASSPHRASE")
    assert "Set VALIDATOR_PASSPHRASE" in cli(SIGN).err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("validator.cli.handover.getpass", lambda prompt: PASSPHRASE)
    assert cli(SIGN).code == 0


def test_a_review_that_the_pdf_does_not_show_cannot_be_signed(final, cli):
    review(final, {"response": "An afterthought."})
    code, _, err = cli(SIGN)
    assert (code, "Run `validator render` first" in err) == (2, True)


def test_without_pyhanko_the_message_says_what_to_install(final):
    code = f"import sys; sys.modules['pyhanko'] = None; from validator.cli import main; main({SIGN.split()})"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=Path.cwd())
    assert (run.returncode, "pip install" in run.stderr) == (2, True)
