from aviary.factory import Backbone


class Owl(Backbone):
    kinds = ("wide", "gate")
