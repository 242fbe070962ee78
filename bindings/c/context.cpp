#include <fmt/format.h>

#include <array>

#include "bindings/c/call.hpp"

using namespace tilesolve;
using namespace tilesolve::c_api;

const char* tilesolve_version() { return version(); }

int tilesolve_create(tilesolve_context** context, int backend, const int* devices,
                     int64_t device_count, int64_t device_memory) {
  return status_of([&] {
    required(context, "context") = nullptr;
    constexpr std::array backends{Backend::Auto, Backend::Cuda, Backend::Cpu};
    ContextOptions options{
        backends[position_in_enum(backend, TILESOLVE_AUTO, TILESOLVE_CPU, "backend")]};
    if (device_count < 0 || device_count > 64) {
      throw InvalidArgument(fmt::format("device_count is {}, and must be 0 to 64", device_count));
    }
    if (device_memory < 0) {
      throw InvalidArgument(fmt::format("device_memory cannot be {}", device_memory));
    }
    if (device_count > 0)
      options.devices.assign(&required(devices, "devices"), devices + device_count);
    if (device_memory > 0) options.device_memory = device_memory;
    *context = new tilesolve_context{Context(options)};
  });
}

void tilesolve_destroy(tilesolve_context* context) { delete context; }

int tilesolve_get_backend(const tilesolve_context* context, int* backend) {
  return status_of([&] {
    const bool on_gpu = required(context, "context").context.backend() == Backend::Cuda;
    required(backend, "backend") = on_gpu ? TILESOLVE_CUDA : TILESOLVE_CPU;
  });
}

int tilesolve_set_stream(tilesolve_context* context, void* stream) {
  return status_of([&] { required(context, "context").context.set_stream(stream); });
}

int tilesolve_set_arithmetic(tilesolve_context* context, int arithmetic) {
  return status_of([&] {
    const int position = position_in_enum(arithmetic, TILESOLVE_ARITHMETIC_AUTO,
                                          TILESOLVE_ARITHMETIC_RESIDUES, "arithmetic");
    required(context, "context").context.set_arithmetic(static_cast<Arithmetic>(position));
  });
}

int tilesolve_set_tile_size(tilesolve_context* context, int64_t tile_size) {
  return status_of([&] {
    if (tile_size < 0) throw InvalidArgument(fmt::format("tile_size cannot be {}", tile_size));
    required(context, "context").tile_size = tile_size;
  });
}

int tilesolve_set_jitter(tilesolve_context* context, double amount) {
  return status_of([&] {
    required(context, "context").jitter = Jitter::fixed(amount);
    context->fixed_jitter = amount;
  });
}

int tilesolve_set_automatic_jitter(tilesolve_context* context) {
  return status_of([&] { required(context, "context").jitter = Jitter::automatic(); });
}

int tilesolve_get_jitter_used(const tilesolve_context* context, double* amount) {
  return status_of([&] { required(amount, "amount") = required(context, "context").jitter_used; });
}

int tilesolve_set_warning_handler(tilesolve_context* context, tilesolve_warning_handler* handler,
                                  void* data) {
  return status_of([&] {
    tilesolve_context& target = required(context, "context");
    target.warning_handler = nullptr;
    if (handler != nullptr) {
      target.warning_handler = [=](const Warning& warning) {
        const bool is_singular = warning.kind == Warning::Kind::NearlySingular;
        handler(is_singular ? TILESOLVE_NEARLY_SINGULAR : TILESOLVE_LARGE_JITTER, warning.column,
                warning.message.c_str(), data);
      };
    }
    target.context.set_warning_handler(target.warning_handler);
  });
}
