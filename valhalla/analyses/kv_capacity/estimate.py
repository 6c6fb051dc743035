"""Puts the cache, the weights and the GPUs together."""

from dataclasses import dataclass

from msgspec.structs import replace

from valhalla.analyses.kv_capacity.config import ModelConfig, UnknownLayoutError
from valhalla.analyses.kv_capacity.context import context_limit, served_by_default
from valhalla.analyses.kv_capacity.kv_cache import Layout, decoder_layout, encoder_decoder_layout
from valhalla.analyses.kv_capacity.role import Role, role_of
from valhalla.analyses.kv_capacity.split import refusal_of
from valhalla.analyses.kv_capacity.weights import DTYPE_BYTES, Stored, dtype_named, in_16_bits, weights_of
from valhalla.knowledge.gpus import Gpu
from valhalla.records.capacity import CacheState, Capacity, GpuFit
from valhalla.records.errors import ValhallaError
from valhalla.records.places import Evidence, Location
from valhalla.records.text import joined, say

# The share of a GPU that weights and cache may take. The rest is for activations and the runtime.
USABLE_PERCENT = 90
_LARGEST = 10**9


@dataclass(frozen=True)
class Workload:
    """What is to be served, and on what. Without a context, the model's own limit is taken."""

    context: int | None = None
    batch: int = 1
    gpu: Gpu | None = None
    gpus: int = 1
    cache_dtype: str | None = None

    def __post_init__(self) -> None:
        for name, value in (("context", self.context), ("batch", self.batch), ("GPU count", self.gpus)):
            if value is not None and not 1 <= value <= _LARGEST:
                raise ValhallaError(f"The {name} must be from 1 to {_LARGEST:,}, not {value}.")
        if self.cache_dtype is not None and dtype_named(self.cache_dtype) is None:
            raise ValhallaError(
                f"There is no cache dtype {self.cache_dtype!r}; choose from {', '.join(DTYPE_BYTES)}."
            )


def estimate(name: str, config: ModelConfig, stored: Stored | None, workload: Workload) -> Capacity:
    """The model's memory under a workload."""
    weights = weights_of(config, stored)
    if _is_cast(config, workload):
        weights = in_16_bits(weights)
    capacity = Capacity(
        name=name,
        config=Location(config.path, None),
        model_type=config.model_type,
        cache=CacheState.UNKNOWN,
        summary=say("the config does not show whether the model generates token by token"),
        parameters=weights.parameters,
        weight_bytes=weights.size,
        weights_source=weights.source,
        context_limit=context_limit(config),
        batch=workload.batch,
        split_refused=refusal_of(config, workload.gpus),
    )
    role = role_of(config)
    uncached = {
        Role.ONE_PASS: say("the model reads its input in one pass, and generates nothing"),
        Role.RECURRENT: say("the model is recurrent, and its state does not grow with the context"),
    }
    if role in uncached:
        capacity = replace(capacity, cache=CacheState.NONE, summary=uncached[role])
    elif role is not Role.UNKNOWN:
        capacity = _with_cache(capacity, config, role, workload)
    return _on_gpus(capacity, workload)


def _is_cast(config: ModelConfig, workload: Workload) -> bool:
    """Engines serve a float32 decoder in 16 bits. A float32 cache shows that this one is told not to."""
    return (
        dtype_named(config.dtype) == "float32"
        and dtype_named(workload.cache_dtype) != "float32"
        and not config.table("quantization_config")
        and role_of(config) is Role.DECODER
    )


def _with_cache(capacity: Capacity, config: ModelConfig, role: Role, workload: Workload) -> Capacity:
    dtype, why = _cache_dtype(config, workload)
    size = decoder_layout if role is Role.DECODER else encoder_decoder_layout
    try:
        layout = size(config, DTYPE_BYTES[dtype], 1 if capacity.split_refused else workload.gpus)
    except UnknownLayoutError as error:
        return replace(capacity, summary=error.reason)
    context = workload.context or capacity.context_limit
    capacity = replace(
        capacity,
        cache=CacheState.SIZED,
        summary=layout.summary,
        cache_dtype=dtype,
        kv_bytes_per_token=layout.per_token,
        kv_bytes_per_token_expanded=layout.expanded,
        kv_bytes_per_sequence=context and sum(group.bytes_at(context) for group in layout.groups),
        layers=tuple(layout.groups),
        expanded_formula=layout.expanded_formula,
        context=context,
        assumptions=(why, *_on_context(config, workload, capacity.context_limit), *_on_model(config, layout)),
    )
    if context is None or capacity.weight_bytes is None or capacity.split_refused:
        return capacity
    note = say("The peak is weights and cache. Activations and the runtime come on top.")
    return replace(
        capacity,
        peak_bytes=capacity.weight_bytes + workload.batch * capacity.cache_bytes_at(context),
        assumptions=(*capacity.assumptions, Evidence(note)),
    )


