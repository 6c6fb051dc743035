from aviary.factory import Backbone


class Crane(Backbone):
    kinds = ("conv", "gate")
