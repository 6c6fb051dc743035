from aviary.factory import Backbone


class Lark(Backbone):
    kinds = ("peak", "conv")
