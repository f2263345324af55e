import json

from django.http import HttpResponse, JsonResponse
from django.urls import path

from shop import catalog, orders, reports


def search_view(request):
    matches = catalog.find_matches(catalog.split_words(request.GET["q"]))
    return JsonResponse({"results": catalog.describe(catalog.rank(matches))})


def checkout_view(request):
    order = json.loads(request.body)
    orders.check_recipients(order["recipients"])
    cart = orders.build_cart(order["items"])
    receipt = {"lines": cart, "total": orders.price_cart(cart)}
    return JsonResponse({"total": receipt["total"], "signature": orders.sign_receipt(receipt)})


def report_view(request):
    page = reports.render_report(reports.sum_sales(int(request.GET["days"])))
    return HttpResponse(reports.compress_page(page), headers={"Content-Encoding": "gzip"})


urlpatterns = [
    path("search", search_view),
    path("checkout", checkout_view),
    path("report", report_view),
]
