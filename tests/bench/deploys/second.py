"""The held-out cases, written without reading or running the verdict."""

from bench.deploys.changes import SATURATING, Add, Case, Edit, Rename, Side

BUSY = Side(traffic=SATURATING)

SPELLING = """import difflib

from shop.catalog import PRODUCTS, split_words

VOCABULARY = sorted({word for product in PRODUCTS for word in split_words(product["name"])})


def suggest_spellings(words):
    return {word: difflib.get_close_matches(word, VOCABULARY, cutoff=0.3) for word in words}
"""

PYTHON = [
    Case(
        "python-query-that-misses-its-index",
        culprits=("sum_sales",),
        base=Side(mix=(2, 3, 5)),
        new=Side(
            [
                Edit(
                    "shop/reports.py",
                    '    return [{**PRODUCTS[id], "sold": sold}'
                    " for id, sold in DATABASE.execute(BEST, [days])]",
                    "    date = \"date('2024-01-01', {} || ' days')\"\n"
                    '    query = BEST.replace("day < ?", f"{date} < {date}".format("day", "?"))\n'
                    '    return [{**PRODUCTS[id], "sold": sold}'
                    " for id, sold in DATABASE.execute(query, [days])]",
                )
            ],
            mix=(2, 3, 5),
        ),
    ),
    Case(
        "python-spelling-suggestions",
        culprits=("suggest_spellings",),
        base=Side(traffic=SATURATING, mix=(5, 3, 2)),
        new=Side(
            [
                Add("shop/spelling.py", SPELLING),
                Edit("shop/views.py", "orders, reports", "orders, reports, spelling"),
                Edit(
                    "shop/views.py",
                    '    return JsonResponse({"results"',
                    '    similar = spelling.suggest_spellings(request.GET["q"].split())\n'
                    '    return JsonResponse({"similar": similar, "results"',
                ),
            ],
            traffic=SATURATING,
            mix=(5, 3, 2),
        ),
    ),
    Case(
        "python-extracted-loop",
        new=Side(
            [
                Edit(
                    "shop/catalog.py",
                    "    matches = []\n    for product in PRODUCTS:",
                    "    return score_products(PRODUCTS, words)\n\n\n"
                    "def score_products(products, words):\n"
                    "    matches = []\n    for product in products:",
                )
            ]
        ),
    ),
    Case(
        "python-literal-for-a-copy-with-more-traffic",
        new=Side(
            [
                Edit(
                    "shop/orders.py",
                    "copy.deepcopy(LINE)",
                    '{"options": {"wrap": False, "notes": []}}',
                )
            ],
            traffic=1.4,
        ),
    ),
    Case("python-crawler-searches", base=BUSY, new=Side(traffic=SATURATING, mix=(7, 2, 1))),
]

BEST_SELLERS = """	return bestSellers(rows)
}

func bestSellers(rows []Row) []Row {
"""

