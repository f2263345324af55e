#include "application/java.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "application/jar.hpp"
#include "application/names.hpp"
#include "application/source_tree.hpp"

namespace wick::application {
namespace {

constexpr int most_package_levels = 24;

// Their main classes only start other people's code.
constexpr auto java_launchers = std::to_array<std::string_view>(
    {"clojure.", "com.ibm.ws.", "io.ktor.", "io.quarkus.", "io.vertx.", "org.apache.catalina.",
     "org.apache.karaf.", "org.codehaus.", "org.eclipse.equinox.", "org.eclipse.jetty.",
     "org.glassfish.", "org.gradle.", "org.jboss.", "org.springframework.", "org.tanukisoftware.",
     "play.core.", "scala."});

bool is_java_launcher(std::string_view main_class) {
  return std::ranges::any_of(java_launchers,
                             [&](std::string_view each) { return main_class.starts_with(each); });
}

std::vector<std::string> words_in_file(sandbox::Files files) {
  std::vector<std::string> words;
  const std::string text = head_of_file(files[0]);
  for (const std::string_view line : split(text, '\n')) {
    std::istringstream rest{std::string(line)};
    for (std::string word; rest >> std::quoted(word) && !word.starts_with('#');)
      words.push_back(word);
  }
  return words;
}

class ClassPath {
 public:
  ClassPath(CodeFiles& files, std::string main_class)
      : files_(files), main_class_(std::move(main_class)) {}

  void add(const std::string& path) {
    if (base_name(path) != "*") return add(files_.find(path));
    for (const CodeFile& file : files_.list(files_.find(folder_of(path)), "JAR jar war")) {
      if (!file.is_folder()) add(file);
    }
  }

  void add(const CodeFile& file) {
    if (!file || !files_.is_first_visit(file)) return;
    if (file.is_folder()) return add_folder(file, file.path.size() + 1, 0);
    if (!add_file(file, "")) return;
    ++jars_;
    if (main_jar_ || has_main_in_folder_) return;
    JarFacts facts = files_.parse<read_jar>(file, main_class_);
    if (!main_class_.empty() && !facts.has_class) return;
    if (main_class_.empty() || facts.is_boot) main_class_ = facts.main_class;
    main_jar_ = facts;
    for (const std::string& path : facts.class_path)
      add(path.starts_with('/') ? path : fmt::format("{}/{}", folder_of(file.path), path));
  }

  const std::string& main_class() const { return main_class_; }

  // Two programs may share all their files.
  std::string version() const {
    VersionSum sum = sum_;
    if (sum.count() > 0) sum.add(main_class_, 0);
    return sum.text();
  }

  std::set<std::string> own_code() const {
    if (!boot_prefixes_.empty()) return boot_prefixes_;
    const std::string main_prefix = package_prefix(class_file_of(main_class_));
    if (sum_.count() == 0 || main_prefix.empty() || is_java_launcher(main_class_)) return {};
    std::set<std::string> names = {main_prefix};
    for (const std::string& prefix : folder_prefixes_) {
      // "." may be a whole project, with classes somewhere below "build".
      if (prefix.find('.') != std::string::npos) names.insert(prefix);
    }
    // A jar that runs alone has its libraries in it.
    if (main_jar_ && (main_jar_->is_boot || (jars_ > 1 && !main_jar_->has_many_artifacts &&
                                             main_jar_->prefixes.size() <= most_in_thin_jar))) {
      names.insert(main_jar_->prefixes.begin(), main_jar_->prefixes.end());
    }
    return names.size() <= most_own_prefixes ? names : std::set{main_prefix};
  }

 private:
  static constexpr size_t most_in_thin_jar = 3;
  static constexpr size_t most_own_prefixes = 8;

  // A jar's name holds its release, and so does not count.
  bool add_file(const CodeFile& file, std::string_view name) {
    const bool is_class = name.ends_with(".class");
    const Digest* digest = files_.digest(file, is_class ? Language::None : Language::Jar);
    if (digest != nullptr) sum_.add(is_class ? name : "", digest->hash);
    return digest != nullptr;
  }

  void add_folder(const CodeFile& folder, size_t root_size, int level) {
    constexpr std::string_view boot = "BOOT-INF/classes/";
    // Only Spring Boot's launcher loads jars from within a folder of classes.
    const char* endings = folder.path.ends_with("/BOOT-INF/lib") ? "jar" : "class";
    for (const CodeFile& file : files_.list(folder, endings)) {
      const std::string_view name =
          std::string_view(file.path).substr(root_size == 2 ? 1 : root_size);
      if (file.is_folder()) {
        const bool is_data = level == 0 && is_among(name, "data log logs tmp upload uploads");
        if (!is_data && level < most_package_levels && files_.is_first_visit(file))
          add_folder(file, root_size, level + 1);
      } else if (add_file(file, name) && name.starts_with(boot)) {
        boot_prefixes_.insert(package_prefix(name.substr(boot.size())));
      } else if (name.ends_with(".class")) {
        folder_prefixes_.insert(package_prefix(name));
        has_main_in_folder_ |= name == class_file_of(main_class_);
      }
    }
  }

  CodeFiles& files_;
  std::string main_class_;
  std::optional<JarFacts> main_jar_;
  bool has_main_in_folder_ = false;
  size_t jars_ = 0;
  std::set<std::string> folder_prefixes_;
  std::set<std::string> boot_prefixes_;
  VersionSum sum_;
};

Reading read_java_arguments(CodeFiles& files, const Launch& launch) {
  Invocation whole;
  for (const std::string& word : launch.paths) {
    std::vector<std::string> words = {word};
    if (word.starts_with('@')) words = files.parse<words_in_file>(files.find(word.substr(1)));
    // What follows a file that cannot be read may be anything.
    if (words.empty()) break;
    whole.arguments.insert(whole.arguments.end(), words.begin(), words.end());
  }
  const auto found = java_launch(whole);
  if (!found || found->kind == Target::JavaArguments) return {};
  Reading reading = read_java(files, *found);
  if (reading.name.empty()) reading.name = found->name;
  return reading;
}

}  // namespace

Reading read_java(CodeFiles& files, const Launch& launch) {
  if (launch.kind == Target::JavaArguments) return read_java_arguments(files, launch);
  const bool is_class = launch.kind == Target::JavaClass;
  const CodeFile target = files.find(is_class ? "." : launch.target);
  Reading reading;
  // Spring Boot's launcher is the main class of every application that was unpacked.
  if (is_generic(launch.name) || launch.name.starts_with("org.springframework.boot.loader."))
    reading.name = telling_folder(is_class ? target.path : folder_of(target.path));
  if (launch.kind == Target::JavaSource) {
    reading.version = version_of_file(files, target);
    return reading;
  }
  ClassPath path(files, is_class ? launch.target : "");
  if (!is_class) path.add(target);
  for (const std::string& each : launch.paths) path.add(each);
  if (target && path.main_class().starts_with("io.quarkus.")) {
    for (const char* folder : {"app", "lib/main", "quarkus"})
      path.add(fmt::format("{}/{}/*", folder_of(target.path), folder));
  }
  if (path.main_class().starts_with("org.eclipse.jetty.")) path.add("webapps/*");
  reading.version = path.version();
  const auto own_code = path.own_code();
  reading.own_code.assign(own_code.begin(), own_code.end());
  return reading;
}

}  // namespace wick::application
