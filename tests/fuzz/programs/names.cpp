// Symbols of many shapes in little code. It is only compiled.
namespace db {

struct [[gnu::abi_tag("v2")]] Row {
  Row();
  virtual ~Row();
  explicit operator bool() const;
  int operator<<(int shift) const;
};

Row::Row() = default;
Row::~Row() = default;
Row::operator bool() const {
  return true;
}
int Row::operator<<(int shift) const {
  return 1 << shift;
}

template <typename Visit, int... sizes>
[[gnu::noinline]] int scan(Visit visit) {
  const Row row;
  return (visit(row) + ... + sizes);
}

int total(int shift) {
  return scan<int (*)(const Row&), 1, 2>([](const auto& row) { return row << 3; }) + shift;
}

}  // namespace db

void legacy_rust() asm("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.12");
void legacy_rust() {}

void newer_rust() asm("_RNvXs_NtCs1234_6ledger4bookNtB4_4BookNtB4_5Total5total");
void newer_rust() {}
