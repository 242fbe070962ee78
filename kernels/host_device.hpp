#pragma once

#ifdef __CUDACC__
#define TILESOLVE_HOST_DEVICE __host__ __device__
#else
#define TILESOLVE_HOST_DEVICE
#endif
