#include "tiles/executors/starpu/failure.hpp"

#include <cstdio>
#include <new>

#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {

Failure Failure::of(const std::exception_ptr& error) noexcept {
  const auto made = [](Kind kind, const char* text, Index info = 0) {
    Failure failure{kind, info};
    std::snprintf(failure.message.data(), failure.message.size(), "%s", text);
    return failure;
  };
  try {
    std::rethrow_exception(error);
  } catch (const InvalidArgument& caught) {
    return made(Kind::argument, caught.what());
  } catch (const OutOfMemory& caught) {
    return made(Kind::memory, caught.what());
  } catch (const std::bad_alloc&) {
    return made(Kind::memory, "the host is out of memory");
  } catch (const DeviceError& caught) {
    return made(Kind::device, caught.what());
  } catch (const Interrupted& caught) {
    return made(Kind::interrupted, caught.what());
  } catch (const NotPositiveDefinite& caught) {
    return made(Kind::not_positive_definite, caught.what(), caught.info());
  } catch (const Singular& caught) {
    return made(Kind::singular, caught.what(), caught.info());
  } catch (const std::exception& caught) {
    return made(Kind::other, caught.what());
  } catch (...) {
    return made(Kind::other, "an exception of unknown type was thrown");
  }
}

void Failure::raise(const std::string& prefix) const {
  const std::string text = prefix + message.data();
  switch (kind) {
    case Kind::argument:
      throw InvalidArgument(text);
    case Kind::memory:
      throw OutOfMemory(text);
    case Kind::device:
      throw DeviceError(text);
    case Kind::interrupted:
      throw Interrupted(text);
    case Kind::not_positive_definite:
      throw NotPositiveDefinite(text, info);
    case Kind::singular:
      throw Singular(text, info);
    default:
      throw Error(text);
  }
}

}  // namespace tilesolve::detail::starpu