GO = [
    Case(
        "go-best-compression-without-the-pool",
        culprits=("CompressPage",),
        base=Side(mix=(1, 2, 7)),
        new=Side(
            [
                Edit(
                    "reports/reports.go",
                    "writer := writers.Get().(*gzip.Writer)\n"
                    "\tdefer writers.Put(writer)\n\twriter.Reset(w)",
                    "writer, _ := gzip.NewWriterLevel(w, gzip.BestCompression)",
                )
            ],
            mix=(1, 2, 7),
        ),
    ),
    Case(
        "go-stable-order-for-ties",
        culprits=("bestSellers",),
        base=BUSY,
        new=Side(
            [
                Edit(
                    "reports/reports.go",
                    "\tsort.Slice(rows, ",
                    "\tsort.Slice(rows, func(a, b int) bool"
                    " { return rows[a].Name < rows[b].Name })\n"
                    "\tsort.SliceStable(rows, ",
                )
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "go-debug-logging-with-less-traffic",
        culprits=("PriceCart",),
        base=Side(traffic=1.3),
        new=Side(
            [
                Edit("orders/orders.go", '\t"io"\n', '\t"io"\n\t"log"\n'),
                Edit(
                    "orders/orders.go",
                    "\t\ttotal += ",
                    '\t\tlog.Printf("pricing %+v, %d so far", line, total)\n\t\ttotal += ',
                ),
            ],
            traffic=0.9,
        ),
    ),
    Case("go-inlined-function", new=Side([Edit("reports/reports.go", BEST_SELLERS, "")])),
    Case("go-unchanged", base=BUSY, new=BUSY),
]

ADD_ONS = """package com.shop;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

final class AddOns {
  static List<Catalog.Product> suggestAddOns(Catalog catalog, List<Orders.Line> cart) {
    Set<Integer> bought =
        cart.stream().map(line -> line.product().id()).collect(Collectors.toSet());
    return catalog.products.stream()
        .filter(product -> product.cents() < 5000 && !bought.contains(product.id()))
        .sorted(Comparator.comparingInt(Catalog.Product::cents))
        .limit(3)
        .toList();
  }
}
"""

RECEIPT = """
  static UUID signReceipt(List<Line> cart) {
    return UUID.nameUUIDFromBytes(ShopServlet.GSON.toJson(cart).getBytes(StandardCharsets.UTF_8));
  }
"""

RECEIPTS = (
    """package com.shop;

import com.shop.Orders.Line;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;

final class Receipts {"""
    + RECEIPT
    + "}\n"
)

JAVA = [
    Case(
        "java-exceptions-as-control-flow",
        culprits=("findDiscounts",),
        new=Side(
            [
                Edit(
                    "com/shop/Orders.java",
                    "  record Item(",
                    "  enum Promoted { amber, birch, canvas, cedar, copper }\n" "  record Item(",
                ),
                Edit(
                    "com/shop/Orders.java",
                    "    return counts;",
                    "    for (Line line : cart) {\n"
                    "      try {\n"
                    "        String name = Promoted.valueOf(line.product.category()).name();\n"
                    "        counts.merge(name, 1, Integer::sum);\n"
                    "      } catch (IllegalArgumentException notPromoted) {\n"
                    "      }\n"
                    "    }\n"
                    "    return counts;",
                ),
            ]
        ),
    ),
    Case(
        "java-sorted-map-in-a-renamed-class",
        culprits=("sumSales",),
        base=Side(mix=(2, 3, 5)),
        new=Side(
            [
                Edit("com/shop/Reports.java", "java.util.HashMap", "java.util.TreeMap"),
                Edit("com/shop/Reports.java", "new HashMap", "new TreeMap"),
                Rename("Reports", "Analytics"),
            ],
            mix=(2, 3, 5),
        ),
    ),
    Case(
        "java-add-ons-from-a-stream",
        culprits=("suggestAddOns",),
        base=Side(traffic=SATURATING, program="shop-3.0"),
        new=Side(
            [
                Add("com/shop/AddOns.java", ADD_ONS),
                Edit(
                    "com/shop/ShopServlet.java",
                    'Map.of("total"',
                    'Map.of("addOns", AddOns.suggestAddOns(catalog, cart),\n        "total"',
                ),
            ],
            traffic=SATURATING,
            program="shop-3.1",
        ),
    ),
    Case(
        "java-method-moved-to-a-new-class",
        base=BUSY,
        new=Side(
            [
                Edit("com/shop/Orders.java", RECEIPT, ""),
                Add("com/shop/Receipts.java", RECEIPTS),
                Edit("com/shop/ShopServlet.java", "Orders.signReceipt", "Receipts.signReceipt"),
            ],
            traffic=SATURATING,
        ),
    ),
    Case("java-quiet-night", base=Side(traffic=1.2), new=Side(traffic=0.4)),
]

ACCESS_LOG = """"use strict";

const util = require("node:util");

function logRequest(request) {
  const { method, url, headers, body } = request;
  console.error(util.inspect({ method, url, headers, body }, { depth: 3, maxArrayLength: null }));
}

module.exports = (request, response, next) => {
  logRequest(request);
  next();
};
"""

BUCKETS = """  const buckets = [];
  for (const row of sold) (buckets[row[1]] ??= []).push(row);
  const rows = [];
  while (rows.length < 200 && buckets.length > 0) rows.push(...(buckets.pop() ?? []));
  return rows.slice(0, 200);
"""

NODE = [
    Case(
        "node-linear-lookup-beside-an-optimisation",
        culprits=("buildCart",),
        new=Side(
            [
                Edit("orders.js", "products[id]", "products.find((each) => each.id === id)"),
                Edit(
                    "reports.js",
                    "  return [...sold].sort((a, b) => b[1] - a[1]).slice(0, 200);\n",
                    BUCKETS,
                ),
                Rename("bestSellers", "topByBucket"),
            ]
        ),
    ),
    Case(
        "node-receipts-signed-with-rsa",
        culprits=("signReceipt",),
        base=BUSY,
        new=Side(
            [
                Edit(
                    "orders.js",
                    "const ADDRESS",
                    'const KEYS = crypto.generateKeyPairSync("rsa", { modulusLength: 3072 });\n'
                    "const ADDRESS",
                ),
                Edit("orders.js", 'createHmac("sha256", "benchmark")', 'createSign("sha256")'),
                Edit("orders.js", '.digest("hex")', '.sign(KEYS.privateKey, "hex")'),
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "node-logging-middleware",
        culprits=("logRequest",),
        new=Side(
            [
                Add("access.js", ACCESS_LOG),
                Edit("server.js", "app.use(routes)", 'app.use(require("./access"), routes)'),
            ]
        ),
    ),
    Case(
        "node-renamed-file-and-functions-with-more-traffic",
        new=Side(
            [
                Rename("catalog", "inventory"),
                Rename("findMatches", "searchProducts"),
                Rename("rank", "topResults"),
            ],
            traffic=1.3,
        ),
    ),
    Case("node-unchanged"),
]

CPP = [
    Case(
        "cpp-copy-for-a-reference",
        culprits=("build_cart",),
        new=Side(
            [
                Edit(
                    "orders.cpp",
                    "  Lines cart;\n",
                    "  const auto products = store.products;\n  Lines cart;\n",
                ),
                Edit("orders.cpp", "store.products.at(", "products.at("),
            ]
        ),
    ),
    Case(
        "cpp-escaping-with-regex",
        culprits=("render_report",),
        base=Side(traffic=SATURATING, mix=(2, 3, 5)),
        new=Side(
            [
                Edit("reports.cpp", "#include <sstream>", "#include <regex>\n#include <sstream>"),
                Edit(
                    "reports.cpp",
                    '    page << "<tr><td>" << product.name',
                    '    static const std::regex amp("&"), less("<"), more(">"), quote("\\"");\n'
                    '    std::string name = std::regex_replace(product.name, amp, "&amp;");\n'
                    '    name = std::regex_replace(name, less, "&lt;");\n'
                    '    name = std::regex_replace(name, more, "&gt;");\n'
                    '    name = std::regex_replace(name, quote, "&quot;");\n'
                    '    page << "<tr><td>" << name',
                ),
            ],
            traffic=SATURATING,
            mix=(2, 3, 5),
        ),
    ),
    Case(
        "cpp-json-written-directly",
        base=BUSY,
        new=Side(
            [
                Edit(
                    "codec.cpp",
                    "  nlohmann::json list;\n"
                    "  for (const auto& [product, count] : lines)"
                    " list.push_back({product.id, product.name, count});\n"
                    "  return list.dump();\n",
                    '  std::string text = "[";\n'
                    "  for (const auto& [product, count] : lines) {\n"
                    '    text += text.size() > 1 ? ",[" : "[";\n'
                    '    text += std::to_string(product.id) + ",\\"" + product.name + "\\",";\n'
                    '    text += std::to_string(count) + "]";\n'
                    "  }\n"
                    '  return text + "]";\n',
                )
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "cpp-renamed-namespace-and-binary",
        new=Side([Rename("shop", "market")], program="marketd"),
    ),
    Case("cpp-spike-to-saturation", new=BUSY),
]

CASES = PYTHON + GO + JAVA + NODE + CPP
