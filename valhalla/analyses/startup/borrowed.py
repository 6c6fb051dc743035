"""The submodule that TensorFlow borrows from Keras 3, by editing its search path at run time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet

from valhalla.analyses.startup.values import Module, Value

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

#: Where `tensorflow.keras` lies, and the releases of TensorFlow that come with Keras 2 instead.
IN_KERAS_3, BEFORE_KERAS_3 = "keras._tf_keras.keras", "<2.16"


def borrowed(world: World, parent: Module, name: str) -> Value:
    """None for any other name, and where `tf-keras` is there to be switched to."""
    if name != "keras" or parent.name != "tensorflow" or parent.is_loading or world.state.unsure:
        return None
    tree = world.shelf.tree("keras")
    if not (tree and tree.modules.is_package(IN_KERAS_3.replace(".", "/"))):
        return None
    if not parent.package or SpecifierSet(BEFORE_KERAS_3).contains(parent.package.version):
        return None
    if world.shelf.owners("tf_keras") or world.home.may_set("TF_USE_LEGACY_KERAS"):
        return None
    return world.modules.load(IN_KERAS_3, parent)
