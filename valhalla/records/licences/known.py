"""Licences that docs and the Hub's tags name without their text. Readers and analyses both need them."""

from typing import NamedTuple

from valhalla.records.answers.commercial import Condition


class KnownLicence(NamedTuple):
    """Each row's conditions are from the licence's own text."""

    pattern: str  # it ignores case, and a space stands for spaces, hyphens and underscores
    conditions: tuple[Condition, ...] = ()
    tag: str = ""  # a spelling that only metadata may use
    name: str = ""  # to show in place of the text's own words
    for_models: bool = False  # it is written for weights


# The first row that matches wins. Creative Commons licences are read from their letters.
KNOWN = (
    KnownLicence(
        r"apache(?: software)?(?: licen[sc]e,?)?(?: version)?(?: v?2(?:\.0)?)?(?! (?:arrow|spark|tvm|"
        r"beam|kafka))",
        name="Apache-2.0",
    ),
    KnownLicence(r"(?-i:MIT)(?:-0)?(?! (?:CSAIL|HAN|IBM|Media|Press))", tag=r"mit(?:-0| licen[sc]e)?"),
    KnownLicence(r"(?:[23] clause )?0?BSD(?: [23](?: clause)?(?: clear)?)?"),
    KnownLicence(
        r"(?-i:ISC)|CC0(?: 1\.0)?|unlicense|WTFPL|openmdw(?: 1\.\d)?|CDLA permissive(?: v?[12](?:\.0)?)?",
        tag=r"isc|zlib|bsl-1\.0|afl-3\.0|ecl-2\.0|ncsa|postgresql|pddl|odc-by|etalab-2\.0",
    ),
    KnownLicence(
        r"(?:AGPL|GNU Affero(?: General Public Licen[sc]e| GPL)?)(?: v?3(?:\.0)?)?",
        (Condition.NETWORK_COPYLEFT,),
        tag=r"osl-3\.0|eupl-1\.\d",
    ),
    KnownLicence(
        r"(?:LGPL|GNU Lesser General Public Licen[sc]e|MPL|Mozilla Public Licen[sc]e)(?: v?[23](?:\.\d)?)?",
        (Condition.WEAK_COPYLEFT,),
        tag=r"epl-[12]\.0|ms-pl|artistic-2\.0|lgpl-lr",
    ),
    KnownLicence(
        r"(?:GPL|GNU General Public Licen[sc]e)(?: v?[23](?:\.0)?)?",
        (Condition.SHARE_ALIKE,),
        tag=r"gfdl|odbl|cdla-sharing-1\.0",
    ),
    KnownLicence(
        r"S Lab Licen[sc]e(?: 1\.0)?|NVIDIA Source Code Licen[sc]e(?: NC)?|NSCL(?: v1)?|"
        r"PolyForm Noncommercial",
        (Condition.NON_COMMERCIAL,),
    ),
    KnownLicence(
        r"(?<=licen[sc]e\sof\s)FLUX\.1 \[?dev\]?|FLUX\.1 \[?dev\]? licen[sc]e",
        (Condition.NON_COMMERCIAL,),
        name="FLUX.1 [dev] Non-Commercial License",
        for_models=True,
    ),
    KnownLicence(r"Coqui Public Model Licen[sc]e|CPML", (Condition.NON_COMMERCIAL,), for_models=True),
    KnownLicence(
        r"(?:Qwen|Tongyi Qianwen|Mistral(?: AI)?) Research(?: Licen[sc]e)?|apple amlr",
        (Condition.RESEARCH_ONLY,),
        tag=r"deepfloyd-if-license",
        for_models=True,
    ),
    KnownLicence(
        r"Llama(?: [234](?:\.\d)?)? Community(?: Licen[sc]e)?|Llama [234](?:\.\d)?(?: model)? Licen[sc]e",
        (Condition.USER_CAP, Condition.USE_RESTRICTIONS),
        tag=r"llama[234](?:\.\d)?",
        for_models=True,
    ),
    KnownLicence(
        r"Tongyi Qianwen Licen[sc]e|Qwen Licen[sc]e Agreement",
        (Condition.USER_CAP, Condition.USE_RESTRICTIONS),
        tag=r"qwen|tongyi-qianwen",
        for_models=True,
    ),
    KnownLicence(
        r"Tencent Hunyuan Community(?: Licen[sc]e)?",
        (Condition.USER_CAP, Condition.TERRITORY, Condition.USE_RESTRICTIONS),
        for_models=True,
    ),
    KnownLicence(
        r"Stability(?: AI)? Community(?: Licen[sc]e)?|stabilityai ai community",
        (Condition.REGISTRATION, Condition.REVENUE_CAP, Condition.USE_RESTRICTIONS, Condition.ATTRIBUTION),
        for_models=True,
    ),
    KnownLicence(r"NVIDIA Open Model(?: Licen[sc]e)?", (Condition.USE_RESTRICTIONS,), for_models=True),
    KnownLicence(
        r"Gemma (?:Terms of Use|Licen[sc]e)", (Condition.USE_RESTRICTIONS,), tag=r"gemma", for_models=True
    ),
    KnownLicence(
        r"DeepSeek(?: Model)? Licen[sc]e", (Condition.USE_RESTRICTIONS,), tag=r"deepseek", for_models=True
    ),
    KnownLicence(
        r"(?:(?:CreativeML|BigScience|BigCode) )?(?:Open RAIL|BLOOM RAIL|(?-i:RAIL))(?:\+\+)?(?: M)?",
        (Condition.USE_RESTRICTIONS,),
        for_models=True,
    ),
)
