// Each runtime's cgroups and files, laid out as on a node.
#include "discovery/identity.hpp"
#include "discovery/workload.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

const std::string id(64, 'a');
const std::string other_id(64, 'b');
const std::string uid = "1544eb37-e4f7-49eb-8cc4-3d01c41be77b";
const std::string pod_slice = "kubepods-burstable-pod1544eb37_e4f7_49eb_8cc4_3d01c41be77b.slice";
const std::string pod_cgroup = "/kubepods/burstable/pod" + uid + "/";

const Labels plain_program = {{"service_name", "program"}, {"version", "0123"}};
const Labels web_container = {{"service_name", "web"}, {"container", "web"}, {"version", "1.2"}};
const Labels api_in_pod = {{"service_name", "shop/api"}, {"namespace", "shop"},
                           {"pod", "api-7d-x2"},         {"workload", "api-7d-x2"},
                           {"container", "api"},         {"version", "1.2"}};

const std::string docker_config =
    R"({"State":{"Pid":7},"Config":{"Env":["Name=x"],"Image":"r:5000/web:1.2","Labels":{}},)"
    R"("Image":"sha256:00","Name":"/web","HostConfig":{"Name":"no"}})";
const std::string storage_list =
    R"([{"id":")" + other_id + R"(","names":["db"]},{"id":")" + id +
    R"(","names":["web"],"metadata":"{\"image-name\":\"localhost/web:1.2\",\"name\":\"old\"}"}])";

Labels with_version(Labels labels, const char* version) {
  labels["version"] = version;
  return labels;
}

std::string termination_log(const std::string& pod_uid, const std::string& container) {
  return fmt::format(
      "7 6 0:9 / / rw - overlay overlay rw,lowerdir=/var/lib/containers/storage/overlay/l/A\n"
      "8 7 8:1 /var/lib/kubelet/pods/{0}/etc-hosts /etc/hosts rw - xfs /dev/sda1 rw\n"
      "9 7 8:1 /var/lib/kubelet/pods/{0}/containers/{1}/7de6c2d0 /dev/termination-log rw - xfs\n",
      pod_uid, container);
}

// Its process 1 has the node's root, and process 7 is the one being labelled.
struct Node {
  void write(const std::string& path, const std::string& contents) const {
    proc.write("1/root" + path, contents);
  }

  Labels labels(const std::string& unified, const std::string& legacy = "/") {
    if (!places) places.emplace(options, std::make_shared<sandbox::Sandbox>(), proc.path());
    const auto place = places->find(unified, legacy, 7, now);
    return discovery::identify(place, {.name = "program", .version = "0123"}, options).labels;
  }

  Scratch proc;
  discovery::Options options;
  std::optional<discovery::Places> places;
  SteadyTime now{1h};
};

}  // namespace

TEST_CASE("a unit names a service, unless its name is made up for one use") {
  Node node;
  const auto unit_and_service = [&](const std::string& unit) {
    Labels labels = node.labels("/system.slice/" + unit);
    return labels["unit"] + " " + labels["service_name"];
  };
  CHECK(unit_and_service("nginx.service") == "nginx.service nginx");
  CHECK(unit_and_service("postgresql@15-main.service") ==
        "postgresql@15-main.service postgresql@15-main");
  CHECK(unit_and_service("shard@1-2.service") == "shard@1-2.service shard@1-2");
  CHECK(unit_and_service("run-reports.service") == "run-reports.service run-reports");
  CHECK(unit_and_service("sshd@12-10.0.0.1:22-10.0.0.9:50312.service") == "sshd@.service sshd");
  CHECK(unit_and_service("dump@3-812-0.service") == "dump@.service dump");
  for (const std::string& name :
       {std::string("run-u12"), std::string("run-p3-i4"), "run-r" + id.substr(32), id}) {
    CHECK(unit_and_service(name + ".service") == " program");
  }
}

TEST_CASE("Docker's containers are found under either cgroup driver, version and data root") {
  const std::string root = GENERATE("/var/lib/docker", "/var/lib/docker/1000.1000", "/srv/docker",
                                    "/extra", "/home/ann/.local/share/docker");
  Node node;
  node.options.container_dirs = {"/extra"};
  node.write("/etc/docker/daemon.json", R"({"data-root": "/srv/docker"})");
  node.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nann:x:1000:1000::/home/ann:/bin/sh\n");
  node.write(root + "/containers/" + id + "/config.v2.json", docker_config);
  const std::string scope = "/docker-" + id + ".scope";
  CHECK(node.labels("/user.slice/user-1000.slice/user@1000.service/user.slice" + scope) ==
        web_container);
  const Labels rootful = root.starts_with("/home") ? plain_program : web_container;
  CHECK(node.labels("/system.slice" + scope) == rootful);
  CHECK(node.labels("/", "/docker/" + id) == rootful);
  CHECK(node.labels("/system.slice/containerd.service", "/docker/" + id) == rootful);
  CHECK(node.labels("/docker/" + id + "/docker/" + other_id) == rootful);
}

