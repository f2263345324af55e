import copy
import decimal
import hashlib
import hmac
import json
import re

from shop.catalog import PRODUCTS

ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")
LINE = {"options": {"wrap": False, "notes": []}, "quantity": 0}
TAX = decimal.Decimal("1.19")
CENT = decimal.Decimal("0.01")


def check_recipients(recipients):
    for address in recipients:
        if not ADDRESS.fullmatch(address):
            raise ValueError(address)


def build_cart(items):
    cart = []
    for item in items:
        line = copy.deepcopy(LINE)
        line.update(PRODUCTS[item["id"]], quantity=item["quantity"])
        cart.append(line)
    return cart


def find_discounts(cart):
    counts = {}
    for line in cart:
        counts[line["category"]] = counts.get(line["category"], 0) + line["quantity"]
    return {category: min(count, 20) for category, count in counts.items()}


def price_cart(cart):
    discounts = find_discounts(cart)
    total = decimal.Decimal(0)
    for line in cart:
        net = decimal.Decimal(line["cents"] * line["quantity"]) / 100
        total += (net * (100 - discounts[line["category"]]) / 100 * TAX).quantize(CENT)
    return str(total)


def sign_receipt(receipt):
    text = json.dumps(receipt, sort_keys=True)
    return hmac.new(b"benchmark", text.encode(), hashlib.sha256).hexdigest()
