"""The answers to the adopter's questions."""

from datetime import date

from msgspec import Struct

from valhalla.records.answers.commercial import Commercial
from valhalla.records.answers.exposure import Exposure, ExposureKind
from valhalla.records.answers.fetches import Fetch
from valhalla.records.answers.fit import Fit
from valhalla.records.answers.footing import Footing
from valhalla.records.answers.starts import Starts
from valhalla.records.answers.vulnerabilities import Vulnerabilities


class Answers(Struct, frozen=True):
    """What the first screen opens with. None is a question that was not answered, never a clean answer."""

    starts: Starts
    commercial: Commercial | None = None
    gpu_memory_gb: tuple[float, ...] = ()  # what the docs give as needed for the main model
    fit: Fit | None = None
    fetches: tuple[Fetch, ...] | None = None
    exposures: tuple[Exposure, ...] | None = None
    vulnerabilities: Vulnerabilities | None = None
    footing: Footing | None = None
    last_commit: date | None = None

    @property
    def attacks(self) -> set[str]:
        """The ids of the findings by which the main recipe runs untrusted data as code."""
        runs = (each for each in self.exposures or () if each.kind is ExposureKind.RUNS)
        return {each.finding for each in runs if each.blocks_main and each.finding}