def _cache_dtype(config: ModelConfig, workload: Workload) -> tuple[str, Evidence]:
    if asked := dtype_named(workload.cache_dtype):
        return asked, Evidence(say("The cache is {dtype}, as asked.", dtype=asked))
    stated = dtype_named(config.dtype)
    if _is_cast(config, workload):
        dtype = "bfloat16"
        message = say(
            "The config says float32, which vLLM serves in 16 bits. To size all of it in float32, pass "
            "`--cache-dtype float32`."
        )
    elif stated and DTYPE_BYTES[stated] > 1:
        dtype, message = stated, say("The cache is {dtype}, the config's type.", dtype=stated)
    else:
        dtype = "bfloat16"
        message = say(
            "The cache is taken as 16-bit, since the config names no type to compute in; float32 "
            "would double it."
        )
    if config.table("quantization_config") or stated in ("fp8", "int8"):
        message = say("{cache} That the weights are quantised says nothing about it.", cache=message)
    return dtype, Evidence(message, config.at("dtype"))


def _on_context(config: ModelConfig, workload: Workload, limit: int | None) -> list[Evidence]:
    place = config.at("max_position_embeddings")
    if workload.context is None and limit is None:
        return [Evidence(say("The config states no context length; give one with `--context`."), place)]
    notes = []
    if workload.context is None:
        notes.append(say("Each sequence fills the model's whole context."))
    elif limit and workload.context > limit:
        notes.append(say("The context is beyond the model's limit of {limit:token/tokens}.", limit=limit))
    served = served_by_default(config)
    if served and limit and served < (workload.context or limit) <= limit:
        notes.append(
            say(
                "With this config, vLLM stops at {served:token/tokens} unless it is told otherwise.",
                served=served,
            )
        )
    return [Evidence(note, place) for note in notes]


def _on_model(config: ModelConfig, layout: Layout) -> list[Evidence]:
    notes = list(layout.notes)
    if config.section:
        message = say(
            "The cache is that of the language model in `{section}`. Images and audio count as the "
            "tokens that they become.",
            section=".".join(config.section),
        )
        notes.append(Evidence(message, config.at(config.section[0])))
    if type(experts := config.get("n_routed_experts")) is int and experts > 1:
        message = say(
            "All {count} experts stay in memory, however few a token uses. They add nothing to the cache.",
            count=experts,
        )
        notes.append(Evidence(message, config.at("n_routed_experts")))
    if config.defaulted:
        values = joined(
            say("`{key}` = {value}", key=key, value=str(value).lower())
            for key, value in config.defaulted.items()
        )
        message = say(
            "Where the config is silent, transformers' defaults for `{family}` apply: {values}.",
            family=config.family_name,
            values=values,
        )
        notes.append(Evidence(message, config.at("model_type")))
    return notes


def _on_gpus(capacity: Capacity, workload: Workload) -> Capacity:
    gpu, notes = workload.gpu, []
    if workload.gpus > 1 and capacity.layers and not capacity.split_refused:
        copies = max(group.copies for group in capacity.layers)
        message = say("The GPUs split the model by tensor parallelism.")
        if copies > 1:
            message = say(
                "{split} It splits the cache by KV head only, so they hold it {copies} times between "
                "them; pipeline or data parallelism would hold it once.",
                split=message,
                copies=f"{copies:.3g}",
            )
        notes.append(Evidence(message))
    if gpu is None or gpu.memory_gib is None:
        if gpu:
            unknown = say("The memory of {name} is not known, so no fit is given.", name=gpu.name)
            notes.append(Evidence(unknown))
        return replace(capacity, assumptions=(*capacity.assumptions, *notes))
    memory = int(gpu.memory_gib * 2**30) * workload.gpus
    usable, most, fits = memory * USABLE_PERCENT // 100, None, None
    if capacity.split_refused or (capacity.weight_bytes or 0) > usable:
        most, fits = 0, False
    elif capacity.weight_bytes is not None and capacity.context:
        most = (usable - capacity.weight_bytes) // capacity.cache_bytes_at(capacity.context)
        fits = most >= workload.batch
    notes.append(
        Evidence(say("Weights and cache may take {share}% of each GPU's memory.", share=USABLE_PERCENT))
    )
    fit = GpuFit(
        name=gpu.name,
        count=workload.gpus,
        memory_bytes=memory,
        usable_bytes=usable,
        max_sequences=most,
        fits=fits,
    )
    return replace(capacity, gpu=fit, assumptions=(*capacity.assumptions, *notes))
