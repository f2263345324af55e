// Names, versions and own code, from command lines and the files that they lead to.
#include <fcntl.h>
#include <unistd.h>

#include "application/names.hpp"
#include "application/reading.hpp"
#include "sandbox/reader.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using application::Reading;

// The scratch folder is the process's root.
struct Machine {
  Reading read(std::string_view command, const std::string& folder = "/",
               const std::string& variables = "") {
    application::Invocation invocation{.environment = variables};
    std::ranges::replace(invocation.environment, ' ', '\0');
    for (const std::string_view word : split(command, ' ')) invocation.arguments.emplace_back(word);
    auto launch = application::python_launch(invocation);
    if (command.starts_with("node")) launch = application::node_launch(invocation);
    if (command.starts_with("java")) launch = application::java_launch(invocation);
    if (!launch) return {};
    files.run("mkdir -p ." + folder);
    const Fd root = must(open_file(files.path(), O_PATH));
    const Fd cwd = must(open_file(files.path() + folder, O_PATH));
    Reading reading =
        must(reader.run(application::reading_job(root.get(), cwd.get(), rights, *launch)));
    reading.name = (reading.name.empty() ? launch->name : reading.name) + launch->role;
    return reading;
  }

  // Whether the version is another once that command has run.
  bool changes(const std::string& edit, std::string_view command, const std::string& folder) {
    const std::string before = read(command, folder).version;
    REQUIRE(before.size() == 12);
    files.run(fmt::format("cd .{} && {}", folder, edit));
    return read(command, folder).version != before;
  }

  // `entries` are "NAME=TEXT".
  void jar(const std::string& path, const std::string& entries) const {
    files.write("pack.py",
                "import random, sys, zipfile\n"
                "with zipfile.ZipFile(sys.argv[1], 'w') as jar:\n"
                "  for name, _, text in (each.partition('=') for each in sys.argv[2:]):\n"
                "    time = (random.randint(1980, 2100), 1, 1, 0, 0, 0)\n"
                "    jar.writestr(zipfile.ZipInfo(name, time), text.replace('|', '\\r\\n'), 8)\n");
    files.run(
        fmt::format("mkdir -p $(dirname {0}) && /usr/bin/python3 pack.py {0} {1}", path, entries));
  }

  Scratch files;
  application::Credentials rights = must(application::credentials_of(getpid()));
  sandbox::Reader reader{std::make_shared<sandbox::Sandbox>()};
};

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE("a release's number is no part of a name, but a shard's is") {
  for (const char* name : {"cart-1.2.3", "cart-1.2.3-SNAPSHOT", "cart_v2", "cart-20260114",
                           "cart-2026-01-14", "cart-9f3c2ab", "cart_1.4.0_linux_amd64"}) {
    CHECK(application::without_release(name) == "cart");
  }
  for (const char* name :
       {"shard-1", "gcc-12", "python3.11", "php-fpm8.2", "ip-v6tool", "x-defaced"})
    CHECK(application::without_release(name) == name);
  for (const char* folder : {"/srv/shop", "/srv/shop/current/src", "/opt/shop-1.2/app",
                             "/var/www/shop/releases/ok", "/srv/shop/release-a", "/srv/shop/v3"}) {
    CHECK(application::telling_folder(folder) == "shop");
  }
  CHECK(application::telling_folder("/usr/src/app").empty());
  CHECK(application::telling_folder("/srv/deploy-bot") == "deploy-bot");
}

TEST_CASE("a Python service is named after its application, and not after its server") {
  Machine machine;
  for (const char* file : {"main.py", "manage.py", "app/__init__.py", "app/main.py"})
    machine.files.write(std::string("srv/cart/releases/7/") + file, "pass\n");
  machine.files.write("srv/cart/releases/7/site.py", "wsgi_app = 'billing.wsgi:app'\n");
  for (const auto& [command, name] : std::vector<std::pair<std::string, std::string>>{
           {"/v/bin/gunicorn -w 4 -k uvicorn.workers:W -b unix:a.sock shop.wsgi:app", "shop"},
           {"/v/bin/gunicorn --preload shop:make() --name hunter2", "shop"},
           {"/v/bin/gunicorn -c site.py", "billing"},
           {"/v/bin/gunicorn --secret hunter2", "gunicorn"},
           {"-m uvicorn --host 0.0.0.0 acme.orders.main:app", "acme.orders"},
           {"/v/bin/uvicorn app.main:app", "cart"},
           {"/v/bin/celery -A shop.celery worker -Q mail", "shop-celery"},
           {"-m celery --app=shop beat", "shop-celery-beat"},
           {"/v/bin/flask --app blog run", "blog"},
           {"/v/bin/fastapi run app/main.py", "cart"},
           {"main.py", "cart"},
           {"-m app.main", "cart"},
           {"manage.py rqworker", "cart-manage"},
           {"-m shop.mailer", "shop.mailer"},
           {"-X dev indexer-2.1.py", "indexer"}}) {
    INFO(command);
    CHECK(machine.read("python3 " + command, "/srv/cart/releases/7").name == name);
  }
}

