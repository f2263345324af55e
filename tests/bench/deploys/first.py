"""The cases that the verdict was developed on."""

from bench.deploys.changes import SATURATING, Add, Case, Edit, Rename, Side

BUSY = Side(traffic=SATURATING)

AUDIT = """import collections
import datetime
import email.utils
import statistics
import textwrap
import urllib.parse
import uuid


def audit_order(recipients, cart):
    return [senders(recipients), spread(cart), keys(cart), links(cart), dates(cart), slip(cart)]


def senders(recipients):
    return collections.Counter(email.utils.getaddresses(recipients[:6]))


def spread(cart):
    return statistics.stdev([line["cents"] / 100 for line in cart])


def keys(cart):
    return [uuid.uuid5(uuid.NAMESPACE_URL, line["name"]) for line in cart[:30]]


def links(cart):
    return [urllib.parse.urlencode({"name": line["name"]}) for line in cart[:30]]


def dates(cart):
    today = datetime.date.today()
    return [(today + datetime.timedelta(line["quantity"])).strftime("%d %B") for line in cart[:50]]


def slip(cart):
    return textwrap.wrap(", ".join([line["name"] for line in cart[:30]]))
"""

PYTHON = [
    Case(
        "python-more-deepcopy",
        culprits=("build_cart",),
        new=Side(
            [
                Edit(
                    "shop/orders.py",
                    'line.update(PRODUCTS[item["id"]], ',
                    'line["gift"] = copy.deepcopy(LINE)\n'
                    '        line.update(copy.deepcopy(PRODUCTS[item["id"]]), ',
                )
            ]
        ),
    ),
    Case(
        "python-new-function-with-many-callees",
        culprits=("audit_order",),
        base=BUSY,
        new=Side(
            [
                Add("shop/audit.py", AUDIT),
                Edit("shop/views.py", "import catalog,", "import audit, catalog,"),
                Edit(
                    "shop/views.py",
                    "    receipt = {",
                    '    audit.audit_order(order["recipients"], cart)\n    receipt = {',
                ),
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "python-slower-under-a-renamed-caller",
        culprits=("price_cart",),
        new=Side(
            [
                Rename("checkout_view", "place_order"),
                Edit(
                    "shop/orders.py",
                    "        net = decimal",
                    '        if [other["name"].lower() for other in cart]'
                    '.count(line["name"]) > 9:\n'
                    '            raise ValueError(line["name"])\n'
                    "        net = decimal",
                ),
            ]
        ),
    ),
    Case(
        "python-renamed-module-in-a-new-release",
        base=Side(folder="releases/41"),
        new=Side(
            [Rename("orders", "purchases"), Rename("build_cart", "fill_basket")],
            folder="releases/42",
        ),
    ),
    Case("python-more-traffic", new=Side(traffic=1.8)),
]

GO = [
    Case(
        "go-regexp-compiled-each-call",
        culprits=("checkRecipients",),
        new=Side(
            [
                Edit(
                    "orders/orders.go",
                    "!addressPattern.MatchString",
                    r"!regexp.MustCompile(`^[\w.+-]{1,20}@[\w-]+(\.[\w-]+)+$`).MatchString",
                )
            ]
        ),
    ),
    Case(
        "go-garbage",
        culprits=("BuildCart",),
        new=Side(
            [
                Edit("orders/orders.go", "len(items))", "9*len(store.Products))"),
            ]
        ),
    ),
    Case(
        "go-dominant-function-slower",
        culprits=("FindMatches",),
        base=Side(mix=(1, 0, 0)),
        new=Side(
            [
                Edit(
                    "catalog/catalog.go",
                    "strings.ToLower(s.Products[i].Name)",
                    'strings.Join(strings.Fields(strings.ToLower(s.Products[i].Name)), " ")',
                )
            ],
            mix=(1, 0, 0),
        ),
    ),
    Case(
        "go-versioned-binary-with-a-renamed-function",
        base=Side(program="shop-1.0"),
        new=Side([Rename("RenderReport", "WriteTable")], program="shop-1.1"),
    ),
    Case(
        "go-optimised-template",
        base=BUSY,
        new=Side(
            [Edit("reports/reports.go", '"html/template"', '"text/template"')], traffic=SATURATING
        ),
    ),
]

JAVA = [
    Case(
        "java-slower-with-more-traffic",
        culprits=("findMatches",),
        new=Side(
            [
                Edit(
                    "com/shop/Catalog.java",
                    "product.name.toLowerCase(Locale.ROOT)",
                    'GAP.matcher(product.name.toLowerCase(Locale.ROOT)).replaceAll(" ")',
                )
            ],
            traffic=1.3,
        ),
    ),
    Case(
        "java-new-library-call",
        culprits=("priceCart",),
        base=BUSY,
        new=Side(
            [
                Edit(
                    "com/shop/Orders.java",
                    "net.multiply(TAX).setScale(2, RoundingMode.HALF_EVEN)",
                    'new BigDecimal(new java.text.DecimalFormat("0.00").format(net.multiply(TAX)))',
                ),
                Edit(
                    "com/shop/Orders.java",
                    "      long percent",
                    '      if (line.product.name().matches("(?i).*(card|voucher)")) continue;\n'
                    "      long percent",
                ),
            ],
            traffic=SATURATING,
        ),
    ),
    Case("java-unchanged"),
    Case(
        "java-optimised-receipt",
        base=Side(traffic=1.3),
        new=Side(
            [
                Edit(
                    "com/shop/Orders.java",
                    "GSON.toJson(cart)",
                    "GSON.toJson(List.of(cart.size(), cart.hashCode()))",
                )
            ],
            traffic=1.3,
        ),
    ),
    Case(
        "java-versioned-jar-with-a-renamed-class",
        base=Side(program="shop-1.2.3"),
        new=Side([Rename("Orders", "Purchases")], program="shop-1.2.4"),
    ),
]

NODE = [
    Case(
        "node-slower-anonymous-handler",
        culprits=("/checkout",),
        new=Side(
            [
                Edit(
                    "routes.js",
                    "orders.buildCart(request.body.items)",
                    "structuredClone(orders.buildCart(structuredClone(request.body).items))",
                )
            ]
        ),
    ),
    Case(
        "node-formatter-made-each-call",
        culprits=("describe",),
        base=BUSY,
        new=Side(
            [
                Edit(
                    "catalog.js",
                    "money.format(product.cents / 100)",
                    '(product.cents / 100).toLocaleString("en-US", { minimumFractionDigits: 2 })',
                )
            ],
            traffic=SATURATING,
        ),
    ),
    Case("node-less-traffic", base=Side(traffic=1.7)),
    Case("node-more-reports", new=Side(mix=(5, 3, 6), traffic=1.4)),
    Case(
        "node-moved-lines",
        base=BUSY,
        new=Side(
            [
                Edit(path, '"use strict";', "// Part of the shop.\n" * 7 + '"use strict";')
                for path in ("routes.js", "catalog.js", "reports.js")
            ],
            traffic=SATURATING,
        ),
    ),
]

STOCK = """static void reserve_stock(const Store& store, const Lines& cart) {
  std::map<int, int> stock;
  for (const Product& product : store.products) stock[product.id] = 100;
  for (const Line& line : cart) stock.at(line.product.id) -= line.count;
}

"""

CPP = [
    Case(
        "cpp-cheap-function-made-quadratic",
        culprits=("price_cart",),
        new=Side(
            [
                Edit(
                    "orders.cpp",
                    "    total += ",
                    "    for (const Line& other : cart) {\n"
                    "      if (other.product.category == product.category) total -= other.count;\n"
                    "    }\n"
                    "    total += ",
                )
            ]
        ),
    ),
    Case(
        "cpp-slower-shared-library",
        culprits=("write_json",),
        base=BUSY,
        new=Side(
            [
                Edit(
                    "codec.cpp",
                    "{product.id, product.name, count}",
                    '{{"product", product}, {"count", count}}',
                )
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "cpp-new-function-in-a-versioned-binary",
        culprits=("reserve_stock",),
        base=Side(program="shop-2.0"),
        new=Side(
            [
                Edit("orders.cpp", "static long price_cart", STOCK + "static long price_cart"),
                Edit(
                    "orders.cpp",
                    "  return std::to",
                    "  reserve_stock(store, cart);\n  return std::to",
                ),
            ],
            program="shop-2.1",
        ),
    ),
    Case("cpp-unchanged", base=BUSY, new=BUSY),
    Case(
        "cpp-optimised-busiest-function",
        base=Side(traffic=1.4),
        new=Side(
            [
                Edit(
                    "catalog.cpp",
                    "letter = static_cast<char>(std::tolower(letter))",
                    "letter |= 32",
                )
            ],
            traffic=1.4,
        ),
    ),
]

CASES = PYTHON + GO + JAVA + NODE + CPP
