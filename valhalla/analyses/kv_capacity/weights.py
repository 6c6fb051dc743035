"""The memory that the weights take: from their files where those are known, or else counted."""

from typing import NamedTuple

from valhalla.analyses.kv_capacity.config import ModelConfig, UnknownLayoutError
from valhalla.analyses.kv_capacity.heads import heads_of, latent_of
from valhalla.records.text import Message, say

DTYPE_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "fp8": 1, "int8": 1}
_SPELLINGS = {
    "fp32": "float32",
    "bf16": "bfloat16",
    "fp16": "float16",
    "half": "float16",
    "fp8_e4m3": "fp8",
    "fp8_e5m2": "fp8",
}


class Stored(NamedTuple):
    """The size of a checkpoint's files, and how that is known."""

    size: int
    source: Message


class Parameters(NamedTuple):
    """The values in a model's matrices. Norms and biases, about a thousandth of a model, are left out."""

    embeddings: int
    layers: int


class Weights(NamedTuple):
    """The weights' size, and how it is known or why it is not."""

    size: int | None
    parameters: int | None
    source: Message


def dtype_named(name: str | None) -> str | None:
    """The usual spelling of a data type, or None for one that is not known."""
    spelled = _SPELLINGS.get((name or "").lower(), (name or "").lower())
    return spelled if spelled in DTYPE_BYTES else None


def weights_of(config: ModelConfig, stored: Stored | None) -> Weights:
    """Files win over the count, since they include all that the config does not describe."""
    counted = count_parameters(config)
    total = sum(counted) if counted else None
    if stored:
        return Weights(stored.size, total, stored.source)
    if counted is None:
        why = say(
            "no weight file's size is known, and this model's parameters cannot be counted from its config"
        )
        return Weights(None, None, why)
    dtype = dtype_named(config.dtype) or "bfloat16"
    bits = _quantised_bits(config)
    if bits is None and not config.table("quantization_config"):
        source = say(
            "about {count:,} parameters, counted from the config, × {width:byte/bytes} ({dtype})",
            count=sum(counted),
            width=DTYPE_BYTES[dtype],
            dtype=dtype if dtype_named(config.dtype) else say("assumed"),
        )
        return Weights(sum(counted) * DTYPE_BYTES[dtype], total, source)
    if bits is None:
        why = say("no weight file's size is known, and the config's quantisation gives no one width")
        return Weights(None, total, why)
    source = say(
        "about {count:,} parameters, counted from the config, at {bits} bits; embeddings at 16, and "
        "no scales",
        count=sum(counted),
        bits=bits,
    )
    return Weights(counted.layers * bits // 8 + counted.embeddings * 2, total, source)


def in_16_bits(weights: Weights) -> Weights:
    """A float32 model's weights, once an engine has cast them."""
    if weights.size is None or weights.size < 3 * (weights.parameters or 0):
        return weights  # the files are narrower than the config says
    source = say("{source}; halved, as vLLM casts float32 to 16 bits", source=weights.source)
    return Weights(weights.size // 2, weights.parameters, source)


def _quantised_bits(config: ModelConfig) -> int | None:
    settings = config.table("quantization_config")
    if settings.get("quant_method") == "fp8" or settings.get("load_in_8bit") or config.dtype == "fp8":
        return 8
    bits = 4 if settings.get("load_in_4bit") else settings.get("bits")
    return bits if type(bits) is int and 0 < bits <= 16 else None


def count_parameters(config: ModelConfig) -> Parameters | None:
    """None unless the whole model is a decoder whose layers are known."""
    is_deepseeks_own = not config.model_type and {"inter_dim", "kv_lora_rank"} <= config.values.keys()
    mlp = "gated" if is_deepseeks_own else config.family and config.family.mlp
    if not mlp or config.section or "vision_config" in config.outer:
        return None
    try:
        hidden, count = config.need("hidden_size"), config.need("num_hidden_layers")
        tables = config.need("vocab_size") * (1 if config.get("tie_word_embeddings") else 2)
        if config.family_name in ("gpt2", "gpt_bigcode", "gpt_neo"):
            tables += config.need("max_position_embeddings")
        feed_forward = _feed_forward(config, count, 3 if mlp == "gated" else 2)
        return Parameters(tables * hidden, count * _attention(config, hidden) + feed_forward * hidden)
    except UnknownLayoutError:  # the caller says that they cannot be counted
        return None


def _attention(config: ModelConfig, hidden: int) -> int:
    latent = latent_of(config)
    if latent is None:
        heads = heads_of(config)
        return 2 * hidden * heads.size * (heads.query + heads.kv)
    rank, queries = config.size("q_lora_rank"), latent.heads * latent.key_size
    expansion = latent.rank * latent.heads * (latent.key_size - latent.rope + latent.value_size)
    outer = hidden * (latent.rank + latent.rope + latent.heads * latent.value_size)
    return (rank * (hidden + queries) if rank else hidden * queries) + expansion + outer


def _feed_forward(config: ModelConfig, count: int, matrices: int) -> int:
    """The rows of all feed-forward matrices, with every expert and router."""
    dense = config.size("intermediate_size") or (4 * config.need("hidden_size") if matrices == 2 else 0)
    experts = config.size("n_routed_experts")
    if not dense or (not experts and config.size("num_experts_per_tok")):
        raise UnknownLayoutError(say("the config gives no `{key}`", key="intermediate_size"))
    if not experts:
        return count * matrices * dense
    expert = config.size("moe_intermediate_size") or dense
    shared = config.size("shared_expert_intermediate_size") or expert * (config.size("n_shared_experts") or 0)
    sparse = _sparse_layers(config, count)
    return (count - sparse) * matrices * dense + sparse * (matrices * (experts * expert + shared) + experts)


def _sparse_layers(config: ModelConfig, count: int) -> int:
    step, listed = config.size("decoder_sparse_step") or 1, config.get("mlp_only_layers")
    routed = range(step - 1 + (config.size("first_k_dense_replace") or 0), count, step)
    dense = {number for number in listed if type(number) is int} if isinstance(listed, list) else set()
    return len(routed) - sum(number in routed for number in dense)
