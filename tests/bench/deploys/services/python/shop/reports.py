import gzip
import sqlite3

from django.template import engines

from shop.catalog import DATA, PRODUCTS

DATABASE = sqlite3.connect(":memory:")
DATABASE.execute("create table sales (product, day, quantity)")
DATABASE.executemany("insert into sales values (:product, :day, :quantity)", DATA["sales"])
DATABASE.execute("create index by_day on sales (day, product, quantity)")
BEST = "select product, sum(quantity) from sales where day < ? group by 1 order by 2 desc limit 20"
SOURCE = """<table>{% for row in rows %}
<tr><td>{{ row.name }}</td><td>{{ row.category|upper }}</td><td>{{ row.sold }}</td></tr>
{% endfor %}</table>"""
PAGE = engines["django"].from_string(SOURCE)


def sum_sales(days):
    return [{**PRODUCTS[id], "sold": sold} for id, sold in DATABASE.execute(BEST, [days])]


def render_report(rows):
    return PAGE.render({"rows": rows})


def compress_page(page):
    return gzip.compress(page.encode(), 6)
