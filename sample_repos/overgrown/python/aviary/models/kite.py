from aviary.factory import Backbone


class Kite(Backbone):
    kinds = ("pooling", "pointwise")
