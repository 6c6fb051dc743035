"""Every published variant."""

from aviary.models.crane import Crane
from aviary.models.egret import Egret
from aviary.models.finch import Finch
from aviary.models.heron import Heron
from aviary.models.ibis import Ibis
from aviary.models.kite import Kite
from aviary.models.lark import Lark
from aviary.models.owl import Owl
from aviary.models.rook import Rook
from aviary.models.tern import Tern


def crane_atto(classes=1000):
    model = Crane(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-atto.safetensors"
    return model


def crane_femto(classes=1000):
    model = Crane(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-femto.safetensors"
    return model


def crane_pico(classes=1000):
    model = Crane(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-pico.safetensors"
    return model


def crane_nano(classes=1000):
    model = Crane(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-nano.safetensors"
    return model


def crane_tiny(classes=1000):
    model = Crane(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-tiny.safetensors"
    return model


def crane_small(classes=1000):
    model = Crane(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-small.safetensors"
    return model


def crane_base(classes=1000):
    model = Crane(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-base.safetensors"
    return model


def crane_large(classes=1000):
    model = Crane(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-large.safetensors"
    return model


def crane_huge(classes=1000):
    model = Crane(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-huge.safetensors"
    return model


def crane_giant(classes=1000):
    model = Crane(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "crane-giant.safetensors"
    return model


def egret_atto(classes=1000):
    model = Egret(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-atto.safetensors"
    return model


def egret_femto(classes=1000):
    model = Egret(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-femto.safetensors"
    return model


def egret_pico(classes=1000):
    model = Egret(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-pico.safetensors"
    return model


def egret_nano(classes=1000):
    model = Egret(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-nano.safetensors"
    return model


def egret_tiny(classes=1000):
    model = Egret(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-tiny.safetensors"
    return model


def egret_small(classes=1000):
    model = Egret(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-small.safetensors"
    return model


def egret_base(classes=1000):
    model = Egret(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-base.safetensors"
    return model


def egret_large(classes=1000):
    model = Egret(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-large.safetensors"
    return model


def egret_huge(classes=1000):
    model = Egret(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-huge.safetensors"
    return model


def egret_giant(classes=1000):
    model = Egret(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "egret-giant.safetensors"
    return model


def finch_atto(classes=1000):
    model = Finch(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-atto.safetensors"
    return model


def finch_femto(classes=1000):
    model = Finch(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-femto.safetensors"
    return model


def finch_pico(classes=1000):
    model = Finch(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-pico.safetensors"
    return model


def finch_nano(classes=1000):
    model = Finch(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-nano.safetensors"
    return model


def finch_tiny(classes=1000):
    model = Finch(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-tiny.safetensors"
    return model


def finch_small(classes=1000):
    model = Finch(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-small.safetensors"
    return model


def finch_base(classes=1000):
    model = Finch(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-base.safetensors"
    return model


def finch_large(classes=1000):
    model = Finch(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-large.safetensors"
    return model


def finch_huge(classes=1000):
    model = Finch(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-huge.safetensors"
    return model


def finch_giant(classes=1000):
    model = Finch(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "finch-giant.safetensors"
    return model


def heron_atto(classes=1000):
    model = Heron(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-atto.safetensors"
    return model


def heron_femto(classes=1000):
    model = Heron(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-femto.safetensors"
    return model


def heron_pico(classes=1000):
    model = Heron(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-pico.safetensors"
    return model


def heron_nano(classes=1000):
    model = Heron(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-nano.safetensors"
    return model


def heron_tiny(classes=1000):
    model = Heron(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-tiny.safetensors"
    return model


def heron_small(classes=1000):
    model = Heron(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-small.safetensors"
    return model


def heron_base(classes=1000):
    model = Heron(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-base.safetensors"
    return model


def heron_large(classes=1000):
    model = Heron(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-large.safetensors"
    return model


def heron_huge(classes=1000):
    model = Heron(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-huge.safetensors"
    return model


def heron_giant(classes=1000):
    model = Heron(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "heron-giant.safetensors"
    return model


def ibis_atto(classes=1000):
    model = Ibis(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-atto.safetensors"
    return model


def ibis_femto(classes=1000):
    model = Ibis(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-femto.safetensors"
    return model


def ibis_pico(classes=1000):
    model = Ibis(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-pico.safetensors"
    return model


def ibis_nano(classes=1000):
    model = Ibis(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-nano.safetensors"
    return model


def ibis_tiny(classes=1000):
    model = Ibis(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-tiny.safetensors"
    return model


def ibis_small(classes=1000):
    model = Ibis(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-small.safetensors"
    return model


def ibis_base(classes=1000):
    model = Ibis(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-base.safetensors"
    return model


def ibis_large(classes=1000):
    model = Ibis(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-large.safetensors"
    return model


def ibis_huge(classes=1000):
    model = Ibis(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-huge.safetensors"
    return model


def ibis_giant(classes=1000):
    model = Ibis(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "ibis-giant.safetensors"
    return model


def kite_atto(classes=1000):
    model = Kite(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-atto.safetensors"
    return model


def kite_femto(classes=1000):
    model = Kite(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-femto.safetensors"
    return model


def kite_pico(classes=1000):
    model = Kite(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-pico.safetensors"
    return model


def kite_nano(classes=1000):
    model = Kite(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-nano.safetensors"
    return model


def kite_tiny(classes=1000):
    model = Kite(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-tiny.safetensors"
    return model


def kite_small(classes=1000):
    model = Kite(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-small.safetensors"
    return model


def kite_base(classes=1000):
    model = Kite(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-base.safetensors"
    return model


def kite_large(classes=1000):
    model = Kite(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-large.safetensors"
    return model


def kite_huge(classes=1000):
    model = Kite(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-huge.safetensors"
    return model


def kite_giant(classes=1000):
    model = Kite(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "kite-giant.safetensors"
    return model


def lark_atto(classes=1000):
    model = Lark(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-atto.safetensors"
    return model


def lark_femto(classes=1000):
    model = Lark(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-femto.safetensors"
    return model


def lark_pico(classes=1000):
    model = Lark(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-pico.safetensors"
    return model


def lark_nano(classes=1000):
    model = Lark(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-nano.safetensors"
    return model


def lark_tiny(classes=1000):
    model = Lark(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-tiny.safetensors"
    return model


def lark_small(classes=1000):
    model = Lark(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-small.safetensors"
    return model


def lark_base(classes=1000):
    model = Lark(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-base.safetensors"
    return model


def lark_large(classes=1000):
    model = Lark(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-large.safetensors"
    return model


def lark_huge(classes=1000):
    model = Lark(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-huge.safetensors"
    return model


def lark_giant(classes=1000):
    model = Lark(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "lark-giant.safetensors"
    return model


def owl_atto(classes=1000):
    model = Owl(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-atto.safetensors"
    return model


def owl_femto(classes=1000):
    model = Owl(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-femto.safetensors"
    return model


def owl_pico(classes=1000):
    model = Owl(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-pico.safetensors"
    return model


def owl_nano(classes=1000):
    model = Owl(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-nano.safetensors"
    return model


def owl_tiny(classes=1000):
    model = Owl(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-tiny.safetensors"
    return model


def owl_small(classes=1000):
    model = Owl(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-small.safetensors"
    return model


def owl_base(classes=1000):
    model = Owl(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-base.safetensors"
    return model


def owl_large(classes=1000):
    model = Owl(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-large.safetensors"
    return model


def owl_huge(classes=1000):
    model = Owl(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-huge.safetensors"
    return model


def owl_giant(classes=1000):
    model = Owl(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "owl-giant.safetensors"
    return model


def rook_atto(classes=1000):
    model = Rook(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-atto.safetensors"
    return model


def rook_femto(classes=1000):
    model = Rook(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-femto.safetensors"
    return model


def rook_pico(classes=1000):
    model = Rook(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-pico.safetensors"
    return model


def rook_nano(classes=1000):
    model = Rook(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-nano.safetensors"
    return model


def rook_tiny(classes=1000):
    model = Rook(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-tiny.safetensors"
    return model


def rook_small(classes=1000):
    model = Rook(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-small.safetensors"
    return model


def rook_base(classes=1000):
    model = Rook(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-base.safetensors"
    return model


def rook_large(classes=1000):
    model = Rook(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-large.safetensors"
    return model


def rook_huge(classes=1000):
    model = Rook(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-huge.safetensors"
    return model


def rook_giant(classes=1000):
    model = Rook(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "rook-giant.safetensors"
    return model


def tern_atto(classes=1000):
    model = Tern(
        widths=(16, 32, 64),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-atto.safetensors"
    return model


def tern_femto(classes=1000):
    model = Tern(
        widths=(24, 48, 96),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-femto.safetensors"
    return model


def tern_pico(classes=1000):
    model = Tern(
        widths=(32, 64, 128),
        depths=(1, 3, 1),
        classes=classes,
        dropout=0.0,
    )
    model.image_size = 192
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-pico.safetensors"
    return model


def tern_nano(classes=1000):
    model = Tern(
        widths=(40, 80, 160),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-nano.safetensors"
    return model


def tern_tiny(classes=1000):
    model = Tern(
        widths=(48, 96, 192),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-tiny.safetensors"
    return model


def tern_small(classes=1000):
    model = Tern(
        widths=(64, 128, 256),
        depths=(2, 6, 2),
        classes=classes,
        dropout=0.1,
    )
    model.image_size = 224
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-small.safetensors"
    return model


def tern_base(classes=1000):
    model = Tern(
        widths=(96, 192, 384),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-base.safetensors"
    return model


def tern_large(classes=1000):
    model = Tern(
        widths=(128, 256, 512),
        depths=(3, 9, 3),
        classes=classes,
        dropout=0.2,
    )
    model.image_size = 256
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-large.safetensors"
    return model


def tern_huge(classes=1000):
    model = Tern(
        widths=(192, 384, 768),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-huge.safetensors"
    return model


def tern_giant(classes=1000):
    model = Tern(
        widths=(256, 512, 1024),
        depths=(4, 12, 4),
        classes=classes,
        dropout=0.3,
    )
    model.image_size = 288
    model.mean = (0.5, 0.5, 0.5)
    model.std = (0.25, 0.25, 0.25)
    model.weights_name = "tern-giant.safetensors"
    return model
