from aviary.factory import Backbone


class Rook(Backbone):
    kinds = ("grouped", "dilated")
