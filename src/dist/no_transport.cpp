#include <memory>
#include <string>

#include "base/error.h"
#include "dist/transport.h"

namespace gnntrain {

std::unique_ptr<Transport> open_transport() {
  throw ResourceError("several ranks were started, but this build of gnntrain has no MPI",
                      "install Open MPI and build again, or start one process");
}

std::string transport_name() { return {}; }

}  // namespace gnntrain
