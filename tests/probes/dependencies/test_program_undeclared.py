"""Programs that the code starts and no step brings."""

import pytest

RULE = "program-undeclared"
SOX = "subprocess.run(['sox', 'a.wav', 'b.wav'])"


def repo(code=SOX, step="", prose="", requirements="numpy"):
    return {
        "README.md": f"{prose}\n```sh\n{step}\npip install -r requirements.txt\npython run.py\n```\n",
        "requirements.txt": requirements,
        "run.py": f"import os, shlex, shutil, subprocess, sys\n{code}\n",
    }


@pytest.mark.parametrize(
    "code",
    [
        SOX,
        "os.system(f'sox {sys.argv[1]} b.wav')",
        "os.popen('LANG=C sox %s' % sys.argv[1])",
        "subprocess.check_output('sox {} b.wav'.format(sys.argv[1]).split())",
        "subprocess.Popen(shlex.split('sox ' + sys.argv[1]))",
        "command = ['sox']\ncommand += sys.argv\nsubprocess.call(args=command)",
        "TOOL = 'sox'\nsubprocess.run(' '.join([TOOL, 'a']), shell=True)",
        "from subprocess import run as go\ngo(['sox'] + sys.argv)",
        f"try:\n    {SOX}\nexcept subprocess.CalledProcessError:\n    pass",
        f"try:\n    {SOX}\nexcept Exception as error:\n    raise RuntimeError('bad audio') from error",
    ],
)
def test_each_way_to_start_one(found, code):
    (finding,) = found(RULE, repo(code))
    assert (finding.subject, finding.fix) == (
        "sox",
        "Install it, as with `apt install sox`.",
    )


@pytest.mark.parametrize(
    ("code", "program", "severity"),
    [
        ("import ffmpeg\nffmpeg.probe('a.mp4')", "ffprobe", "high"),
        ("import ffmpeg\nffmpeg.input('a.mp4').output('b.mp4').run()", "ffmpeg", "high"),
        ("from pydub import AudioSegment\nAudioSegment.from_file(sys.argv[1])", "ffmpeg", "medium"),
        ("import whisper\nmodel = whisper.load_model('tiny')\nmodel.transcribe('a')", "ffmpeg", "medium"),
        ("from pdf2image import convert_from_path\nconvert_from_path('a.pdf')", "pdfinfo", "high"),
    ],
)
def test_a_package_starts_one(found, code, program, severity):
    (finding,) = found(RULE, repo(code, step="pip install ffmpeg-python"))
    assert (finding.subject, finding.severity) == (program, severity)


def test_one_finding_leads_with_the_place_that_is_met(found):
    (finding,) = found(RULE, repo() | {"a_leftover.py": f"import subprocess\n{SOX}"})
    assert (finding.location.path, [place.path for place in finding.related]) == ("run.py", ["a_leftover.py"])


@pytest.mark.parametrize(
    "files",
    [
        repo(step="sudo apt-get install -y sox"),
        repo(prose="You need SoX."),
        repo(step="bash prepare.sh") | {"prepare.sh": "apt-get install -y sox libsox-dev"},
        repo(step="conda env create -f environment.yml")
        | {"environment.yml": "dependencies:\n  - sox\n  - numpy"},
        repo() | {"docs/install.md": "Run `brew install sox`."},
        repo(f"if shutil.which('sox'):\n    {SOX}"),
        repo(f"try:\n    {SOX}\nexcept FileNotFoundError:\n    sys.exit('Install it.')"),
        repo(f"if sys.platform == 'win32':\n    {SOX}"),
        repo("os.system('tar xf a.tar')\nos.system('nvidia-smi')\nos.system('./sox a')"),
        repo("os.system(f'sox{sys.argv[1]} a')\nsubprocess.run([sys.executable, 'sox'])"),
        repo("import ffmpeg\nffmpeg.probe('a.mp4', cmd=sys.argv[1])"),
        repo("import ffmpeg\nffmpeg.probe('a.mp4')", prose="Install FFmpeg."),
        repo("import ffmpeg\nffmpeg.probe('a.mp4')") | {"ffmpeg.py": "def probe(path): pass"},
        repo("os.system('ffmpeg -i a')", requirements="static-ffmpeg"),
    ],
)
def test_what_is_provided_for_passes(spared, files):
    spared(RULE, files, dict.fromkeys(files) | repo())


@pytest.mark.parametrize(
    "files",
    [repo(requirements="sox"), repo() | {"docker/Dockerfile": "FROM python:3.11\nRUN apt-get install sox"}],
)
def test_a_wheel_of_that_name_or_another_install_does_not_help(found, files):
    assert found(RULE, files)


def test_a_look_up_covers_only_the_code_that_comes_by_it(spared):
    files = repo(f"import checks\n{SOX}") | {"checks.py": "import shutil\nassert shutil.which('sox')"}
    spared(RULE, files, ("import checks", ""))


def test_offline_an_unfamiliar_program_is_unknown(reviewed):
    review = reviewed(repo("os.system('reedtool a')"))
    assert not [finding for finding in review.findings if finding.rule == RULE]
    unknowns = [each.message.text for each in review.coverage.unknowns]
    assert "It is unknown whether an installed package brings `reedtool`." in unknowns


def test_the_command_of_an_installed_package_passes(index_server, spared):
    scripts = "[console_scripts]\nreedtool = marsh:main\n"
    index_server.wheel("marsh", "1.0", {"marsh.py": "", "marsh-1.0.dist-info/entry_points.txt": scripts})
    index_server.wheel("pond", "1.0", requires=["marsh"])
    spared(RULE, repo("os.system('reedtool a')", requirements="pond"), ("reedtool", "sedgetool"))
