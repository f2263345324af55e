#include "debuginfo/demangle_cpp.hpp"

#include <llvm/Demangle/ItaniumDemangle.h>

#include <memory_resource>

#include "debuginfo/source_frame.hpp"

namespace wick::debuginfo {
namespace {

namespace ast = llvm::itanium_demangle;

// The parser dictates these method names.
class NodeArena {
 public:
  void reset() { memory_.release(); }

  template <typename T, typename... Args>
  T* makeNode(Args&&... args) {
    return new (memory_.allocate(sizeof(T), alignof(T))) T(std::forward<Args>(args)...);
  }

  void* allocateNodeArray(size_t count) { return memory_.allocate((count + 1) * sizeof(void*)); }

 private:
  std::pmr::monotonic_buffer_resource memory_;
};

// Prints from the syntax tree. LLVM's own printer expands every back reference, which can turn
// 200 bytes into gigabytes; this one never visits arguments and stops at the length limit.
class ShortName {
 public:
  std::string take() { return std::move(text_); }

  void print(const ast::Node* node) {
    if (node == nullptr || text_.size() > max_name_bytes || ++steps_ > max_name_bytes) return;
    node->visit([this](const auto* typed) { add(*typed); });
  }

 private:
  void join(const ast::Node* scope, const ast::Node* name) {
    print(scope);
    text_ += "::";
    print(name);
  }

  // For nodes that only decorate their first child.
  template <typename T>
  void first_child(const T& node, std::string_view before = {}, std::string_view after = {}) {
    text_ += before;
    node.match([this](const ast::Node* child, const auto&...) { print(child); });
    text_ += after;
  }

  void add(const ast::FunctionEncoding& node) { print(node.getName()); }
  void add(const ast::NestedName& node) { join(node.Qual, node.Name); }
  void add(const ast::MemberLikeFriendName& node) { join(node.Qual, node.Name); }
  void add(const ast::LocalName& node) { join(node.Encoding, node.Entity); }
  void add(const ast::ModuleEntity& node) { print(node.Name); }
  void add(const ast::ForwardTemplateReference& node) { print(node.Ref); }
  void add(const ast::NameWithTemplateArgs& node) { first_child(node); }
  void add(const ast::AbiTagAttr& node) { first_child(node); }
  void add(const ast::DotSuffix& node) { first_child(node); }
  void add(const ast::QualType& node) { first_child(node); }
  void add(const ast::PointerType& node) { first_child(node, "", "*"); }
  void add(const ast::ReferenceType& node) { first_child(node, "", "&"); }
  void add(const ast::ConversionOperatorType& node) { first_child(node, "operator "); }
  void add(const ast::LiteralOperator& node) { first_child(node, "operator\"\" "); }
  void add(const ast::ClosureTypeName&) { text_ += lambda_name; }
  void add(const ast::UnnamedTypeName&) { text_ += unnamed_type_name; }
  void add(const ast::Node&) { text_ += '?'; }

  // clang calls the lambdas of a function that is not inline $_0, $_1 and so on.
  void add(const ast::NameType& node) { add_identifier(node.getName()); }
  void add_identifier(std::string_view name) {
    text_ += name.starts_with("$_") ? lambda_name : name;
  }

  void add(const ast::ExpandedSpecialSubstitution& node) {
    text_ += "std::";
    text_ += static_cast<const ast::Node&>(node).getBaseName();
  }

  void add(const ast::SpecialName& node) {
    node.match([this](std::string_view what, const ast::Node* subject) {
      text_ += what;
      print(subject);
    });
  }

  void add(const ast::CtorDtorName& node) {
    node.match([this](const ast::Node* type, bool destructor, int) {
      if (destructor) text_ += '~';
      const std::string_view name = type->getBaseName();
      add_identifier(name.empty() ? lambda_name : name);
    });
  }

  std::string text_;
  size_t steps_ = 0;
};

}  // namespace

std::optional<std::string> demangle_cpp(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::nullopt;
  ast::ManglingParser<NodeArena> parser(symbol.data(), symbol.data() + symbol.size());
  const ast::Node* root = parser.parse(/*ParseParams=*/false);
  if (root == nullptr) return std::nullopt;
  ShortName name;
  name.print(root);
  return name.take();
}

}  // namespace wick::debuginfo
