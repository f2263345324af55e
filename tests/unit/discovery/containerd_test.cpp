// The fixture is containerd 1.6's database in the guest of tests/kubelet/run, under kubelet 1.34.
// Its pod asked for shop/cart:1.0, for "search", and for shop/checkout:7.3, which is also 7.2.
#include "discovery/containerd.hpp"

#include <fcntl.h>

#include <random>

#include "base/files.hpp"
#include "discovery/bolt.hpp"
#include "discovery/node_files.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using discovery::Container;

const std::string cart_id = "b4d6507147b93399ccb2b8b8245007f1aa2f117693eb21cf75091a0b5b0b760a";
const std::string pay_id = "328be746967c5f55f522b0675fdd832c44f86b84662c3e87f068eb9e6ebc05db";
const std::string search_id = "aa26d882bd0b8a4e2b23019e7c269a9cc468517e9496df04c70e0dd54ca4c78a";
const Container cart_annotations{"cart", "registry.example.com/shop/cart:1.0"};
const Container pay_annotations{"pay", "registry.example.com/shop/checkout:7.2"};

struct Database {
  Database() {
    scratch.run("gunzip <'" WICK_TESTS_DIR "/fixtures/containerd/meta-1.6.db.gz' >meta.db");
  }

  Fd open() const { return open_file(scratch.path("meta.db"), O_RDWR).value(); }

  std::string version(const std::string& id, const Container& annotations) const {
    const Container found = with_image_record(open().get(), "k8s.io", id, annotations);
    return std::string(image_version(found));
  }

  Scratch scratch;
};

}  // namespace

TEST_CASE("an image with two tags has the one that the pod asked for, or else its id") {
  const Database database;
  CHECK(database.version(pay_id, pay_annotations) == "7.3");
  CHECK(database.version(search_id, {"search", "docker.io/library/search:latest"}) ==
        "6e8f73aeb100");
  // As under a kubelet that hashes in another way.
  database.scratch.run("LC_ALL=C sed -i 's/79bc0697/00000001/g; s/375d254d/00000001/g' meta.db");
  CHECK(database.version(pay_id, pay_annotations) == "0b713808abf3");
  CHECK(database.version(cart_id, cart_annotations) == "1.0");
}

TEST_CASE("containerd's database is found from a task, wherever its data directory is") {
  const Database database;
  const std::string task = "io.containerd.runtime.v2.task/k8s.io/" + cart_id;
  database.scratch.write("run/containerd/" + task + "/config.json",
                         R"({"annotations":{"io.kubernetes.cri.container-name":"cart"}})");
  database.scratch.run(
      fmt::format("mkdir -p data/{0} data/{1} && mv meta.db data/{1} && "
                  "ln -s /data/{0} run/containerd/{0}/work",
                  task, "io.containerd.metadata.v1.bolt"));
  sandbox::Reader reader(std::make_shared<sandbox::Sandbox>());
  const Container found =
      discovery::NodeFiles{{database.scratch.path()}}.find(cart_id, {}, reader).value();
  CHECK(found.image == cart_annotations.image);
  CHECK(found.source == discovery::Source{"https://github.com/acme/cart", std::string(40, '1')});
}

TEST_CASE("a commit while the database is read is noticed") {
  const Database database;
  const Fd file = database.open();
  const discovery::BoltFile opened(file.get());
  CHECK(opened.is_unchanged());
  constexpr off_t commit_number_at = 64;
  const uint64_t later = 1 << 30;
  REQUIRE(pwrite(file.get(), &later, sizeof later, commit_number_at) == sizeof later);
  CHECK_FALSE(opened.is_unchanged());
}

TEST_CASE("a damaged database leaves a container its names") {
  const Database database;
  const Fd file = database.open();
  std::minstd_rand random(1);  // NOLINT(cert-msc51-cpp)
  // The starts of pages hold the offsets and sizes.
  for (int damage = 0; damage < 3000; ++damage) {
    const auto byte = static_cast<uint8_t>(random());
    const auto page = 2 + random() % 128;
    REQUIRE(pwrite(file.get(), &byte, 1, static_cast<off_t>(page * 4096 + random() % 128)) == 1);
    REQUIRE(with_image_record(file.get(), "k8s.io", pay_id, pay_annotations).name == "pay");
  }
  REQUIRE(ftruncate(file.get(), 100) == 0);
  CHECK(with_image_record(file.get(), "k8s.io", pay_id, pay_annotations) == pay_annotations);
}

}  // namespace wick::test