TEST_CASE("an orchestrator's lasting name wins over Docker's") {
  Node node;
  const auto labels_with = [&](const std::string& labels) {
    node.places.reset();
    node.write(
        "/var/lib/docker/containers/" + id + "/config.v2.json",
        R"({"Config":{"Image":"web:1.2","Labels":{)" + labels + R"(}},"Name":"/web.1.k3j"})");
    return node.labels("/docker/" + id);
  };
  CHECK(labels_with(R"("com.docker.swarm.service.name":"web")") == web_container);
  CHECK(labels_with(R"("com.amazonaws.ecs.container-name":"web")") == web_container);
  CHECK(labels_with(R"("io.kubernetes.container.name":"api","io.kubernetes.pod.name":"api-7d-x2",)"
                    R"("io.kubernetes.pod.namespace":"shop")") == api_in_pod);
}

TEST_CASE("a service keeps its name across the replicas and releases of an orchestrator") {
  const auto service = [](const std::string& name, const std::string& labels) {
    Node node;
    node.write("/var/lib/docker/containers/" + id + "/config.v2.json",
               R"({"Config":{"Env":["A=b","NOMAD_JOB_NAME=shop/periodic-17"],"Labels":{)" + labels +
                   R"(}},"Name":"/)" + name + "\"}");
    return node.labels("/docker/" + id)["service_name"];
  };
  const std::string compose =
      R"("com.docker.compose.project":"shop","com.docker.compose.service":"web")";
  CHECK(service("shop-web-1", compose) == "shop-web");
  CHECK(service("0f3a9c1d22be_shop-web-12", compose) == "shop-web");
  CHECK(service("shop_web_2", compose) == "shop_web");
  CHECK(service("shop-web-run-4be1", compose) == "shop-web-run");
  CHECK(service("storefront", compose) == "storefront");
  CHECK(service("web-" + uid, R"("com.hashicorp.nomad.alloc_id":")" + uid + '"') == "shop/web");
  CHECK(service("shop-web-eu-9f3c2ab", R"("service":"shop","role":"web","destination":"eu")") ==
        "shop-web-eu");
  const std::string ecs = R"("com.amazonaws.ecs.container-name":"web",)"
                          R"("com.amazonaws.ecs.task-definition-family":)";
  CHECK(service("ecs-shop-7-web-c2a1", ecs + R"("shop")") == "shop/web");
  CHECK(service("ecs-web-7-web-c2a1", ecs + R"("web")") == "web");
}

TEST_CASE("a pod's workload names its service where the container's name says too little") {
  using discovery::service_in_pod;
  for (const char* pod : {"cart-7d9f8b6c5-x2k4p", "cart-x2k4p", "cart-0", "cart-29012345-x2k4p"}) {
    CHECK(discovery::workload_of(pod) == "cart");
    CHECK(service_in_pod(pod, "app") == "cart");
    CHECK(service_in_pod(pod, "worker") == "cart/worker");
    CHECK(service_in_pod(pod, "istio-proxy") == "istio-proxy");
  }
  CHECK(service_in_pod("cart-canary-7d9f8b6c5-x2k4p", "server") == "cart");
  CHECK(service_in_pod("api-v2-7d9f8b6c5-x2k4p", "api") == "api");
  CHECK(service_in_pod("debug-shell", "app") == "app");
}

TEST_CASE("the guests of LXC and systemd-nspawn keep their services apart") {
  Node node;
  for (const char* guest :
       {"/lxc.payload.web-1", "/lxc/web-1/ns", "/machine.slice/machine-web\\x2d1.scope/payload",
        "/machine.slice/systemd-nspawn@web-1.service/payload"}) {
    Labels labels = node.labels(std::string(guest) + "/system.slice/nginx.service");
    CHECK(labels["service_name"] + " " + labels["container"] == "web-1/nginx web-1");
    CHECK(node.labels(guest)["service_name"] == "web-1/program");
  }
  CHECK(node.labels("/lxc.monitor.web-1") == plain_program);
  CHECK(node.labels("/system.slice/pm2-root.service")["service_name"] == "program");
}

