import json
import operator
import os
import pathlib
import re

from django.utils.text import slugify

DATA = json.loads(pathlib.Path(os.environ["SHOP_DATA"]).read_text())
PRODUCTS = DATA["products"]
WORD = re.compile(r"[a-z]+")


def split_words(text):
    return WORD.findall(text.lower())


def find_matches(words):
    matches = []
    for product in PRODUCTS:
        name = product["name"].lower()
        score = 0
        for word in words:
            if word in name:
                score += 100 - name.index(word)
        if score:
            matches.append((score, product))
    return matches


def rank(matches):
    return sorted(matches, key=operator.itemgetter(0), reverse=True)[:20]


def describe(matches):
    return [
        {"id": product["id"], "slug": slugify(product["name"]), "score": score}
        for score, product in matches
    ]