TEST_CASE("a Node.js service is named after its package, and not after its runner") {
  Machine machine;
  machine.files.write("srv/a/package.json", R"({"author": {"name": "x"}, "name": "@acme/cart"})");
  machine.files.write("srv/a/dist/package.json", R"({"type": "module"})");
  machine.files.write("srv/a/dist/index.js", "");
  machine.files.write("srv/blog/server.js", "");
  CHECK(machine.read("node dist/index.js", "/srv/a").name == "cart");
  CHECK(machine.read("node .", "/srv/a").name == "cart");
  CHECK(machine.read("node node_modules/.bin/next start", "/srv/a").name == "cart");
  CHECK(machine.read("node server.js", "/srv/blog").name == "blog");
  CHECK(machine.read("node node_modules/.bin/ts-node -T src/mailer.ts").name == "mailer");
  const std::string pm2 = "node /lib/node_modules/pm2/lib/ProcessContainer";
  CHECK(machine.read(pm2 + "Fork.js", "/", "pm_exec_path=/billing.js").name == "billing");
  CHECK(machine.read(pm2 + "Fork.js", "/", "pm_exec_path=/srv/blog/server.js name=server").name ==
        "blog");
  CHECK(machine.read(pm2 + ".js", "/", R"(pm2_env={"name":"pay","pm_exec_path":"/a.js"})").name ==
        "pay");
}

TEST_CASE("a Python version follows the code that the application can load, and nothing else") {
  Machine machine;
  machine.files.write("a/shop/__init__.py", "");
  machine.files.write("a/shop/wsgi.py",
                      "from prices import (\n  tax)\nAPPS = ['cart.apps']\nTO = 'uploads'");
  for (const char* file : {"prices.py", "cart/models/item.py", "other.py", "shop/cache/__init__.py",
                           "shop/tests/__init__.py", "uploads/a.txt", "poetry.lock"}) {
    machine.files.write(std::string("a/") + file, "x = 1\n");
  }
  const std::string command = "python3 /v/bin/gunicorn shop.wsgi:app";
  for (const char* edit : {"sed -i s/1/2/ prices.py", "sed -i s/1/2/ cart/models/item.py",
                           "echo y > shop/new.py", "mv shop/new.py shop/old.py",
                           "echo y >> shop/cache/__init__.py", "echo y >> poetry.lock"}) {
    INFO(edit);
    CHECK(machine.changes(edit, command, "/a"));
  }
  for (const char* edit :
       {"touch prices.py shop/*.py", "echo y >> other.py", "echo y > uploads/theirs.py",
        "mkdir shop/__pycache__; echo y > shop/__pycache__/wsgi.pyc", "echo y > shop/error.log",
        "echo y >> shop/tests/__init__.py", "ln -s . shop/loop; mkfifo shop/pipe.py"}) {
    INFO(edit);
    CHECK_FALSE(machine.changes(edit, command, "/a"));
  }
  machine.files.run("mkdir -p srv && cp -r a srv/b && ln -s b srv/current");
  CHECK(machine.read(command + " --chdir /srv/current").version ==
        machine.read(command, "/a").version);
}

TEST_CASE("a Node.js version follows the modules of its package") {
  Machine machine;
  machine.files.write("a/package.json", R"({"name": "cart"})");
  machine.files.write("a/bin/www", "require('../app')");
  machine.files.write("a/app.js", "import up from './routes/upload/put.js'; serve('./uploads')");
  for (const char* file :
       {"routes/upload/put.js", "uploads/a.js", "lint.js", "node_modules/x/a.js"})
    machine.files.write(std::string("a/") + file, "1");
  CHECK(machine.changes("echo 2 > routes/upload/put.js", "node bin/www", "/a"));
  CHECK(machine.changes("echo 2 > package-lock.json", "node bin/www", "/a"));
  CHECK_FALSE(
      machine.changes("echo 2 | tee uploads/a.js lint.js node_modules/x/a.js routes/db.json",
                      "node bin/www", "/a"));
}

TEST_CASE("only an application that is installed among libraries has own code") {
  Machine machine;
  for (const char* file :
       {"shop/__init__.py", "shop/__main__.py", "shop/cli.py", "flask/__init__.py"})
    machine.files.write(std::string("v/lib/python3.12/site-packages/") + file, "import flask\n");
  machine.files.write("v/bin/shopd", "import sys\nfrom shop.cli import main\nsys.exit(main())\n");
  machine.files.write("v/bin/mine", "import os\nfrom flask import Flask\nsys.exit(Flask())\n");
  machine.files.write("a/blog.py", "import shop\n");
  for (const char* command : {"/v/bin/gunicorn shop.cli:app", "-m shop", "/v/bin/shopd"})
    CHECK(machine.read(std::string("/v/bin/python ") + command, "/a").own_code == Names{"shop"});
  for (const char* command :
       {"/v/bin/gunicorn blog:app", "/v/bin/mine", "blog.py", "-m http.server"})
    CHECK(machine.read(std::string("/v/bin/python ") + command, "/a").own_code.empty());
  CHECK(machine.changes("echo x >> lib/python3.12/site-packages/shop/cli.py", "python /v/bin/shopd",
                        "/v"));

  for (const std::string name : {"@acme/pay", "pm2"}) {
    machine.files.write("node_modules/" + name + "/package.json", R"({"name":")" + name + "\"}");
    machine.files.write("node_modules/" + name + "/lib/cli.js", "");
  }
  machine.files.run("ln -s node_modules/@acme/pay/lib/cli.js pay");
  CHECK(machine.read("node /pay").own_code == Names{"@acme/pay"});
  CHECK(machine.read("node node_modules/pm2/lib/cli.js").own_code.empty());
}

