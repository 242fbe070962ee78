#pragma once

#include <xla/ffi/api/c_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tilesolve/errors.hpp"

// One call from XLA, by its C interface. That has kept its layout, whereas a handler made with its
// C++ templates refuses any XLA that is older than their header.

namespace tilesolve::python {

class XlaCall {
 public:
  explicit XlaCall(const XLA_FFI_CallFrame& frame) : frame_(frame) {}
  XlaCall(const XlaCall&) = delete;
  XlaCall& operator=(const XlaCall&) = delete;
  ~XlaCall() {
    if (scratch_.empty()) return;
    XLA_FFI_DeviceMemory_Free_Args args{XLA_FFI_DeviceMemory_Free_Args_STRUCT_SIZE, nullptr,
                                        frame_.ctx, scratch_.size(), scratch_.data()};
    discard(frame_.api->XLA_FFI_DeviceMemory_Free(&args));
  }

  /// XLA first calls a handler only to ask for its version. Returns whether this is that call.
  [[nodiscard]] bool answer_inquiry() const {
    auto* extension = frame_.extension_start;
    if (extension == nullptr || extension->type != XLA_FFI_Extension_Metadata) return false;
    XLA_FFI_Metadata& metadata =
        *reinterpret_cast<XLA_FFI_Metadata_Extension*>(extension)->metadata;
    metadata.api_version = frame_.api->api_version;  // any minor version has all that we use
    metadata.api_version.major_version = XLA_FFI_API_MAJOR;
    metadata.traits = 0;
    return true;
  }

  /// Null after the last.
  [[nodiscard]] const XLA_FFI_Buffer* operand(std::int64_t number) const {
    if (number >= frame_.args.size) return nullptr;
    return static_cast<const XLA_FFI_Buffer*>(frame_.args.args[number]);
  }
  [[nodiscard]] const XLA_FFI_Buffer& result(int number) const {
    return *static_cast<const XLA_FFI_Buffer*>(frame_.rets.rets[number]);
  }

  template <class T>
  [[nodiscard]] T scalar(std::string_view name) const {
    return *static_cast<const T*>(static_cast<const XLA_FFI_Scalar*>(attribute(name))->value);
  }
  template <class T>
  [[nodiscard]] std::span<const T> array(std::string_view name) const {
    const auto* found = static_cast<const XLA_FFI_Array*>(attribute(name));
    return {static_cast<const T*>(found->data), found->size};
  }

  // The rest are for a call on a GPU.

  [[nodiscard]] void* stream() const {
    XLA_FFI_Stream_Get_Args args{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame_.ctx, nullptr};
    if (discard(frame_.api->XLA_FFI_Stream_Get(&args))) throw DeviceError("XLA gives no stream");
    return args.stream;
  }
  [[nodiscard]] int gpu() const {
    XLA_FFI_DeviceOrdinal_Get_Args args{XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr,
                                        frame_.ctx, 0};
    if (discard(frame_.api->XLA_FFI_DeviceOrdinal_Get(&args)))
      throw DeviceError("XLA names no GPU");
    return args.device_ordinal;
  }
  /// Once in a call. XLA hands the memory on only to later work on the same stream.
  std::span<std::byte> scratch(std::size_t bytes) {
    if (bytes == 0) return {};
    constexpr std::size_t alignment = 256;  // XLA promises 16 at most
    XLA_FFI_DeviceMemory_Allocate_Args args{XLA_FFI_DeviceMemory_Allocate_Args_STRUCT_SIZE,
                                            nullptr,
                                            frame_.ctx,
                                            bytes + alignment,
                                            1,
                                            nullptr};
    if (discard(frame_.api->XLA_FFI_DeviceMemory_Allocate(&args)))
      throw OutOfMemory("XLA has no room for a workspace of " + std::to_string(bytes) + " bytes");
    scratch_ = {static_cast<std::byte*>(args.data), args.size};
    return {static_cast<std::byte*>(std::align(alignment, bytes, args.data, args.size)), bytes};
  }

  [[nodiscard]] XLA_FFI_Error* error(XLA_FFI_Error_Code code, const char* message) const {
    XLA_FFI_Error_Create_Args args{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message, code};
    return frame_.api->XLA_FFI_Error_Create(&args);
  }

 private:
  [[nodiscard]] const void* attribute(std::string_view name) const {
    for (std::int64_t k = 0; k < frame_.attrs.size; ++k) {
      if (name == std::string_view(frame_.attrs.names[k]->ptr, frame_.attrs.names[k]->len))
        return frame_.attrs.attrs[k];
    }
    throw InvalidArgument("the call from XLA lacks its attribute " + std::string(name));
  }

  /// Returns whether there was one.
  bool discard(XLA_FFI_Error* error) const {  // NOLINT(modernize-use-nodiscard)
    if (error == nullptr) return false;
    XLA_FFI_Error_Destroy_Args args{XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error};
    frame_.api->XLA_FFI_Error_Destroy(&args);
    return true;
  }

  const XLA_FFI_CallFrame& frame_;
  std::span<std::byte> scratch_;
};

}  // namespace tilesolve::python
