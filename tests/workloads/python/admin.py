"""Browses Django's admin site in one process for SECONDS, as deep stacks for the benchmarks."""

import random
import sys
import time

import django
from django.conf import settings

CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages"]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
settings.configure(
    SECRET_KEY="only for this workload",
    ALLOWED_HOSTS=["testserver"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=[f"django.contrib.{name}" for name in CONTRIB],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
)
django.setup()
urlpatterns = []


def main(seconds):
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from django.test import Client
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", verbosity=0)
    User.objects.bulk_create(User(username=f"user{i}", email=f"{i}@shop.test") for i in range(300))
    Group.objects.bulk_create(Group(name=f"group{i}") for i in range(20))
    client = Client()
    client.force_login(User.objects.create(username="root", is_staff=True, is_superuser=True))
    pages = ["", "auth/user/", "auth/user/?q={}", "auth/user/{}/change/", "auth/user/{}/history/"]
    pages += ["auth/user/{}/delete/", "auth/group/", "auth/group/{}/change/", "auth/group/add/"]
    chooser, end = random.Random(1), time.monotonic() + seconds
    while time.monotonic() < end:
        reply = client.get("/admin/" + chooser.choice(pages).format(chooser.randint(1, 20)))
        assert reply.status_code == 200


main(float(sys.argv[1]))
