// The routes of the HTTP API. Their parameters are the commands' own settings, so the two agree.
#pragma once

#include "cli/source_flags.hpp"
#include "serve/router.hpp"

namespace wick::cli {

// The backend outlives the routes, which may run on any thread.
serve::Routes api_routes(const Backend& backend);

}  // namespace wick::cli
