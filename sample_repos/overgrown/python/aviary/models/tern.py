from aviary.factory import Backbone


class Tern(Backbone):
    kinds = ("depthwise", "strip")
