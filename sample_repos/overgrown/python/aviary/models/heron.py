from aviary.factory import Backbone


class Heron(Backbone):
    kinds = ("dilated", "conv")
