// Writes a history file one part at a time, so that a block need not fit in memory. One thread.
#pragma once

#include <functional>

#include "history/history_file.hpp"

namespace wick::history {

class FileWriter {
 public:
  // Takes all of the file that follows its header.
  using Output = std::function<Result<>(std::string_view)>;

  FileWriter(Output output, int zstd_level) : output_(std::move(output)), packer_(zstd_level) {}

  // The caller fills in all but the parts.
  Index& index() { return index_; }

  // Returns the part's number.
  [[nodiscard]] Result<uint32_t> add_part(const Profile& names, const Part& part);

  // Returns the header.
  [[nodiscard]] Result<std::string> finish();

 private:
  Result<Section> add_section(std::string_view bytes);

  Output output_;
  SectionPacker packer_;
  Index index_;
  uint64_t size_ = sizeof(FileHeader);
};

// Its sequence is not known yet.
FileName name_of(const Window& window);

// Fails for a window over max_file_bytes.
[[nodiscard]] Result<std::string> encode_window(const Window& window);

}  // namespace wick::history
