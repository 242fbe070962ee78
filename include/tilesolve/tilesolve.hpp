#pragma once

#include "tilesolve/checks.hpp"
#include "tilesolve/cholesky.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/io.hpp"
#include "tilesolve/jitter.hpp"
#include "tilesolve/matrix.hpp"
#include "tilesolve/routines.hpp"
#include "tilesolve/source.hpp"
#include "tilesolve/trace.hpp"
#include "tilesolve/types.hpp"
