"""A Django site in one file: a page of products from SQLite, through the ORM and a template."""

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpResponse
from django.template import Context, Engine
from django.urls import path

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    ROOT_URLCONF=__name__,
    SECRET_KEY="none",
)
django.setup()


class Product(models.Model):
    name = models.CharField(max_length=80)
    price = models.DecimalField(max_digits=8, decimal_places=2)

    class Meta:
        app_label = "shop"


with connection.schema_editor() as editor:
    editor.create_model(Product)
Product.objects.bulk_create(Product(name=f"item <{n}>", price=n / 4) for n in range(500))

PAGE = Engine().from_string(
    "{% for each in products %}<li>{{ each.name|title }} {{ each.price|floatformat:2 }}{% endfor %}"
)


def products(request):
    found = Product.objects.filter(price__gt=10).order_by("-name")[:40]
    return HttpResponse(PAGE.render(Context({"products": found})))


urlpatterns = [path("", products)]
application = get_wsgi_application()
