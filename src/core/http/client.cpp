#include "http/client.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "base/files.hpp"
#include "http/authorities.hpp"
#include "http/curl_api.hpp"

namespace wick::http {
namespace {

// One request, from joining the multi handle to leaving it.
class Transfer {
 public:
  Transfer(const CurlApi& curl, CURLM* multi, const Request& request, size_t index)
      : curl_(curl), multi_(multi), request_(request), index_(index), easy_(curl.easy_init()) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_.multi_remove_handle(multi_, easy_);
    curl_.easy_cleanup(easy_);
    curl_.slist_free_all(headers_);
  }

  size_t index() const { return index_; }
  const CURL* handle() const { return easy_; }

  Result<> start(const Transport& transport, const Authorities& host) {
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "wick/" WICK_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(transport.timeout / std::chrono::milliseconds(1)));
    set(CURLOPT_ERRORBUFFER, error_.data());
    // Without this, cancelling waits for a stalled name lookup.
    set(CURLOPT_QUICK_EXIT, 1L);
    trust(CURLOPT_CAINFO, CURLOPT_CAPATH,
          transport.ca_file.empty() ? host : Authorities{.file = transport.ca_file});
    trust(CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH, host);
    set_if_given(CURLOPT_SSLCERT, transport.cert_file);
    set_if_given(CURLOPT_SSLKEY, transport.key_file);
    // OpenSSL would otherwise ask the terminal for the pass phrase of an encrypted key.
    set(CURLOPT_KEYPASSWD, "");
    set_if_given(CURLOPT_PROXY, transport.proxy);

    add_header("Expect:");
    for (const std::string& header : request_.headers) add_header(header.c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    if (request_.accepts_gzip) set(CURLOPT_ACCEPT_ENCODING, "gzip");
    if (request_.download_to < 0 && !request_.is_get) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    } else {
      set(CURLOPT_CONNECTTIMEOUT, 15L);
      set(CURLOPT_LOW_SPEED_LIMIT, 1024L);
      set(CURLOPT_LOW_SPEED_TIME, 60L);
    }
    set(CURLOPT_PREREQFUNCTION, &Transfer::before_sending);
    set(CURLOPT_PREREQDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_WRITEDATA, this);
    if (!configured_ || curl_.multi_add_handle(multi_, easy_) != CURLM_OK) {
      return fail(ErrorKind::Failed, "libcurl refused to start a transfer");
    }
    return {};
  }

