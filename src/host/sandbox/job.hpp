// A function to be run in a helper process, with its arguments and the handles of its files.
// Helpers run the agent's own executable, so a function is named by its place in that.
#pragma once

#include <span>

#include "sandbox/opener.hpp"
#include "sandbox/wire.hpp"

namespace wick::sandbox {

// Open for reading, in the order of their handles.
using Files = std::span<const int>;

using OpenerEntry = Result<std::string> (*)(Opener&, ByteReader&);
using ParserEntry = std::string (*)(Files, ByteReader&);

struct Request {
  std::string bytes;
  std::vector<int> handles;  // borrowed
  bool needs_parser = false;
};

template <typename Value>
struct Job : Request {};

namespace detail {

inline intptr_t anchor() {
  return reinterpret_cast<intptr_t>(&relay_to_parser);
}

template <typename Entry>
intptr_t place_of(Entry entry) {
  return reinterpret_cast<intptr_t>(entry) - anchor();
}

template <typename Entry>
Entry take_entry(ByteReader& reader) {
  return reinterpret_cast<Entry>(anchor() + reader.read<intptr_t>());
}

template <typename Function>
struct Signature;

template <typename Returned, typename Context, typename... Arguments>
struct Signature<Returned (*)(Context, Arguments...)> {
  using Value = Returned;

  template <typename Entry>
  static std::string call_of(Entry entry, const std::decay_t<Arguments>&... arguments) {
    return encode(place_of(entry), arguments...);
  }

  template <auto function>
  static Returned call(Context context, [[maybe_unused]] ByteReader& reader) {
    // Braces, which evaluate from the left.
    std::tuple<Context, std::decay_t<Arguments>...> all{
        context, Wire<std::decay_t<Arguments>>::take(reader)...};
    return std::apply(function, std::move(all));
  }
};

template <auto function, typename... Arguments>
std::string parser_call(const Arguments&... arguments) {
  const ParserEntry entry = [](Files files, ByteReader& reader) {
    return encode(Signature<decltype(function)>::template call<function>(files, reader));
  };
  return Signature<decltype(function)>::call_of(entry, arguments...);
}

}  // namespace detail

// `Result<Value> function(Opener&, ...)` keeps the right to read any file, so it parses none.
template <auto function, typename... Arguments>
auto in_opener(std::vector<int> handles, const Arguments&... arguments) {
  using Signature = detail::Signature<decltype(function)>;
  const OpenerEntry entry = [](Opener& opener, ByteReader& reader) {
    return Signature::template call<function>(opener, reader).map([](const auto& value) {
      return encode(value);
    });
  };
  return Job<typename Signature::Value::value_type>{
      {Signature::call_of(entry, arguments...), std::move(handles)}};
}

// `Value function(Files, ...)` has no privileges. Its value is untrusted: check it before use.
template <auto function, typename... Arguments>
auto in_parser(std::vector<int> handles, const Arguments&... arguments) {
  const OpenerEntry relay = relay_to_parser;
  return Job<typename detail::Signature<decltype(function)>::Value>{
      {encode(detail::place_of(relay)) + detail::parser_call<function>(arguments...),
       std::move(handles), true}};
}

// The same from within an opener's job, which must have been given `needs_parser`.
template <auto function, typename... Arguments>
auto parse_from(Opener& opener, int handle, const Arguments&... arguments) {
  return opener.ask_parser(detail::parser_call<function>(arguments...), {&handle, 1})
      .and_then(decode<typename detail::Signature<decltype(function)>::Value>);
}

}  // namespace wick::sandbox
