"""More held-out cases, with middleware and decorators, written without sight of the verdict."""

from bench.deploys.changes import SATURATING, Add, Case, Edit, Rename, Side

BUSY = Side(traffic=SATURATING)

TRACING = """import collections
import contextlib
import time
import traceback

SPANS = collections.deque(maxlen=100)


class Span(contextlib.ContextDecorator):
    def __init__(self, name):
        self.name = name

    def __enter__(self):
        self.origin = "".join(traceback.format_stack())
        self.start = time.monotonic()

    def __exit__(self, *error):
        SPANS.append((self.name, self.origin, time.monotonic() - self.start))
"""

METRICS = """import collections
import functools
import itertools

CALLS = collections.Counter()
IDS = itertools.count()


def counted(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        CALLS[function.__name__] += 1
        return function(*arguments)

    return wrapper


class RequestId:
    def __init__(self, get_response):
        self.get_response = get_response

    def __call__(self, request):
        response = self.get_response(request)
        response["X-Request-Id"] = next(IDS)
        return response
"""


def decorate(path, imported, decorator, *functions):
    """The first function must be the first in its file, since the import goes above it."""
    edits = [Edit(path, f"\n\ndef {functions[0]}(", f"{imported}\n\n\ndef {functions[0]}(")]
    for name in functions:
        edits.append(Edit(path, f"def {name}(", f"@{decorator.format(name)}\ndef {name}("))
    return edits


SPAN = "from shop.tracing import Span", 'Span("{}")'
COUNTED = "from shop.metrics import counted", "counted"

PYTHON = [
    Case(
        "python-tracing-decorator-that-keeps-stacks",
        culprits=("__enter__",),
        new=Side(
            [
                Add("shop/tracing.py", TRACING),
                *decorate("shop/orders.py", *SPAN, "check_recipients", "build_cart", "price_cart"),
                *decorate("shop/reports.py", *SPAN, "sum_sales", "render_report"),
            ]
        ),
    ),
    Case(
        "python-addresses-parsed-by-the-library",
        culprits=("check_recipients",),
        base=Side(traffic=SATURATING, mix=(2, 7, 1)),
        new=Side(
            [
                Edit("shop/orders.py", "import hashlib", "import email.policy\nimport hashlib"),
                Edit(
                    "shop/orders.py",
                    "not ADDRESS.fullmatch(address)",
                    'email.policy.default.header_factory("To", address).defects',
                ),
            ],
            traffic=SATURATING,
            mix=(2, 7, 1),
        ),
    ),
    Case(
        "python-whole-word-search-in-a-new-release",
        culprits=("find_matches",),
        base=Side(traffic=0.8, mix=(2, 6, 2), folder="releases/7"),
        new=Side(
            [
                Edit(
                    "shop/catalog.py",
                    "if word in name:\n                score += 100 - name.index(word)",
                    'if found := re.search(rf"\\b{word}\\b", name):\n'
                    "                score += 100 - found.start()",
                )
            ],
            traffic=0.8,
            mix=(2, 6, 2),
            folder="releases/8",
        ),
    ),
    Case(
        "python-free-decorator-and-middleware",
        new=Side(
            [
                Add("shop/metrics.py", METRICS),
                Edit("shop/wsgi.py", "MIDDLEWARE=[", 'MIDDLEWARE=["shop.metrics.RequestId", '),
                *decorate("shop/views.py", *COUNTED, "search_view", "checkout_view", "report_view"),
            ]
        ),
    ),
]

REDACTION = """package main

import (
\t"bytes"
\t"encoding/json"
\t"io"
\t"log"
\t"net/http"
)

type bodyLogger struct{ next http.Handler }

func (l bodyLogger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
\tbody, _ := io.ReadAll(r.Body)
\tr.Body = io.NopCloser(bytes.NewReader(body))
\tvar fields map[string]any
\tif json.Unmarshal(body, &fields) == nil {
\t\tdelete(fields, "recipients")
\t\tredacted, _ := json.Marshal(fields)
\t\tlog.Printf("%s %.200s", r.URL.Path, redacted)
\t}
\tl.next.ServeHTTP(w, r)
}
"""