  Result<Response> finish(CURLcode code) {
    const auto status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
    if (cut_ && status < 300) {
      return Failure(
          Error{ErrorKind::Unavailable,
                fmt::format("the reply is over the limit of {} bytes", request_.max_reply_bytes),
                EMSGSIZE});
    }
    if (code == CURLE_ABORTED_BY_CALLBACK) {
      return fail(ErrorKind::Unavailable, "the connection closed without an answer");
    }
    if (code != CURLE_OK && !cut_) {
      // libcurl's own words can quote a proxy's URL, with its password.
      const std::string_view detail = error_.data();
      const bool usable = !detail.empty() && detail.find('@') == std::string_view::npos;
      return Failure(Error{ErrorKind::Unavailable,
                           std::string(usable ? detail : curl_.easy_strerror(code)),
                           sent_ ? 0 : ENOTCONN});
    }
    const char* type = info<char*>(CURLINFO_CONTENT_TYPE);
    const auto wait = std::clamp<curl_off_t>(info<curl_off_t>(CURLINFO_RETRY_AFTER), 0, 86'400);
    return Response{status, type == nullptr ? "" : type, std::move(body_),
                    std::chrono::seconds(wait)};
  }

 private:
  static int before_sending(void* context, char* /*address*/, char* /*own_address*/, int /*port*/,
                            int /*own_port*/) {
    auto& self = *static_cast<Transfer*>(context);
    const bool repeats = std::exchange(self.sent_, true);
    return repeats && self.request_.at_most_once ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t size, void* context) {
    auto& self = *static_cast<Transfer*>(context);
    const size_t taken = std::min(size, self.request_.max_reply_bytes - self.received_);
    self.received_ += taken;
    if (self.request_.download_to < 0) {
      self.body_.append(bytes, taken);
    } else if (!write_all(self.request_.download_to, {bytes, taken})) {
      return 0;
    }
    self.cut_ = taken < size;
    return taken;
  }

  template <typename T>
  void set(CURLoption option, T value) {
    if (curl_.easy_setopt(easy_, option, value) != CURLE_OK) configured_ = false;
  }

  void set_if_given(CURLoption option, const std::string& value) {
    if (!value.empty()) set(option, value.c_str());
  }

  // Null clears what libcurl was compiled with.
  void trust(CURLoption file, CURLoption folders, const Authorities& authorities) {
    set(file, authorities.file.empty() ? nullptr : authorities.file.c_str());
    set(folders, authorities.folders.empty() ? nullptr : authorities.folders.c_str());
  }

  void add_header(const char* line) {
    if (curl_slist* longer = curl_.slist_append(headers_, line)) {
      headers_ = longer;
    } else {
      configured_ = false;
    }
  }

  template <typename T>
  T info(CURLINFO which) const {
    T value{};
    curl_.easy_getinfo(easy_, which, &value);
    return value;
  }

  const CurlApi& curl_;
  CURLM* const multi_;
  const Request& request_;
  const size_t index_;
  CURL* const easy_;
  curl_slist* headers_ = nullptr;
  bool configured_ = true;
  std::string body_;
  size_t received_ = 0;
  bool sent_ = false;
  bool cut_ = false;
  std::array<char, CURL_ERROR_SIZE> error_{};
};

}  // namespace

Client::Client(const CurlApi& curl, Transport transport)
    : curl_(curl), transport_(std::move(transport)), multi_(curl.multi_init()) {}

Client::~Client() {
  curl_.multi_cleanup(multi_);
}

Result<std::unique_ptr<Client>> Client::create(Transport transport) {
  const CurlApi& curl = *TRY(load_curl());
  std::unique_ptr<Client> client(new Client(curl, std::move(transport)));
  if (client->multi_ == nullptr) return fail(ErrorKind::Failed, "cannot start an HTTP client");
  curl.multi_setopt(client->multi_, CURLMOPT_MAXCONNECTS, max_kept_connections);
  return client;
}

void Client::send(std::span<const Request> requests, const Handler& handle) {
  // Each time, since they may be installed after the agent has started.
  const Authorities host = host_authorities();
  std::list<Transfer> transfers;
  for (size_t i = 0; i < requests.size(); ++i) {
    auto started = transfers.emplace_back(curl_, multi_, requests[i], i).start(transport_, host);
    if (started) continue;
    transfers.pop_back();
    handle(i, Failure(std::move(started.error())));
  }
  const Abandoned& is_abandoned = transport_.is_abandoned;
  const auto goes_on = [&] {
    if (is_abandoned && is_abandoned()) cancelled_ = true;
    return !cancelled_;
  };
  int count = 0;
  while (!transfers.empty() && goes_on() && curl_.multi_perform(multi_, &count) == CURLM_OK) {
    while (const CURLMsg* ended = curl_.multi_info_read(multi_, &count)) {
      const auto transfer = std::ranges::find(transfers, ended->easy_handle, &Transfer::handle);
      handle(transfer->index(), transfer->finish(ended->data.result));
      transfers.erase(transfer);
    }
    // libcurl shortens the wait to its own next deadline.
    if (!transfers.empty())
      curl_.multi_poll(multi_, nullptr, 0, is_abandoned ? 100 : 60'000, nullptr);
  }
  for (const Transfer& transfer : transfers) {
    handle(transfer.index(), cancelled_ ? fail(ErrorKind::Gone, "cancelled")
                                        : fail(ErrorKind::Unavailable, "libcurl failed"));
  }
}

void Client::cancel() {
  cancelled_ = true;
  curl_.multi_wakeup(multi_);
}

}  // namespace wick::http
