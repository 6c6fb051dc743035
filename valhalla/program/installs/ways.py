"""Picks one way to install out of all that a page offers."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from valhalla.knowledge import packages
from valhalla.knowledge.installers import TORCH_FAMILY
from valhalla.program.installs.steps import Step
from valhalla.records.facts.files import Format
from valhalla.records.facts.manifests import IncludeKind
from valhalla.records.facts.pages import Occasion
from valhalla.records.facts.runs import Tool

_CUDA = re.compile(r"\bcu(\d\d?)(\d)\b|(?:pytorch-cuda|cudatoolkit)=+(\d\d?)\.(\d)")
_ASIDE = (Occasion.OTHER_WAY, Occasion.OTHER_SYSTEM)


class Offer(NamedTuple):
    """A step where its page has it."""

    step: Step
    section: Hashable
    occasion: Occasion  # by the words before it, or else by its heading

    @property
    def block(self) -> Hashable:
        """The block of code that holds it."""
        return self.step.location.path, self.step.command and self.step.command.block


def by_environment(offers: Sequence[Offer]) -> list[list[Offer]]:
    """Splits where a new environment leaves a manifest's packages behind, and gets others."""
    parts: list[list[Offer]] = [[]]
    has_manifest = False
    for offer in offers:
        if offer.step.run.makes_environment and has_manifest:
            parts.append([])
            has_manifest = False
        parts[-1].append(offer)
        has_manifest |= bool(offer.step.manifests)
    return [parts[0], *(part for part in parts[1:] if any(offer.step.manifests for offer in part))]


def one_way(offers: Sequence[Offer], is_for_later: bool) -> list[Step]:
    """The first way, with its options marked. What is for training or development is left to those."""
    usual = [o for o in offers if o.occasion not in (Occasion.LATER, Occasion.OTHER_SYSTEM)]
    firsts = [o for o in usual if o.step.manifests]
    firsts += [o for o in usual if not all(packages.is_tool(n) or n in TORCH_FAMILY for n in o.step.names)]
    firsts += [o for o in offers if o.step.manifests] + [o for o in offers if o.step.names]
    if not firsts:
        return [offer.step for offer in offers]
    main, kept = firsts[0], list[Step]()
    rivals = [o for o in offers[offers.index(main) + 1 :] if _is_other_way(o, main)]
    elsewhere = {o.section for o in rivals} - {main.section} | {o.block for o in rivals} - {main.block}
    for offer in offers:
        step, occasion = offer.step, offer.occasion
        if step.run.makes_environment and not step.manifests and _has_environment(kept, step):
            continue
        if offer is main or (offer.block == main.block and not (step.projects or occasion != main.occasion)):
            kept.append(step)
        elif offer in rivals or offer.section in elsewhere or offer.block in elsewhere:
            # Whoever runs the repo's scripts beside a published release adds what its source asks for.
            kept += [step.optional] if main.step.published and step.manifests and not step.published else []
        elif occasion is Occasion.LATER:
            is_extra = bool(step.manifests and main.step.manifests)
            kept += [step] if is_for_later else [] if is_extra else [step.optional]
        elif occasion is Occasion.OTHER_SYSTEM:
            kept += [step.optional] if "torch" in step.names and not step.manifests else []
        else:
            is_extra = bool(step.projects & main.step.projects)
            # Beside a list that is there, one that is not stops only those who pick it.
            is_extra |= bool(main.step.manifests) and any(
                i.kind is IncludeKind.REQUIREMENTS for i in step.unseen
            )
            kept.append(step.optional if occasion is Occasion.OPTIONAL or is_extra else step)
    return without_repeats(kept)


def _has_environment(kept: Sequence[Step], step: Step) -> bool:
    """Two empty environments in a row are two ways to make one."""
    is_bare = not step.run.python and step.run.tool is Tool.VENV
    return is_bare and any(each.run.makes_environment and not each.is_optional for each in kept[-1:])


def _is_other_way(offer: Offer, main: Offer) -> bool:
    step, first = offer.step, main.step
    if step.projects & first.projects:
        return offer.occasion in _ASIDE or _kind(step) != _kind(first)
    shared = len(step.names & first.names)
    is_alike = 2 * shared > (min if step.manifests else max)(len(step.names), len(first.names))
    return is_alike and offer.occasion in _ASIDE


def _kind(step: Step) -> Hashable:
    return bool(step.published), step.run.syncs, any(e.file.format is Format.CONDA for e in step.manifests)


def without_repeats(steps: Sequence[Step]) -> list[Step]:
    """A second command for the same packages, or a list of mostly the same, is another way to get them."""
    kept: list[Step] = []
    seen: set[frozenset[str]] = set()
    listed: set[str] = set()
    has_gpu_build = any(_is_for_torch(step) and not _is_for_cpu(step) for step in steps)
    for step in dict.fromkeys(_for_newest_cuda(step, steps) for step in steps):
        is_list = any(source.file.format is Format.REQUIREMENTS for source in step.manifests[:1])
        is_rival = is_list and 2 * len(step.names & listed) > max(len(listed), len(step.names))
        names = frozenset(TORCH_FAMILY) if _is_for_torch(step) else step.names | step.projects
        is_change = step.run.renews and step.occasion is Occasion.ALWAYS and not step.manifests
        if step.run.verb == "uninstall":
            seen.clear()
        if (has_gpu_build and _is_for_cpu(step)) or (names and (names in seen or is_rival) and not is_change):
            continue
        seen.add(names)
        listed |= step.names if is_list else set()
        kept.append(step)
    return kept


def _for_newest_cuda(step: Step, steps: Sequence[Step]) -> Step:
    """Of one block's commands for torch, today's reader takes that for the newest CUDA."""
    if not (step.command and _cuda(step)):
        return step
    block = step.location.path, step.command.block, step.is_optional
    beside = (s for s in steps if s.command and (s.location.path, s.command.block, s.is_optional) == block)
    return max(beside, key=_cuda)


def _cuda(step: Step) -> tuple[int, ...]:
    found = _CUDA.search(" ".join(step.command.words)) if step.command and _is_for_torch(step) else None
    return tuple(int(part) for part in found.groups() if part) if found else ()


def _is_for_torch(step: Step) -> bool:
    return "torch" in step.names and step.names <= {*TORCH_FAMILY, "xformers"} and not step.manifests


def _is_for_cpu(step: Step) -> bool:
    words = step.command.words if step.command else ()
    return _is_for_torch(step) and any(
        w == "cpuonly" or w.rstrip("/").endswith(("/cpu", "+cpu")) for w in words
    )
