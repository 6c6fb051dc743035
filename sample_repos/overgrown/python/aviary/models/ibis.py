from aviary.factory import Backbone


class Ibis(Backbone):
    kinds = ("strip", "pointwise")
