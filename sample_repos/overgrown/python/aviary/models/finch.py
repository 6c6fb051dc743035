from aviary.factory import Backbone


class Finch(Backbone):
    kinds = ("grouped", "gate")