TEST_CASE("a Java version follows the whole class path, but not the day of the build") {
  Machine machine;
  const std::string command = "java -cp conf:lib/* com.shop.Main";
  machine.jar("a/lib/shop-1.0.jar", "com/shop/Main.class=1 com/billing/Tax.class=1");
  machine.jar("a/lib/guava.jar", "com/google/common/A.class=1");
  const Reading first = machine.read(command, "/a");
  CHECK(first.own_code == Names{"com.billing", "com.shop"});
  CHECK(first.version != machine.read("java -cp conf:lib/* com.billing.Tax", "/a").version);
  machine.files.write("a/options", "-Xmx1g # why\n-cp \"conf:lib/*\"\ncom.shop.Main");
  CHECK(machine.read("java @options hunter2", "/a").version == first.version);
  CHECK(machine.read("java @options hunter2", "/a").name == "com.shop.Main");
  CHECK(machine.read("java @missing hunter2", "/a").name.empty());

  machine.files.run("rm a/lib/shop-1.0.jar");
  machine.jar("a/lib/shop-1.1.jar", "com/billing/Tax.class=1 com/shop/Main.class=1");
  CHECK(machine.read(command, "/a").version == first.version);
  machine.jar("a/lib/guava.jar", "com/google/common/A.class=2");
  CHECK(machine.read(command, "/a").version != first.version);
  machine.files.write("b/com/shop/Main.class", "1");
  CHECK(machine.changes("echo 2 > com/shop/Cart.class", "java com.shop.Main", "/b"));
  CHECK_FALSE(machine.changes("echo 2 > gc.log", "java com.shop.Main", "/b"));
}

TEST_CASE("a jar's own code leaves out what was packed into it") {
  Machine machine;
  const auto own_code = [&](const std::string& manifest, const std::string& classes) {
    machine.jar("cart-1.2.jar", fmt::format("'META-INF/MANIFEST.MF={}' {}", manifest, classes));
    machine.files.run("(echo '#!/bin/sh'; cat cart-1.2.jar) > cart-42.jar");
    const Reading reading = machine.read("java -jar cart-42.jar");
    CHECK(reading.name == "cart");
    return reading.own_code;
  };
  CHECK(own_code("Main-Class: com.sh| op.web.Main|",
                 "com/shop/web/Main.class=1 io/netty/A.class=1") == Names{"com.shop"});
  CHECK(
      own_code("Main-Class: org.springframework.boot.loader.JarLauncher|Start-Class: com.shop.App",
               "org/springframework/boot/A.class=1 BOOT-INF/classes/com/shop/App.class=1 "
               "BOOT-INF/classes/de/tax/B.class=1") == Names{"com.shop", "de.tax"});
  CHECK(
      own_code("Main-Class: org.eclipse.jetty.start.Main", "org/eclipse/jetty/A.class=1").empty());
  CHECK(own_code("Main-Class: Main", "Main.class=1 io/netty/A.class=1").empty());
}

TEST_CASE("only a change to the code, or to the link that leads to it, dates a reading") {
  Machine machine;
  machine.files.write("r1/job.py", "");
  machine.files.run("ln -s r1 current");
  const auto changed = [&](const std::string& edit) {
    machine.files.run("sleep 0.02; " + edit);
    return machine.read("python /current/job.py").changed_ns;
  };
  const int64_t first = changed("true");
  CHECK(changed("echo > r1/7.log; ln -s 7.log r1/latest.log") == first);
  CHECK(changed("ln -sfn r1 current") > first);
}

TEST_CASE("a version tells nothing of a module or a folder that is closed to its process") {
  Machine machine;
  machine.files.write("a/job.py", "import secret, vault, open\n");
  for (const char* file : {"a/secret.py", "a/open.py", "a/vault/key.py"})
    machine.files.write(file, "1");
  machine.files.run("chmod -R a+rX . && chmod 600 a/secret.py && chmod 711 a/vault");
  CHECK(machine.changes("echo 2 > secret.py", "python job.py", "/a"));
  machine.rights = {.user = 61001, .groups = {61002}};
  CHECK_FALSE(machine.changes("echo 3 | tee secret.py vault/key.py", "python job.py", "/a"));
  CHECK(machine.changes("echo 2 > open.py", "python job.py", "/a"));
}

}  // namespace wick::test
