from wren.tokenizer import decode, encode


def test_round_trip():
    assert decode(encode("wren 鹪鹩")) == "wren 鹪鹩"
