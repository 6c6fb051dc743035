import re
import sys


def clean(text):
    return re.sub(r"\s+", " ", text).strip()


if __name__ == "__main__":
    for line in sys.stdin:
        print(clean(line))
