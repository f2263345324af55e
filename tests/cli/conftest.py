import pytest


@pytest.fixture
def stacks(cli):
    return cli.file("app.folded", "app;main;parse 60\napp;main;db::query;send [k] 30\napp;gc 10\n")
