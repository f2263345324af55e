#include "formats/spelling/ownership.hpp"

#include "base/text.hpp"
#include "formats/spelling/origin.hpp"
#include "formats/spelling/patterns.hpp"
#include "formats/spelling/shapes.hpp"

namespace wick::formats::spelling {
namespace {

bool is_under(std::string_view name, std::string_view package) {
  return name.size() > package.size() && name.starts_with(package) &&
         contains("./", name.substr(package.size(), 1));
}

bool is_listed(std::string_view name, const Surroundings& surroundings) {
  return std::ranges::any_of(surroundings.own_code,
                             [&](const std::string& package) { return is_under(name, package); });
}

// For a package that only its name speaks for.
Origin by_elimination(const Surroundings& surroundings) {
  const bool is_other = surroundings.is_one_service && !surroundings.own_code.empty();
  return is_other ? Origin::Library : Origin::Own;
}

Origin of_pathless_script(std::string_view script, const Surroundings& surroundings) {
  static const RE2 standard(
      R"(^(threading|queue|selectors|socket(server)?|ssl|subprocess|copy|copyreg|functools|)"
      R"(contextlib|runpy|random|decoder|encoder|base_events|selector_events|runners|enum|typing|)"
      R"(dataclasses|inspect|weakref|hashlib|gzip|pathlib|posixpath|_compiler|_parser)\.py$)");
  if (has_match(script, standard)) return Origin::Standard;
  return surroundings.needs_paths ? Origin::Library : Origin::Own;
}

Origin of_script(const FrameText& frame, const Surroundings& surroundings) {
  static const RE2 built_in(R"(^(node:|<frozen |<built-in>|<internal:|internal/|file:///?node:))");
  static const RE2 standard(
      R"((^|/)(lib(64)?/)python\d\.?\d*t?(\.zip)?/|/Lib/|)"
      R"(/ruby/\d\.\d\.\d/|/perl5?/5\.[\d.]+/|/perl-base/|/core_perl/|/lib/5\.[\d.]+/)");
  static const RE2 packaged(
      R"(/gems/|/(vendor|site)_(ruby|perl)/|/(lib(64)?|share|[\w-]+-linux-gnu)/perl5/|/share/php/)");
  static const RE2 bundled(R"(/(_?vendor|third_party|\.yarn|__pypackages__)/|\.(egg|whl)/)");
  static const RE2 console_script(R"(/s?bin/[^/.]+$)");
  const std::string_view path = frame.file.empty() ? script_in(frame.name) : frame.file;
  if (has_match(path, built_in)) return Origin::Standard;
  if (const std::string_view installed = installed_path(path); !installed.empty()) {
    return is_listed(installed, surroundings) ? Origin::Own : Origin::Library;
  }
  if (has_match(path, packaged)) return Origin::Library;
  if (has_match(path, standard)) return Origin::Standard;
  if (has_match(path, bundled)) return Origin::Library;
  // A library makes such code at run time, as dataclasses and templates do.
  if (path.starts_with('<') && path != "<stdin>") {
    return path == "<string>" && frame.name.starts_with("<module>") ? Origin::Own : Origin::Library;
  }
  if (frame.name.starts_with("<module>") && has_match(path, console_script)) return Origin::Library;
  if (path.empty() || path.starts_with('['))
    return path == "[eval]" ? Origin::Own : Origin::Standard;
  return contains(path, "/") || !frame.file.empty() ? Origin::Own
                                                    : of_pathless_script(path, surroundings);
}

Origin of_java(std::string_view name, const Surroundings& surroundings) {
  static const RE2 standard(R"(^(java|jdk|sun|com[./]sun|kotlin|scala|clojure|groovy)[./])");
  static const RE2 library(
      R"(^(javax|jakarta|kotlinx|akka|reactor|okhttp3|okio|retrofit2|feign|lombok|freemarker|)"
      R"(cats|zio|play|ch\.qos|net\.(bytebuddy|sf)|redis\.clients|software\.amazon|oracle|)"
      R"(org\.(apache|springframework|eclipse|hibernate|jboss|glassfish|slf4j|postgresql|h2|)"
      R"(sqlite|mariadb|mongodb|bson|json|yaml|jooq|thymeleaf|xnio|xerial|bouncycastle|aspectj|)"
      R"(codehaus|jetbrains|graalvm|openjdk|junit|elasticsearch|joda|jsoup|wildfly|w3c|xml)|)"
      R"(com\.(google|fasterxml|mysql|zaxxer|amazonaws|squareup|datastax|rabbitmq|netflix|)"
      R"(typesafe|lmax|github\.benmanes|oracle|microsoft)|)"
      R"(io\.(netty|grpc|vertx|quarkus|micronaut|micrometer|undertow|reactivex|opentelemetry|)"
      R"(prometheus|ktor|lettuce|dropwizard|smallrye|javalin))\.)");
  // Proxies and a lambda's bridge only pass a call on.
  if (has_match(name, standard) || contains(name, "$$Lambda")) return Origin::Standard;
  if (contains(name, "CGLIB$$") || contains(name, "$HibernateProxy$")) return Origin::Library;
  if (is_listed(name, surroundings)) return Origin::Own;
  if (has_match(name, library)) return Origin::Library;
  const bool has_package = std::ranges::count(name, '.') > 1;
  return has_package ? by_elimination(surroundings) : Origin::Own;
}

// Only an application's own assemblies usually have a PDB, and so a file.
Origin of_dotnet(const FrameText& frame) {
  static const RE2 standard(
      R"(^(System|Internal|Interop|Microsoft\.(FSharp|Win32|CSharp))\.|^IL_STUB_)");
  static const RE2 library(
      R"(^(Microsoft|Newtonsoft|Npgsql|MySql(Connector)?|Dapper|Serilog|NLog|AutoMapper|MediatR|Polly|)"
      R"(Grpc|Google|Amazon|Azure|StackExchange|MongoDB|RabbitMQ|Confluent|MassTransit|OpenTelemetry|)"
      R"(FluentValidation|Autofac|Castle|Hangfire|Quartz|Swashbuckle)\.)");
  if (has_match(frame.name, standard)) return Origin::Standard;
  // A method that was made at run time has no type.
  return has_match(frame.name, library) || !contains(frame.name, ".") ? Origin::Library
                                                                      : Origin::Own;
}

// A module records the path that its compiler was given, which seldom says whose it is.
Origin of_beam(const FrameText& frame) {
  static const RE2 standard(
      R"(^(erlang|init|lists|maps|sets|dict|array|queue|string|binary|unicode|re|ets|dets|timer|rand|)"
      R"(math|io|file|filename|filelib|code|os|sys|json|base64|calendar|proplists|proc_lib|gen|)"
      R"(supervisor|global|rpc|erpc|pg|zlib|crypto|compile|epp|escript|sofs|digraph|uri_string|)"
      R"(ord(sets|dict)|gb_(sets|trees)|persistent_term|(application|logger|inet|ssl|mnesia|httpc?|)"
      R"(elixir|io_lib|cerl|public_key)\w*|(erl|erts|prim|gen|beam|v3|sys|code|file|net|tls)_\w+|)"
      R"((Kernel|Enum(erable)?|Stream|Map(Set)?|List|Keyword|String|Integer|Float|Range|Regex|Access|)"
      R"(Agent|Task|GenServer|(Dynamic)?Supervisor|Registry|Process|Code|Macro|Module|Protocol|Inspect|)"
      R"(IO|File|Path|URI|Base|Date(Time)?|Time|NaiveDateTime|Calendar|Collectable|JSON|Logger|Mix|EEx))"
      R"((\..*)?)$)");
  static const RE2 library(
      R"(^(cowboy|cow_|ranch|hackney|jsx|jiffy|thoas|poolboy|telemetry|gun|epgsql|lager|(Phoenix|Plug|)"
      R"(Ecto|Postgrex|DBConnection|Jason|Bandit|ThousandIsland|Mint|Finch|Req|Oban|Absinthe|Decimal)(\.|$)))");
  const std::string_view module = beam_module_in(frame.name);
  if (has_match(module, standard)) return Origin::Standard;
  return has_match(module, library) || contains(frame.file, "/deps/") ? Origin::Library
                                                                      : Origin::Own;
}

bool is_go_standard(std::string_view name) {
  static const RE2 packages(
      R"(^(archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|)"
      R"(encoding|errors|expvar|flag|fmt|go|hash|html|image|index|internal|io|iter|log|maps|math|)"
      R"(mime|net|os|path|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|)"
      R"(testing|text|time|unicode|unique|unsafe|vendor|weak)(/|\.[^/]*(\[|$))|^type[:.])");
  return !name.starts_with("go.") && has_match(name, packages);
}

Origin of_go(const FrameText& frame, const Surroundings& surroundings) {
  static const RE2 library(
      R"(^((google\.)?golang\.org|gopkg\.in|go\.(uber\.org|opentelemetry\.io|etcd\.io|mongodb\.org)|)"
      R"((sigs\.)?k8s\.io|gorm\.io|github\.com/(gin-gonic|gorilla|labstack|go-chi|gofiber|valyala|)"
      R"(jackc|lib|mattn|redis|go-redis|go-sql-driver|sirupsen|rs|spf13|golang|google|aws|)"
      R"(prometheus|klauspost|json-iterator))/)");
  const std::string_view name = frame.name;
  if (name.starts_with("main.") || is_listed(name, surroundings)) return Origin::Own;
  if (is_go_standard(name) || !contains(name, ".")) return Origin::Standard;
  if (contains(frame.file, "@v") || contains(frame.file, "/vendor/")) return Origin::Library;
  if (frame.file.ends_with(".go")) return Origin::Own;
  return has_match(name, library) ? Origin::Library : by_elimination(surroundings);
}

bool is_standard_native(const FrameText& frame) {
  static const RE2 name(
      R"(^(_[_A-Za-z]|[<&]*(std|core|alloc|hashbrown)::|<.* as (std|core|alloc)::|)"
      R"(operator (new|delete)|(pthread|lll|futex|sem|epoll|clock|tcache|malloc|x_cgo)_)|@plt$|)"
      R"(^(syscall|p?(read|write)(v|64)?|(recv|send)(from|to|m?msg)?|p?(poll|select)|accept4?|)"
      R"(connect|open(at)?(64)?|close|f(data)?sync|flock|ioctl|(u|nano)?sleep|pause|)"
      R"(sig(timed)?wait(info)?|wait(4|pid|id)?|sched_yield|(m|c|re|aligned_|sysm)alloc|c?free|)"
      R"(posix_memalign|memalign|str(n?dup|n?len|n?cmp|n?cpy|chr|str|to[dl])|qsort(_r)?|)"
      R"(mem(cpy|move|set|cmp|chr)|v?(f|s|sn)?printf|m(un)?map(64)?|start_thread|clone3?|)"
      R"(execute_native_thread_routine|crosscall2)$)");
  static const RE2 file(
      R"(/c\+\+/|sysdeps/|^\./(nptl|malloc|libio|elf|posix|csu)/|^/rustc/|/rustlib/|)"
      R"(/rustc-[\d.+a-z]+/|/lib/(gcc|clang)/|/libstdc\+\+-v3/)");
  static const RE2 binary(
      R"(^(lib(c|m|dl|rt|pthread|stdc\+\+|c\+\+(abi)?|gcc_s|jli|java|nio|net|zip|clrjit|host(fxr|policy)|System)[.-]|ld-|)"
      R"(\[?(linux-)?vdso))");
  const std::string_view holder = frame.binary.empty() ? binary_in(frame.name) : frame.binary;
  if (has_match(frame.file, file) || has_match(base_name(holder), binary) ||
      contains(holder, "/lib-dynload/"))
    return true;
  // A program may have a `read` of its own, and its source then shows that.
  return (frame.file.empty() || frame.name.starts_with("__")) &&
         (has_match(frame.name, name) || is_go_standard(frame.name));
}

bool is_native_library(const FrameText& frame) {
  static const RE2 name(
      R"(^[<&]*(std|boost|absl|folly|google|grpc(_core)?|fmt|spdlog|nlohmann|rapidjson|re2|asio|)"
      R"(Eigen|tbb|httplib|tokio(_\w+)?|mio|hyper(_util)?|h2|http|httparse|axum(_core)?|)"
      R"(actix_\w+|tower(_\w+)?|tonic|prost|serde(_\w+)?|regex(_\w+)?|futures(_\w+)?|rayon(_core)?|)"
      R"(crossbeam_\w+|parking_lot(_core)?|bytes|memchr|rustls|ring|sqlx(_\w+)?|tracing(_\w+)?)::|)"
      R"(^(sqlite3|SSL_|EVP_|ZSTD_|LZ4_|je_|tc_|mi_|uv_))");
  static const RE2 file(
      R"(^/usr/(local/)?include/|/(\.cargo|cargo)/(registry|git)/|^/rust/deps/|)"
      R"((^|/)(third[_-]?party|3rdparty|vendor|_deps|external|\.conan2?|vcpkg\w*|conda)/)");
  return has_match(frame.file, file) || (frame.file.empty() && has_match(frame.name, name));
}

Origin of_native(const FrameText& frame, const Surroundings& surroundings) {
  static const RE2 shared_object(R"(\.so(\.[\d.]+)?$|\.node$)");
  static const RE2 system_folder(R"(^(/usr(/local)?)?/lib(32|64)?/|^/nix/store/|conda)");
  static const RE2 common_library(
      R"(^lib(ssl|crypto|z|zstd|lz4|lzma|bz2|sqlite3|pq|curl|xml2|pcre2?|uv|event|icu\w+|ffi|)"
      R"(jemalloc|tcmalloc\w*|mimalloc|protobuf|boost_\w+|gomp|openblas\w*)[.-])");
  static const RE2 hosts_folder(R"(/(lib(64)?|s?bin)/|^/tmp/[^/]+$)");
  if (is_standard_native(frame)) return Origin::Standard;
  if (is_native_library(frame)) return Origin::Library;
  const std::string_view binary = frame.binary.empty() ? binary_in(frame.name) : frame.binary;
  if (const std::string_view installed = installed_path(binary); !installed.empty()) {
    return is_listed(installed, surroundings) ? Origin::Own : Origin::Library;
  }
  if (has_match(base_name(binary), common_library)) return Origin::Library;
  const bool is_shared = has_match(binary, shared_object);
  if (is_shared && (has_match(binary, system_folder) || frame.binary.empty()))
    return Origin::Library;
  // Beside an interpreter, only an extension that lies with the application is its own.
  if (surroundings.is_hosted) {
    return frame.binary.empty() || has_match(binary, hosts_folder) ? Origin::Library : Origin::Own;
  }
  return Origin::Own;
}

}  // namespace

Origin origin_of(const FrameText& frame, const Surroundings& surroundings) {
  using enum FrameKind;
  if (frame.kind == Kernel) return Origin::Kernel;
  if (frame.kind == Interpreter) return Origin::Interpreter;
  if (frame.kind == Marker || frame.kind == Process || frame.name.empty() || is_stand_in(frame))
    return Origin::None;
  if (frame.kind == Java) return of_java(frame.name, surroundings);
  if (frame.kind == Dotnet) return of_dotnet(frame);
  if (frame.kind == Beam) return of_beam(frame);
  if (is_hosted(frame)) return of_script(frame, surroundings);
  // Without its source file, a Go function may have been taken for a native one.
  const bool may_be_go = frame.file.empty() && frame.binary.empty() && contains(frame.name, "/");
  return frame.kind == Go || may_be_go ? of_go(frame, surroundings)
                                       : of_native(frame, surroundings);
}

bool is_jit_compiler(const FrameText& frame) {
  return starts_with_any(
      frame.name, {"CompileBroker::", "CILJit::", "rb_yjit_compile", "zend_jit_",
                   "v8::internal::OptimizingCompile", "v8::internal::OptimizedCompilationJob::",
                   "v8::internal::maglev::", "v8::internal::compiler::"});
}

}  // namespace wick::formats::spelling