TEST_CASE("the version of a moving tag is the image's digest") {
  const auto on_docker = [](const std::string& image) {
    const auto config = fmt::format(
        R"({{"Config":{{"Image":"{}"}},"Image":"sha256:{}","Name":"/web"}})", image, id);
    return std::string(discovery::image_version(discovery::from_docker_config(config).value()));
  };
  for (const char* image : {"web", "web:latest", "web:main"})
    CHECK(on_docker(image) == id.substr(52));
  CHECK(on_docker("web:1.2") == "1.2");
  const auto on_crio = [](const std::string& asked) {
    const auto config = R"({"annotations":{"io.kubernetes.container.name":"api",)"
                        R"("io.kubernetes.cri-o.ImageName":"quay.io/api:1.1",)"
                        R"("io.kubernetes.cri-o.ImageRef":")" +
                        id + R"(","io.kubernetes.cri-o.Image":")" + asked + "\"}}";
    return std::string(discovery::image_version(discovery::from_oci_config(config).value()));
  };
  CHECK(on_crio("quay.io/api:1.2") == "1.2");
  CHECK(on_crio(id) == id.substr(52));
}

TEST_CASE("Podman's containers are found, and its monitor is none of them") {
  const std::string list =
      GENERATE("/var/lib/containers/storage/overlay-containers/containers.json",
               "/srv/storage/vfs-containers/volatile-containers.json");
  Node node;
  node.write("/etc/containers/storage.conf",
             "# graphroot = \"/no\"\ngraphroot = \"/srv/storage\"\n");
  node.write(list, storage_list);
  CHECK(node.labels("/machine.slice/libpod-" + id + ".scope/container") == web_container);
  CHECK(node.labels("/", "/libpod_parent/libpod-" + id) == web_container);
  CHECK(node.labels("/machine.slice/libpod-conmon-" + id + ".scope") == plain_program);
  Labels with_unit = web_container;
  with_unit["unit"] = "a.service";
  CHECK(node.labels("/system.slice/a.service/libpod-payload-" + id) == with_unit);
  CHECK(node.labels("/libpod-" + id + ".scope/system.slice/a.service") == with_unit);
}

TEST_CASE("containerd's pods and containers are found") {
  const std::string tasks =
      std::string(GENERATE("/run", "/run/k3s")) + "/containerd/io.containerd.runtime.v2.task/";
  Node node;
  const std::string in_pod = R"({"annotations":{"io.kubernetes.cri.sandbox-name":"api-7d-x2",)"
                             R"("io.kubernetes.cri.sandbox-namespace":"shop")";
  node.write(tasks + "k8s.io/" + other_id + "/config.json", in_pod + "}}");
  node.write(tasks + "k8s.io/" + id + "/config.json",
             in_pod + R"(,"io.kubernetes.cri.container-name":"api",)"
                      R"("io.kubernetes.cri.image-name":"docker.io/shop/api:1.2"}})");
  CHECK(node.labels(pod_cgroup + id) == api_in_pod);
  CHECK(node.labels("/kubepods.slice/" + pod_slice + "/cri-containerd-" + id + ".scope") ==
        api_in_pod);
  CHECK(node.labels("/", "/system.slice/containerd.service/" + pod_slice +
                             ":cri-containerd:" + id) == api_in_pod);
  CHECK(node.labels(pod_cgroup + other_id) == Labels{{"service_name", "program"},
                                                     {"version", "0123"},
                                                     {"namespace", "shop"},
                                                     {"pod", "api-7d-x2"},
                                                     {"workload", "api-7d-x2"}});

  const std::string third_id(64, 'c');
  node.write(tasks + "default/web/config.json", "{}");
  node.write(tasks + "default/" + third_id + "/config.json",
             R"({"annotations":{"nerdctl/name":"web"}})");
  CHECK(node.labels("/default/web") == with_version(web_container, "0123"));
  CHECK(node.labels("/system.slice/nerdctl-" + third_id + ".scope") ==
        with_version(web_container, "0123"));
  CHECK(node.labels("/default/unknown") == plain_program);
}

