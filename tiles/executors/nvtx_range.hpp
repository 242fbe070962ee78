#pragma once

#ifdef TILESOLVE_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace tilesolve::detail {

/// A range in the "tilesolve" NVTX domain. It does nothing in a build without the CUDA toolkit.
class NvtxRange {
 public:
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;

#ifdef TILESOLVE_HAVE_NVTX
  explicit NvtxRange(const char* name) {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = sizeof(attributes);
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &attributes);
  }
  ~NvtxRange() { nvtxDomainRangePop(domain()); }

 private:
  static nvtxDomainHandle_t domain() {
    static auto* const handle = nvtxDomainCreateA("tilesolve");
    return handle;
  }
#else
  explicit NvtxRange(const char* /*name*/) {}
#endif
};

}  // namespace tilesolve::detail