SCORING = """package scoring

import "strings"

func Normalize(name string) string {
\treturn strings.ToLower(name)
}

func Score(name string, words []string) int {
\tscore := 0
\tfor _, word := range words {
\t\tif at := strings.Index(name, word); at >= 0 {
\t\t\tscore += 100 - at
\t\t}
\t}
\treturn score
}
"""

SCORING_LOOP = """\t\tname := strings.ToLower(s.Products[i].Name)
\t\tscore := 0
\t\tfor _, word := range words {
\t\t\tif at := strings.Index(name, word); at >= 0 {
\t\t\t\tscore += 100 - at
\t\t\t}
\t\t}
"""

ROWS_BY_HAND = """\tpage.WriteString("<table>")
\tfor _, row := range rows {
\t\tname, category := html.EscapeString(row.Name), html.EscapeString(row.Category)
\t\twriteRow(&page, name, category, row.Sold)
\t}
\tpage.WriteString("</table>")
\treturn page.Bytes()
}

func writeRow(page io.Writer, name, category string, sold int) {
\tfmt.Fprintf(page, "\\n<tr><td>%s</td><td>%s</td><td>%d</td></tr>", name, category, sold)
"""

GO = [
    Case(
        "go-middleware-that-redacts-bodies",
        culprits=("ServeHTTP",),
        base=Side(mix=(2, 6, 2)),
        new=Side(
            [
                Add("logging.go", REDACTION),
                Edit("main.go", '"PORT"), router)', '"PORT"), bodyLogger{router})'),
            ],
            mix=(2, 6, 2),
        ),
    ),
    Case(
        "go-dates-compared-as-text",
        culprits=("SumSales",),
        base=BUSY,
        new=Side(
            [
                Edit("reports/reports.go", '\t"sync"\n', '\t"sync"\n\t"time"\n'),
                Edit(
                    "reports/reports.go",
                    "\tsold := map",
                    "\topened := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)\n"
                    "\tend := opened.AddDate(0, 0, days).Format(time.DateOnly)\n"
                    "\tsold := map",
                ),
                Edit(
                    "reports/reports.go",
                    "sale.Day < days",
                    "opened.AddDate(0, 0, sale.Day).Format(time.DateOnly) < end",
                ),
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "go-scoring-split-into-a-package",
        base=Side(mix=(5, 3, 2)),
        new=Side(
            [
                Add("scoring/scoring.go", SCORING),
                Edit(
                    "catalog/catalog.go",
                    '\t"strings"\n',
                    '\t"strings"\n\n\t"example.com/shop/scoring"\n',
                ),
                Edit(
                    "catalog/catalog.go",
                    SCORING_LOOP,
                    "\t\tscore := scoring.Score(scoring.Normalize(s.Products[i].Name), words)\n",
                ),
            ],
            mix=(5, 3, 2),
        ),
    ),
    Case(
        "go-template-replaced-by-a-new-function",
        base=BUSY,
        new=Side(
            [
                Edit("reports/reports.go", '\t"html/', '\t"fmt"\n\t"html"\n\t"html/'),
                Edit(
                    "reports/reports.go",
                    "\tlayout.Execute(&page, rows)\n\treturn page.Bytes()\n",
                    ROWS_BY_HAND,
                ),
            ],
            traffic=SATURATING,
        ),
    ),
]

KEY_FILTER = """package com.shop;

import java.io.IOException;
import java.security.GeneralSecurityException;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.servlet.*;
import javax.servlet.http.HttpServletRequest;

public final class ApiKeyFilter implements Filter {
  private static final byte[] SALT = "benchmark".getBytes();

  @Override public void init(FilterConfig config) {}
  @Override public void destroy() {}

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    String key = ((HttpServletRequest) request).getHeader("X-Api-Key");
    request.setAttribute("client", hashKey(key == null ? "guest" : key));
    chain.doFilter(request, response);
  }

  private static byte[] hashKey(String key) throws ServletException {
    try {
      var spec = new PBEKeySpec(key.toCharArray(), SALT, 1000, 256);
      return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(spec).getEncoded();
    } catch (GeneralSecurityException error) {
      throw new ServletException(error);
    }
  }
}
"""

HEADER_FILTER = """package com.shop;

import java.io.IOException;
import javax.servlet.*;
import javax.servlet.http.HttpServletResponse;

public final class NoSniffFilter implements Filter {
  @Override public void init(FilterConfig config) {}
  @Override public void destroy() {}

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    ((HttpServletResponse) response).setHeader("X-Content-Type-Options", "nosniff");
    chain.doFilter(request, response);
  }
}
"""


def add_filter(name, source):
    mapping = f'    context.addFilter({name}.class, "/*", null);\n'
    return [
        Add(f"com/shop/{name}.java", source),
        Edit("com/shop/Main.java", "    int port", mapping + "    int port"),
    ]


JAVA = [
    Case(
        "java-filter-that-hashes-keys",
        culprits=("hashKey", "doFilter"),
        base=Side(traffic=0.8),
        new=Side(add_filter("ApiKeyFilter", KEY_FILTER), traffic=0.8),
    ),
    Case(
        "java-message-for-a-disabled-log-level",
        culprits=("buildCart",),
        base=BUSY,
        new=Side(
            [
                Edit(
                    "com/shop/Orders.java", "UUID;\n", "UUID;\nimport java.util.logging.Logger;\n"
                ),
                Edit(
                    "com/shop/Orders.java",
                    "  private static final Pattern",
                    '  private static final Logger LOG = Logger.getLogger("orders");\n'
                    "  private static final Pattern",
                ),
                Edit(
                    "com/shop/Orders.java",
                    "    return cart;",
                    "    for (Line line : cart) {\n"
                    '      LOG.fine(String.format("Added %s, one of %d lines",\n'
                    "          ShopServlet.GSON.toJson(line), cart.size()));\n"
                    "    }\n"
                    "    return cart;",
                ),
            ],
            traffic=SATURATING,
        ),
    ),
    Case(
        "java-free-filter",
        base=BUSY,
        new=Side(add_filter("NoSniffFilter", HEADER_FILTER), traffic=SATURATING),
    ),
    Case(
        "java-split-methods-with-more-traffic",
        base=Side(traffic=0.7),
        new=Side(
            [
                Edit(
                    "com/shop/Orders.java",
                    "ShopServlet.GSON.toJson(cart).getBytes(StandardCharsets.UTF_8));\n",
                    "serialize(cart));\n  }\n\n"
                    "  private static byte[] serialize(List<Line> cart) {\n"
                    "    return ShopServlet.GSON.toJson(cart).getBytes(StandardCharsets.UTF_8);\n",
                ),
                Edit(
                    "com/shop/ShopServlet.java",
                    "    var cart = ",
                    "    checkOut(request, response);\n  }\n\n"
                    "  private void checkOut(HttpServletRequest request,"
                    " HttpServletResponse response)\n"
                    "      throws IOException {\n"
                    "    var cart = ",
                ),
                Rename("parseOrder", "readOrder"),
            ],
            traffic=1.1,
        ),
    ),
]

SANITIZER = """"use strict";

const FORBIDDEN = /^(\\$|__proto__$|constructor$)/;

function sanitize(body) {
  return JSON.parse(JSON.stringify(body), (key, value) => {
    if (FORBIDDEN.test(key)) return undefined;
    return typeof value === "string" ? value.normalize().replace(/<[^>]*>/g, "") : value;
  });
}

module.exports = (request, response, next) => {
  if (request.method === "POST") request.body = sanitize(request.body);
  next();
};
"""

FACETS = """"use strict";

function countFacets(matches) {
  const counts = {};
  for (const { product } of matches) {
    for (const word of `${product.category} ${product.name}`.toLowerCase().split(/\\s+/)) {
      counts[word] = (counts[word] ?? 0) + 1;
    }
  }
  return counts;
}

module.exports = { countFacets };
"""

INSTRUMENT = """"use strict";

const milliseconds = new Map();

function measured(work) {
  return (...parameters) => {
    const start = performance.now();
    try {
      return work(...parameters);
    } finally {
      milliseconds.set(work, (milliseconds.get(work) ?? 0) + performance.now() - start);
    }
  };
}

module.exports = (service) =>
  Object.fromEntries(Object.entries(service).map(([name, work]) => [name, measured(work)]));
"""

NODE = [
    Case(
        "node-sanitizing-middleware",
        culprits=("sanitize",),
        base=Side(traffic=SATURATING, mix=(2, 7, 1)),
        new=Side(
            [
                Add("sanitizer.js", SANITIZER),
                Edit("server.js", "app.use(routes)", 'app.use(require("./sanitizer"), routes)'),
            ],
            traffic=SATURATING,
            mix=(2, 7, 1),
        ),
    ),
    Case(
        "node-ties-in-alphabetical-order",
        culprits=("rank",),
        new=Side(
            [
                Edit(
                    "catalog.js",
                    "b.score - a.score",
                    "b.score - a.score ||\n"
                    "    a.product.name.toLowerCase().localeCompare(b.product.name.toLowerCase())",
                )
            ]
        ),
    ),
    Case(
        "node-facets-with-less-traffic",
        culprits=("countFacets",),
        base=Side(traffic=1.1),
        new=Side(
            [
                Add("facets.js", FACETS),
                Edit(
                    "routes.js",
                    "const orders",
                    'const { countFacets } = require("./facets");\nconst orders',
                ),
                Edit("routes.js", "{ results:", "{ facets: countFacets(matches), results:"),
            ],
            traffic=0.7,
        ),
    ),
    Case(
        "node-free-interceptors",
        new=Side(
            [Add("instrument.js", INSTRUMENT)]
            + [
                Edit("routes.js", module, f'require("./instrument")({module})')
                for module in ('require("./orders")', 'require("./reports")')
            ]
        ),
    ),
]

JOURNAL = """static void journal_order(std::string_view body) {
  static std::FILE* const journal = std::fopen("orders.journal", "ab");
  uLongf size = compressBound(body.size());
  std::vector<Bytef> bytes(size);
  compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(body.data()), body.size(),
            Z_BEST_COMPRESSION);
  std::fwrite(bytes.data(), 1, size, journal);
}

"""

CPP = [
    Case(
        "cpp-lower-case-by-locale",
        culprits=("find_matches",),
        base=Side(traffic=0.8),
        new=Side(
            [
                Edit("catalog.cpp", "<cctype>", "<locale>"),
                Edit(
                    "catalog.cpp",
                    "static_cast<char>(std::tolower(letter))",
                    "std::tolower(letter, std::locale())",
                ),
            ],
            traffic=0.8,
        ),
    ),
    Case(
        "cpp-compressed-journal-beside-a-rename",
        culprits=("journal_order",),
        base=Side(traffic=SATURATING, mix=(2, 7, 1)),
        new=Side(
            [
                Edit("orders.cpp", "#include <map>", "#include <cstdio>\n#include <map>"),
                Edit("orders.cpp", "std::string serve_", JOURNAL + "std::string serve_"),
                Edit(
                    "orders.cpp", "  const Lines cart", "  journal_order(body);\n  const Lines cart"
                ),
                Rename("find_matches", "search_products"),
            ],
            traffic=SATURATING,
            mix=(2, 7, 1),
        ),
    ),
    Case(
        "cpp-partial-sort-with-more-traffic",
        base=Side(traffic=0.8),
        new=Side(
            [
                Edit(
                    "catalog.cpp",
                    "std::ranges::stable_sort(matches, ",
                    "const auto last = matches.begin() + std::min<size_t>(matches.size(), 50);\n"
                    "  std::ranges::partial_sort(matches, last, ",
                )
            ],
            traffic=1.2,
        ),
    ),
    Case(
        "cpp-unchanged-in-a-new-folder",
        base=Side(traffic=0.9, folder="blue"),
        new=Side(traffic=0.9, folder="green"),
    ),
]

CASES = PYTHON + GO + JAVA + NODE + CPP
