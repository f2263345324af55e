// Prints the CPU time that labelling a new process takes, on a node with 200 pods and 10 rules.
// usage: label_cost EMPTY_DIR

#include <ctime>
#include <filesystem>
#include <fstream>

#include "agent/labeller.hpp"

namespace {

constexpr int pods = 200;

std::string id_of(int pod) {
  return fmt::format("{:064x}", pod);
}

// About the 12 KiB of a real one.
void write_bundle(const std::string& root, int pod) {
  const std::string folder =
      root + "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + id_of(pod);
  std::filesystem::create_directories(folder);
  std::ofstream file(folder + "/config.json");
  file << R"({"mounts":[)";
  for (int i = 0; i < 150; ++i) {
    file << R"({"destination":"/var/run/a","type":"bind","source":"/b","options":["rbind"]},)";
  }
  file << R"({}],"annotations":{"io.kubernetes.cri.container-name":"api",)"
       << R"("io.kubernetes.cri.sandbox-name":"api-)" << pod << R"("}})";
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  wick::discovery::Options options{.host_root = arguments[1]};
  for (int i = 0; i < 10; ++i) {
    options.rules.rules.push_back(
        {{wick::discovery::Condition::parse(fmt::format("unit=(.*)@{}", i)).value()},
         {{"service_name", "${1}"}}});
  }
  std::vector<wick::sampler::ProcessInfo> processes;
  for (int pod = 0; pod < pods; ++pod) {
    write_bundle(options.host_root, pod);
    processes.push_back(
        {.name = "api",
         .executable = wick::sampler::Executable{"/bin/api", "0123456789ab"},
         .unified_cgroup = "/kubepods.slice/cri-containerd-" + id_of(pod) + ".scope"});
  }
  wick::agent::Labeller labeller(options, 1, std::make_shared<wick::sandbox::Sandbox>());
  const auto measure = [&](const char* what) {
    const std::clock_t start = std::clock();
    size_t named = 0;
    for (const auto& process : processes) named += labeller.label(process)->labels.count("pod");
    fmt::print("{}: {:.1f} us each; {} of {} named\n", what,
               1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / pods, named,
               pods);
  };
  measure("the first of a container");
  for (auto& process : processes) process.name = "helper";
  measure("the first of a program");
  measure("any other");
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
