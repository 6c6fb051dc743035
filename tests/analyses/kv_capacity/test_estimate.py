"""The formulas, on sizes worked out by hand. scripts/check_cache_sizes.py holds them against real caches."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from valhalla.analyses.kv_capacity.config import ModelConfig
from valhalla.analyses.kv_capacity.estimate import Workload, estimate
from valhalla.analyses.kv_capacity.weights import Stored
from valhalla.knowledge.gpus import Gpu
from valhalla.knowledge.model_families import families
from valhalla.parse.model_release.settings import read_settings
from valhalla.records.errors import ValhallaError
from valhalla.records.text import say
from valhalla.report.formats import render_capacity

GIB = 2**30
GPU = Gpu("Toy", memory_gib=10)
PLAIN = {"hidden_size": 4096, "num_attention_heads": 32, "num_hidden_layers": 32}
LLAMA = PLAIN | {"model_type": "llama", "num_key_value_heads": 8, "max_position_embeddings": 8192}
LATENT = {"kv_lora_rank": 512, "qk_rope_head_dim": 64, "qk_nope_head_dim": 128, "v_head_dim": 128}
DEEPSEEK = LATENT | {"dim": 7168, "n_layers": 61, "n_heads": 128, "vocab_size": 129280, "dtype": "fp8"}
CUSTOM = PLAIN | {"model_type": "toy", "architectures": ["ToyForCausalLM"]}
DELTA = {
    "linear_num_key_heads": 16,
    "linear_num_value_heads": 32,
    "linear_key_head_dim": 128,
    "linear_value_head_dim": 128,
    "linear_conv_kernel_dim": 4,
}


def sized(values, stored=None, **workload):
    config = ModelConfig("config.json", read_settings(json.dumps(values, indent=1)).settings)
    return estimate("toy", config, stored and Stored(stored, say("given")), Workload(**workload))


@pytest.mark.parametrize(
    ("values", "per_token", "layout"),
    [
        (PLAIN | {"model_type": "llama"}, 2 * 32 * 32 * 128 * 2, "multi-head"),
        (LLAMA, 2 * 32 * 8 * 128 * 2, "grouped-query"),
        (LLAMA | {"head_dim": 256, "torch_dtype": "float32"}, 2 * 32 * 8 * 256 * 2, "grouped-query"),
        (LLAMA | {"quantization_config": {"quant_method": "fp8"}}, 2 * 32 * 8 * 128 * 2, "grouped-query"),
        (LLAMA | {"model_type": "mixtral", "num_local_experts": 8}, 2 * 32 * 8 * 128 * 2, "grouped-query"),
        (PLAIN | {"model_type": "falcon", "num_kv_heads": 32}, 2 * 32 * 128 * 2, "multi-query"),
        ({"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12}, 36864, "multi-head"),
        (
            {
                "model_type": "chatglm",
                "num_layers": 28,
                "hidden_size": 4096,
                "num_attention_heads": 32,
                "kv_channels": 128,
                "multi_query_attention": True,
                "multi_query_group_num": 2,
            },
            28672,
            "grouped-query",
        ),
        (
            {"dim": 4096, "n_layers": 32, "n_heads": 32, "n_kv_heads": 8, "vocab_size": 9},
            131072,
            "grouped-query",
        ),
        (DEEPSEEK, 70272, "latent"),
        ({"model_type": "llava", "text_config": {"model_type": "llama"}}, 524288, "multi-head"),
        (
            {"text_config": {"model_type": "gemma3_text", "num_hidden_layers": 34}},
            2 * 34 * 4 * 256 * 2,
            "29 layers with a window",
        ),
        (LLAMA | DELTA | {"model_type": "qwen3_next"}, 2 * 8 * 8 * 256 * 2, "24 recurrent layers"),
        (
            {
                "model_type": "t5",
                "is_encoder_decoder": True,
                "decoder_start_token_id": 0,
                "num_layers": 12,
                "num_decoder_layers": 2,
                "num_heads": 6,
                "d_kv": 64,
            },
            3072,
            "encoder and decoder",
        ),
    ],
)
def test_bytes_per_token(values, per_token, layout):
    capacity = sized(values)
    assert capacity.kv_bytes_per_token == per_token
    assert layout in capacity.summary.text


def test_latent_attention_gives_the_expanded_size_second():
    text = render_capacity(sized(DEEPSEEK), "text")
    assert text.index("70,272") < text.index("4,997,120")
    assert "61 layers × (512 latent + 64 RoPE) × 2 bytes = 70,272" in text


@pytest.mark.parametrize(
    ("changes", "layer_tokens"),
    [
        ({"model_type": "mistral", "sliding_window": 100}, 32 * 100),
        ({"model_type": "mistral", "sliding_window": None}, 32 * 1000),
        ({"model_type": "qwen2", "sliding_window": 100}, 32 * 1000),
        ({"model_type": "qwen2", "sliding_window": 100, "use_sliding_window": True}, 28 * 1000 + 4 * 100),
        ({"model_type": "gemma2", "head_dim": 128, "sliding_window": 100}, 16 * 1000 + 16 * 100),
        ({"model_type": "llama4_text", "attention_chunk_size": 100}, 8 * 1000 + 24 * 100),
        ({"sliding_window": 100, "layer_types": ["full_attention", "sliding_attention"]}, 1100),
        (CUSTOM | {"sliding_window": 100}, 32 * 1000),
    ],
)
def test_windows_cap_their_own_layers(changes, layer_tokens):
    assert sized(LLAMA | changes, context=1000).kv_bytes_per_sequence == layer_tokens * 2 * 8 * 128 * 2


@pytest.mark.parametrize(
    ("values", "state", "reason"),
    [
        (PLAIN | {"model_type": "bert"}, "none", "one pass"),
        (LLAMA | {"architectures": ["LlamaForSequenceClassification"]}, "none", "one pass"),
        ({"model_type": "mamba", "architectures": ["MambaForCausalLM"]}, "none", "recurrent"),
        (PLAIN | {"model_type": "toy"}, "unknown", "whether the model generates"),
        (CUSTOM | {"mamba_d_state": 16}, "unknown", "`mamba_d_state`"),
        (CUSTOM | {"layer_types": ["new_attention"]}, "unknown", "`new_attention`"),
        (CUSTOM | {"num_key_value_heads": [2, 4]}, "unknown", "`num_key_value_heads` is not one"),
        (CUSTOM | {"num_hidden_layers": None}, "unknown", "no `num_hidden_layers`"),
    ],
)
def test_no_figure_is_guessed(values, state, reason):
    capacity = sized(values, GIB, gpu=GPU)
    assert (capacity.cache, capacity.kv_bytes_per_token, capacity.gpu.max_sequences) == (state, None, None)
    assert reason in capacity.summary.text


@pytest.mark.parametrize(
    ("workload", "peak", "most", "fits"),
    [
        ({}, 3 * GIB, 7, True),
        ({"batch": 8}, 10 * GIB, 7, False),
        ({"context": 4096, "cache_dtype": "fp8"}, 2.25 * GIB, 28, True),
        ({"gpus": 2}, 3 * GIB, 16, True),
        ({"gpus": 16}, 4 * GIB, 71, True),  # eight KV heads, each on two GPUs
    ],
)
def test_what_fits(workload, peak, most, fits):
    capacity = sized(LLAMA, 2 * GIB, gpu=GPU, **workload)
    assert (capacity.peak_bytes, capacity.gpu.max_sequences, capacity.gpu.fits) == (peak, most, fits)


def test_weights_are_counted_where_no_file_gives_them():
    values = LLAMA | {"intermediate_size": 14336, "vocab_size": 128256}
    capacity = sized(values, gpu=GPU)
    assert (capacity.parameters, capacity.weight_bytes) == (8_029_995_008, 2 * 8_029_995_008)
    assert (capacity.gpu.max_sequences, capacity.gpu.fits) == (0, False)
    assert sized(values | {"quantization_config": {"bits": 4}}).weight_bytes == 5_591_007_232
    assert sized(values | {"quantization_config": {"quant_method": "new"}}).weight_bytes is None
    assert sized(CUSTOM).weight_bytes is None


def test_yarn_stretches_the_default_context():
    scaling = {"type": "yarn", "factor": 4, "original_max_position_embeddings": 8192}
    assert sized(LLAMA | {"rope_scaling": scaling}).context == 32768
    assert "beyond the model's limit" in render_capacity(sized(LLAMA, context=9000), "markdown")


def test_the_plot_bends_at_the_window_and_shows_the_limit():
    capacity = sized(LLAMA | {"model_type": "mistral"}, 2 * GIB, gpu=GPU)
    page = render_capacity(capacity, "html")
    assert 'points="72.0,207.6 336.0,195.5 600.0,195.5"' in page
    assert "Toy: 9.00 GiB usable" in page
    assert "<script" not in page


@pytest.mark.parametrize("workload", [{"context": 0}, {"batch": 10**12}, {"cache_dtype": "int3"}])
def test_a_wrong_workload_is_refused(workload):
    with pytest.raises(ValhallaError):
        Workload(**workload)


KEYS = [
    *LLAMA,
    *LATENT,
    *DELTA,
    "head_dim",
    "layer_types",
    "sliding_window",
    "rope_scaling",
    "text_config",
    "architectures",
    "dtype",
    "num_experts",
    "is_encoder_decoder",
    "num_kv_shared_layers",
    "per_layer_config",
    "quantization_config",
    "sliding_window_pattern",
    "mlp_only_layers",
    "encoder",
]
ODD = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        1,
        3,
        10**30,
        2**39,
        0.5,
        float("nan"),
        float("inf"),
        "",
        "x",
        [],
        [1],
        [[]],
        {"a": {}},
    ]
)


@settings(max_examples=150)
@given(st.sampled_from([*families(), "toy"]), st.dictionaries(st.sampled_from(KEYS), ODD, max_size=3))
def test_any_config_gets_a_figure_or_a_reason(model_type, changes):
    capacity = sized(CUSTOM | {"model_type": model_type} | changes, context=9, gpu=GPU, gpus=3)
    assert (capacity.cache == "sized") == (capacity.kv_bytes_per_token is not None)
    assert capacity.summary.text.partition("`")[0].partition("'")[0] in render_capacity(capacity, "html")


def test_a_float32_decoder_is_sized_as_it_is_served():
    narrow = LLAMA | {"intermediate_size": 11008, "vocab_size": 32000, "torch_dtype": "bfloat16"}
    wide, gpu = narrow | {"torch_dtype": "float32"}, Gpu("Toy", memory_gib=22)
    expected = sized(narrow, gpu=gpu)
    assert expected.gpu.fits
    # Counted; in float32 files; in files that are narrower than the config says.
    for stored in (None, 2 * expected.weight_bytes, expected.weight_bytes):
        cast = sized(wide, stored, gpu=gpu)
        assert (cast.peak_bytes, cast.gpu) == (expected.peak_bytes, expected.gpu)
    kept = sized(wide, gpu=gpu, cache_dtype="float32")
    assert (kept.peak_bytes, kept.gpu.fits) == (2 * expected.peak_bytes, False)
    assert sized(PLAIN | {"model_type": "bert", "torch_dtype": "float32"}, GIB).weight_bytes == GIB
