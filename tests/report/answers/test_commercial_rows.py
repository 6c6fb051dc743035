"""Commercial use on the first screen."""

from identify.vendor.licenses import LICENSES

from valhalla.report.answers.commercial import rows

MIT = dict(LICENSES)["MIT"]


def shown(review):
    return [
        (r.key, r.tone, r.word.text, r.evidence.message.text, str(r.evidence.location)) for r in rows(review)
    ]


def test_the_stricter_source_wins_and_both_are_shown(reviewed):
    readme = "# Heron\n\n## Licence\n\nThis repository is for non-commercial use only.\n"
    review = reviewed({"LICENSE": MIT, "README.md": readme, "run.py": "x = 1\n"})
    assert shown(review)[0] == (
        "commercial-code",
        "fails",
        "no commercial use",
        "by the docs, though LICENSE says MIT",
        "README.md:5",
    )
    details = [each.message.text for row in rows(review) for each in row.details]
    assert sum("not legal advice" in text for text in details) == 1


def test_the_codes_licence_is_not_the_weights(reviewed):
    code, weights = shown(reviewed({"LICENSE": MIT, "run.py": "x = 1\n"}))
    assert code[1:3] == ("good", "commercial use allowed (MIT)")
    assert weights[:3] == ("commercial-weights", "unknown", "commercial use unknown")


def test_a_release_with_no_code_has_one_row(reviewed):
    files = {"README.md": "---\nlicense: gemma\npipeline_tag: any\n---\n", "model.safetensors": b"\0" * 5000}
    assert shown(reviewed(files)) == [
        (
            "commercial-weights",
            "care",
            "commercial use on conditions (gemma)",
            "use restrictions",
            "README.md:2",
        )
    ]


def test_a_free_size_is_named_beside_a_barred_one(reviewed):
    terms = "The Heron-Small model is under Apache-2.0. The Heron-Large model is under CC-BY-NC-4.0."
    code = 'from transformers import AutoModel\nAutoModel.from_pretrained("acme/heron-large")'
    readme = f"# Heron\n\n```sh\npython run.py\n```\n\n## Licence\n\n{terms}\n"
    weights = shown(reviewed({"README.md": readme, "run.py": code}))[1]
    assert weights[1] == "fails" and weights[3].endswith("`Heron-Small` is Apache-2.0")
