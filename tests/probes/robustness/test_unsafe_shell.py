"""Commands that are built from a visitor's text."""

import pytest

from tests.probes.robustness.repos import gradio_app

RULE = "unsafe-shell"
RUN = "os.system(f'ffmpeg -i {sent}')"


@pytest.mark.parametrize(
    ("launch", "severity"),
    [("server_name='0.0.0.0'", "high"), ("", "medium"), ("share=True, auth=('a', 'b')", "medium")],
)
def test_it_blocks_only_where_strangers_get_in(found, launch, severity):
    (finding,) = found(RULE, gradio_app(RUN, launch=launch))
    assert (finding.severity, finding.location.line) == (severity, 4)


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        (gradio_app("sent = shlex.quote(sent); " + RUN), ("shlex.quote", "str")),
        (gradio_app("subprocess.run('ls ' + sent)"), ("+ sent", "+ sent, shell=True")),
        (gradio_app(RUN, "gr.File()"), ("gr.File", "gr.Textbox")),
        (gradio_app("os.system(f'play {speed}')"), ("{speed}", "{sent}")),
    ],
)
def test_text_that_is_quoted_or_not_the_visitors(spared, files, twin):
    spared(RULE, files, twin)


def test_vendored_code_counts_where_the_main_recipe_hands_it_the_text(spared):
    files = gradio_app("from third_party.wren import media; media.version(sent)")
    files["third_party/wren/media.py"] = f"import os\ndef convert(sent):\n  {RUN}\ndef version(_):\n  pass"
    spared(RULE, files, ("media.version", "media.convert"))
