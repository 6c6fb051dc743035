from aviary.factory import Backbone


class Egret(Backbone):
    kinds = ("depthwise", "pointwise")