TEST_CASE("CRI-O's pods are found under --host-root, and nowhere else then") {
  Node node;
  node.options.host_root = node.proc.path("host");
  node.proc.write("host/run/containers/storage/overlay-containers/" + id + "/userdata/config.json",
                  R"({"annotations":{"io.kubernetes.container.name":"api",)"
                  R"("io.kubernetes.pod.name":"api-7d-x2","io.kubernetes.pod.namespace":"shop",)"
                  R"("io.kubernetes.cri-o.ImageName":"quay.io/shop/api:1.2"}})");
  node.write("/var/lib/docker/containers/" + other_id + "/config.v2.json", docker_config);
  CHECK(node.labels("/kubepods.slice/" + pod_slice + "/crio-" + id + ".scope") == api_in_pod);
  CHECK(node.labels("/kubepods.slice/" + pod_slice + "/crio-conmon-" + id + ".scope") ==
        plain_program);
  CHECK(node.labels("/docker/" + other_id) == plain_program);
}

TEST_CASE("the kubelet's link names a pod once it appears, and still when it has gone") {
  Node node;
  for (int process = 0; process < 5; ++process, node.now += 3s)
    CHECK(node.labels(pod_cgroup + id) == plain_program);
  node.write("/var/log/containers/api-7d-x2_shop_api-" + id + ".log", "");
  CHECK(node.labels(pod_cgroup + id) == plain_program);
  node.now += 17s;
  CHECK(node.labels(pod_cgroup + id) == with_version(api_in_pod, "0123"));
  node.proc.run("rm -r 1/root/var");
  node.now += 1h;
  CHECK(node.labels(pod_cgroup + id) == with_version(api_in_pod, "0123"));
}

TEST_CASE("a container is named however often its runtime was sampled while starting it") {
  Node node;
  for (int process = 0; process < 20; ++process) node.labels(pod_cgroup + id);
  node.write("/var/log/containers/api-7d-x2_shop_api-" + id + ".log", "");
  CHECK(node.labels(pod_cgroup + id) == with_version(api_in_pod, "0123"));
}

TEST_CASE("a sidecar names its neighbours, and lends its pod to no other") {
  Node node;
  node.options.pod_name = "api-7d-x2";
  if (GENERATE(true, false)) {
    node.options.pod_namespace = "shop";
  } else {
    node.proc.write("self/root/run/secrets/kubernetes.io/serviceaccount/namespace", "shop");
    node.proc.run("mkdir self/root/var && ln -s /run self/root/var/run");
  }
  node.proc.write("self/mountinfo", termination_log(uid, "wick"));
  node.proc.write("7/mountinfo", termination_log(uid, "api"));
  CHECK(node.labels(pod_cgroup + id) == with_version(api_in_pod, "0123"));
  CHECK(node.places->instance() == "api-7d-x2");
  CHECK(node.labels("/kubepods/pod" + id.substr(32) + "/" + other_id) == plain_program);
  node.proc.write("7/mountinfo", "");
  CHECK(node.labels("/init.scope") == plain_program);
}

TEST_CASE("a container that sees the node's processes takes the node's name") {
  const Node node;
  node.write("/etc/hostname", "node-3\n");
  node.proc.run("mkdir -p self/root self/ns/uts 1/ns/uts");
  CHECK(discovery::Places({}, std::make_shared<sandbox::Sandbox>(), node.proc.path()).instance() ==
        "node-3");
  node.proc.run("rmdir self/root && ln -s ../1/root self/root");
  CHECK(discovery::Places({}, std::make_shared<sandbox::Sandbox>(), node.proc.path()).instance() !=
        "node-3");
}

TEST_CASE("a runtime's file that is torn, endless or a way out names nothing") {
  const std::string config = "1/root/var/lib/docker/containers/" + id + "/config.v2.json";
  const std::string damage = GENERATE("truncate -s -1", "truncate -s 9M", "rm $F && mkfifo",
                                      "mv $F out && ln -s $PWD/out", "printf %99999s | tr ' ' [ >");
  Node node;
  node.proc.write(config, docker_config);
  node.proc.run("F=" + config + "; " + damage + " $F");
  CHECK(node.labels("/docker/" + id) == plain_program);
}

TEST_CASE("only a tag that can change is a version") {
  using discovery::image_tag;
  CHECK(image_tag("web:1.2") == "1.2");
  CHECK(image_tag("registry:5000/a/web:v2@sha256:" + id) == "v2");
  for (const std::string& image : {std::string("registry:5000/web"), std::string("web:latest"),
                                   "sha256:" + id, "web@sha256:" + id}) {
    CHECK(image_tag(image).empty());
  }
}

}  // namespace wick::test
